"""Each of TFLite's supported operators, against LiteRT."""

from itertools import product
from pathlib import Path

import numpy as np
from ai_edge_litert import schema_py_generated as schema
from flatbuffers import flexbuffers

from cases import RANDOM, integers, normal
from tflite_files import Graph

SAME, VALID = 0, 1
RELU, RELU6, TANH = 1, 3, 4
PICTURE = normal(2, 6, 7, 8)


class Given:
    """An input of the model."""

    def __init__(self, values: np.ndarray) -> None:
        self.values = values


class Operators:
    """Writes a case for each operator that it is called with. PICTURE gets two: as an input, and after a pool."""

    def __init__(self, folder: Path) -> None:
        self.folder, self.count = folder, 0

    def next(self, name: str) -> Path:
        self.count += 1
        return self.folder / f"{name}_{self.count}"

    def __call__(self, name: str, *inputs, types: str = "float32", options: str = "", **values) -> None:
        for pooled in (False, True) if any(x is PICTURE for x in inputs) else (False,):
            g = Graph()
            operands = [
                g.input(x.values) if isinstance(x, Given) else self.picture(g, pooled) if x is PICTURE else x
                for x in inputs
            ]
            outputs = [g.tensor([], kind) for kind in types.split()]
            g.op(name, operands, outputs, options, **values)
            g.write(self.next(name), outputs)

    @staticmethod
    def picture(g: Graph, pooled: bool) -> int:
        x = g.input(PICTURE)
        window = {"strideW": 1, "strideH": 1, "filterWidth": 1, "filterHeight": 1}
        return g.op("MAX_POOL_2D", [x], [g.tensor(PICTURE.shape)], "Pool2D", **window) if pooled else x


def scalar(value: float, kind: type = np.int32) -> np.ndarray:
    return np.array(value, kind)


def arithmetic(op: Operators) -> None:
    x, positive, flags = Given(3 * normal(3, 5)), Given(np.abs(normal(3, 5)) + 0.1), Given(normal(3, 5) > 0)
    for name in (
        "ABS",
        "CEIL",
        "COS",
        "ELU",
        "EXP",
        "FLOOR",
        "HARD_SWISH",
        "LOGISTIC",
        "NEG",
        "RELU",
        "ROUND",
        "SIGN",
        "SIN",
        "TANH",
        "RELU6",
        "RELU_N1_TO_1",
        "RELU_0_TO_1",
        "SQUARE",
        "ZEROS_LIKE",
    ):
        op(name, x)
    for name in "LOG", "SQRT", "RSQRT":
        op(name, positive)
    op("LEAKY_RELU", x, options="LeakyRelu", alpha=0.2)
    for approximate in False, True:
        op("GELU", x, options="Gelu", approximate=approximate)
    op("CAST", x, types="int32")
    for name, other in product(("ADD", "SUB", "MUL", "DIV"), (normal(8), Given(normal(7, 1)))):
        op(name, PICTURE, other, options=name.title(), fusedActivationFunction=RELU6)
    for name in "MAXIMUM", "MINIMUM", "SQUARED_DIFFERENCE", "FLOOR_DIV", "FLOOR_MOD", "ATAN2", "ADD_N":
        op(name, x, Given(normal(3, 5)))
    for name in "FLOOR_DIV", "FLOOR_MOD":
        op(name, Given(integers(-20, 20, 3, 4)), [3, -3, 7, -1], types="int32")
    op("POW", positive, normal(5))
    op("PRELU", PICTURE, normal(1, 1, 8))
    for name in "EQUAL", "NOT_EQUAL", "LESS", "LESS_EQUAL", "GREATER", "GREATER_EQUAL":
        op(name, Given(integers(0, 3, 9)), scalar(1), types="bool")
    op("LOGICAL_NOT", flags, types="bool")
    for name in "LOGICAL_AND", "LOGICAL_OR":
        op(name, flags, Given(normal(5) > 0), types="bool")
    op("SELECT", Given(normal(3) > 0), x, positive)
    op("SELECT_V2", flags, x, normal(5))
    op("SOFTMAX", PICTURE, options="Softmax", beta=0.5)
    op("LOG_SOFTMAX", PICTURE)
    op("L2_NORMALIZATION", PICTURE, options="L2Norm")
    for axes, keeps in product(([1, 2], [-1], [2, 2]), (False, True)):
        op("MEAN", PICTURE, axes, options="Reducer", keepDims=keeps)
    for name in "SUM", "REDUCE_PROD", "REDUCE_MAX", "REDUCE_MIN":
        op(name, x, scalar(1), options="Reducer")
    for name in "REDUCE_ANY", "REDUCE_ALL":
        op(name, flags, [0], types="bool", options="Reducer")
    op("ARG_MAX", PICTURE, scalar(3), types="int64", options="ArgMax", outputType=schema.TensorType.INT64)
    op("ARG_MIN", x, [0], types="int32", options="ArgMin", outputType=schema.TensorType.INT32)
    op("TOPK_V2", x, scalar(2), types="float32 int32")
    op("CUMSUM", x, scalar(1), options="Cumsum", exclusive=True, reverse=True)
    for lengths, part in ([4, 8], "REAL"), ([4, 8], "IMAG"), ([1, 4], "COMPLEX_ABS"):
        g = Graph()
        spectrum = g.op("RFFT2D", [g.input(normal(2, 3, 6)), lengths], [g.tensor([], "complex64")])
        moved = g.op("RESHAPE", [spectrum, [2, -1]], [g.tensor([], "complex64")])
        g.write(op.next(part), [g.op(part, [moved], [g.tensor([])])])


def layers(op: Operators) -> None:
    for padding in SAME, VALID:
        window = {"padding": padding, "strideW": 2, "strideH": 1, "fusedActivationFunction": RELU}
        op("CONV_2D", Given(PICTURE), normal(4, 3, 2, 8), normal(4), options="Conv2D", dilationHFactor=2, **window)
        op("CONV_2D", Given(PICTURE), normal(4, 3, 3, 4), normal(4), options="Conv2D", **window)
        op(
            "DEPTHWISE_CONV_2D",
            Given(PICTURE),
            normal(1, 3, 2, 16),
            normal(16),
            options="DepthwiseConv2D",
            depthMultiplier=2,
            **window,
        )
        op(
            "CONV_3D",
            Given(normal(1, 4, 5, 6, 3)),
            normal(2, 3, 2, 3, 4),
            normal(4),
            options="Conv3D",
            strideD=2,
            **window,
        )
        for name in "AVERAGE_POOL_2D", "MAX_POOL_2D", "L2_POOL_2D":
            op(name, Given(PICTURE), options="Pool2D", filterWidth=2, filterHeight=3, **window)
    for padding, size in (SAME, [12, 14]), (SAME, [11, 13]), (VALID, [13, 16]), (VALID, [14, 17]):
        op(
            "TRANSPOSE_CONV",
            [2, *size, 3],
            normal(3, 3, 4, 8),
            Given(PICTURE),
            normal(3),
            options="TransposeConv",
            padding=padding,
            strideW=2,
            strideH=2,
        )
    for keeps in False, True:
        op("FULLY_CONNECTED", PICTURE, normal(5, 8), normal(5), options="FullyConnected", keepNumDims=keeps)
    op("BATCH_MATMUL", Given(normal(2, 4, 3)), normal(5, 4), options="BatchMatMul", adjX=True, adjY=True)
    for (corners, centres), size in product(((False, False), (True, False), (False, True)), ([12, 14], [5, 9])):
        for name, options in (
            ("RESIZE_BILINEAR", "ResizeBilinear"),
            ("RESIZE_NEAREST_NEIGHBOR", "ResizeNearestNeighbor"),
        ):
            op(name, Given(PICTURE), size, options=options, alignCorners=corners, halfPixelCenters=centres)
    op("DEPTH_TO_SPACE", Given(PICTURE), options="DepthToSpace", blockSize=2)
    op("SPACE_TO_DEPTH", Given(normal(1, 4, 6, 3)), options="SpaceToDepth", blockSize=2)
    op(
        "LOCAL_RESPONSE_NORMALIZATION",
        Given(PICTURE),
        options="LocalResponseNormalization",
        radius=2,
        bias=1,
        alpha=0.3,
        beta=0.6,
    )


def movement(op: Operators) -> None:
    x = Given(normal(4, 1, 6))
    op("RESHAPE", PICTURE, [2, -1])
    op("RESHAPE", x, options="Reshape", newShape=[3, 8])
    op("SQUEEZE", x, options="Squeeze")
    op("EXPAND_DIMS", x, scalar(-1))
    op("TRANSPOSE", PICTURE, [3, 1, 0, 2])
    op("CONCATENATION", PICTURE, normal(2, 6, 7, 3), options="Concatenation", axis=-1)
    op("PACK", x, x, options="Pack", valuesCount=2, axis=-2)
    op("UNPACK", PICTURE, types="float32 float32", options="Unpack", num=2)
    op("SPLIT", scalar(3), PICTURE, types="float32 float32", options="Split", numSplits=2)
    op("SPLIT_V", PICTURE, [2, -1, 1], scalar(2), types="float32 float32 float32", options="SplitV", numSplits=3)
    op("SLICE", PICTURE, [0, 1, 2, 3], [1, -1, 3, 2])
    op("SLICE", x, Given(np.array([1, 0, 2], np.int32)), [2, 1, -1])
    for masks in {}, {"beginMask": 2, "endMask": 12}, {"shrinkAxisMask": 3}, {"newAxisMask": 2, "shrinkAxisMask": 1}:
        op("STRIDED_SLICE", PICTURE, [1, -4, 5, 1], [2, 5, 0, 7], [1, 1, -2, 3], options="StridedSlice", **masks)
    op(
        "STRIDED_SLICE",
        PICTURE,
        [0, 2, 0, 1],
        [0, 3, 0, 5],
        [1, 1, 1, 2],
        options="StridedSlice",
        ellipsisMask=1,
        shrinkAxisMask=2,
        newAxisMask=4,
    )
    op(
        "STRIDED_SLICE",
        x,
        Given(np.array([2, 0, 1], np.int32)),
        [3, 0, 5],
        [1, 1, 1],
        options="StridedSlice",
        shrinkAxisMask=1,
        endMask=2,
    )
    pads = [[0, 0], [1, 2], [3, 0], [0, 2]]
    op("PAD", PICTURE, pads)
    op("PADV2", PICTURE, Given(np.array(pads, np.int32)), scalar(2, np.float32))
    for mode in 0, 1:
        op("MIRROR_PAD", PICTURE, pads, options="MirrorPad", mode=mode)
    op("SPACE_TO_BATCH_ND", PICTURE, [2, 3], [[2, 0], [1, 1]])
    op("SPACE_TO_BATCH_ND", Given(normal(2, 5, 3)), [2], [[0, 1]])
    op("BATCH_TO_SPACE_ND", Given(normal(12, 3, 2, 2)), [2, 3], [[1, 0], [0, 2]])
    op("BATCH_TO_SPACE_ND", Given(normal(4, 3, 2)), [2], [[1, 0]])
    op("REVERSE_V2", x, [2])
    op("TILE", x, [1, 3, 2])
    op("BROADCAST_TO", x, [2, 4, 3, 6])
    op("BROADCAST_ARGS", Given(np.array([3, 1], np.int32)), [2, 1, 4], types="int32")
    op("GATHER", x, Given(integers(0, 6, 2, 2)), options="Gather", axis=2)
    op("GATHER", PICTURE, Given(integers(0, 6, 2, 3)), options="Gather", axis=1, batchDims=1)
    op("GATHER_ND", PICTURE, Given(integers(0, 2, 5, 2)))
    op("EMBEDDING_LOOKUP", Given(integers(0, 5, 3)), normal(5, 4))
    op("SCATTER_ND", Given(integers(0, 3, 4, 1)), Given(normal(4, 2)), [5, 2])
    op("DYNAMIC_UPDATE_SLICE", x, Given(normal(2, 1, 3)), Given(np.array([3, 0, 1], np.int32)))
    op(
        "ONE_HOT",
        Given(integers(-1, 5, 7)),
        scalar(4),
        scalar(2, np.float32),
        scalar(-1, np.float32),
        options="OneHot",
        axis=-1,
    )
    op("WHERE", Given(normal(3, 4) > 0), types="int64")
    op("SHAPE", PICTURE, types="int32", options="Shape", outType=schema.TensorType.INT32)
    op("RANK", PICTURE, types="int32")
    op("FILL", [2, 3], Given(scalar(2.5, np.float32)))
    op("RANGE", scalar(1), Given(scalar(9)), scalar(3), types="int32")


def stored_weights(op: Operators) -> None:
    """Quantised activations, weights that alone are quantised, float16 weights, and sparse ones."""
    window = {"strideW": 1, "strideH": 1, "fusedActivationFunction": RELU6}
    scales = RANDOM.uniform(0.002, 0.004, 8)
    for kind, scale, zero in (np.int8, 0.02, -3), (np.int16, 0.0001, 0):
        g, limits, wide = Graph(), np.iinfo(kind), np.int32 if kind is np.int8 else np.int64
        name = np.dtype(kind).name
        x = g.input(integers(limits.min, limits.max, 1, 5, 5, 8, dtype=kind), scale=scale, zero=zero)
        taps = g.constant(integers(-127, 128, 1, 3, 3, 8, dtype=np.int8), scale=scales, axis=3)
        bias = g.constant(integers(-999, 999, 8, dtype=wide), scale=scale * scales)
        y = g.op(
            "DEPTHWISE_CONV_2D",
            [x, taps, bias],
            [g.tensor([1, 5, 5, 8], name, scale, zero)],
            "DepthwiseConv2D",
            depthMultiplier=1,
            **window,
        )
        # LiteRT rounds twice in a convolution, and again in a sum.
        g.write(op.next(name), [g.op("ADD", [x, y], [g.tensor([], name, 2 * scale, zero)], "Add")], level_tolerance=2)

    g = Graph()
    matrix = g.constant(integers(-127, 128, 8, 32, dtype=np.int8), scale=0.01)
    # LiteRT also quantises the input, and so is the less exact of the two.
    g.write(
        op.next("dynamic_range"),
        [g.op("FULLY_CONNECTED", [g.input(normal(3, 32)), matrix, normal(8)], [g.tensor([])], "FullyConnected")],
        range_tolerance=0.02,
    )

    g = Graph()
    # Of the 2x3 grid of 2x2 blocks, the first row has the first and last, and the second has the middle one.
    sparse = g.constant(normal(12).astype(np.float16))
    starts, indices = schema.Int32VectorT([0, 2, 3]), schema.Uint8VectorT([0, 2, 1])
    listed = schema.DimensionMetadataT(
        1, 0, schema.SparseIndexVector.Int32Vector, starts, schema.SparseIndexVector.Uint8Vector, indices
    )
    dense = schema.DimensionMetadataT(0, 2)
    g.graph.tensors[sparse].shape = [4, 6]
    g.graph.tensors[sparse].sparsity = schema.SparsityParametersT([0, 1, 2, 3], [0, 1], [dense, listed, dense, dense])
    matrix = g.op("DEQUANTIZE", [g.op("DENSIFY", [sparse], [g.tensor([4, 6], "float16")])], [g.tensor([4, 6])])
    g.write(
        op.next("sparse"),
        [g.op("FULLY_CONNECTED", [g.input(normal(3, 6)), matrix, None], [g.tensor([])], "FullyConnected")],
    )


def recurrent(op: Operators) -> None:
    def cell(coupled: bool = False) -> list:
        def gates(*shape: int, count: int = 4) -> list:
            return [None if coupled else normal(*shape), *(normal(*shape) for _ in range(count - 1))]

        return [*gates(4, 3), *gates(4, 4), *gates(4, count=3), *gates(4), None, None]

    def write(name: str, shape: tuple, weights: list, states: list, options: str, after: int = 0, **values) -> None:
        g = Graph()
        inputs = [
            g.input(normal(*shape)),
            *weights,
            *(g.tensor([2, size], isVariable=True) for size in states),
            *[None] * after,
        ]
        g.write(op.next(name), [g.op(name, inputs, [g.tensor([])], options, fusedActivationFunction=TANH, **values)])

    for time_major, shape in (False, (2, 5, 3)), (True, (5, 2, 3)):
        write(
            "UNIDIRECTIONAL_SEQUENCE_LSTM",
            shape,
            cell(time_major),
            [4, 4],
            "UnidirectionalSequenceLSTM",
            4,
            timeMajor=time_major,
            cellClip=0.5,
        )
        write(
            "UNIDIRECTIONAL_SEQUENCE_RNN",
            shape,
            [normal(4, 3), normal(4, 4), normal(4)],
            [4],
            "SequenceRNN",
            timeMajor=time_major,
        )
    # LiteRT leaves out most of a batch if it merges the directions and the batch comes first.
    write(
        "BIDIRECTIONAL_SEQUENCE_LSTM",
        (5, 2, 3),
        cell() + cell(),
        [4] * 4,
        "BidirectionalSequenceLSTM",
        9,
        mergeOutputs=True,
    )
    write("LSTM", (2, 3), cell(), [4, 4], "LSTM")
    write("RNN", (2, 3), [normal(4, 3), normal(4, 4), normal(4)], [4], "RNN")
    write("SVDF", (2, 3), [normal(8, 3), normal(8, 5), normal(4)], [40], "SVDF", rank=2)


def control(op: Operators) -> None:
    g = Graph()
    condition, body = Graph(g.model), Graph(g.model)
    values = scalar(0), normal(2, 3), normal(3, 3)
    counter = next(iter([condition.input(each) for each in values]))
    condition.graph.outputs = [condition.op("LESS", [counter, scalar(5)], [condition.tensor([], "bool")])]
    counter, state, matrix = (body.input(each) for each in values)
    product = body.op("FULLY_CONNECTED", [state, matrix, None], [body.tensor([2, 3])], "FullyConnected")
    body.graph.outputs = [
        body.op("ADD", [counter, scalar(1)], [body.tensor([], "int32")], "Add"),
        body.op("TANH", [product], [body.tensor([2, 3])]),
        matrix,
    ]
    outputs = [g.tensor(each.shape, each.dtype) for each in values]
    g.op(
        "WHILE", [values[0], g.input(values[1]), values[2]], outputs, "While", condSubgraphIndex=1, bodySubgraphIndex=2
    )
    g.write(op.next("WHILE"), outputs[:2])

    for taken in False, True:
        g = Graph()
        for name in "EXP", "NEG":
            side = Graph(g.model)
            side.graph.outputs = [side.op(name, [side.input(normal(4))], [side.tensor([4])])]
        y = g.op(
            "IF",
            [g.input(np.array([taken])), g.input(normal(4))],
            [g.tensor([4])],
            "If",
            thenSubgraphIndex=1,
            elseSubgraphIndex=2,
        )
        g.write(op.next("IF"), [y])

    g = Graph()
    start = Graph(g.model)
    g.op("CALL_ONCE", [], [], "CallOnce", initSubgraphIndex=1)
    handles = [
        each.op("VAR_HANDLE", [], [each.tensor([], "resource")], "VarHandle", container="", sharedName="total")
        for each in (g, start)
    ]
    start.op("ASSIGN_VARIABLE", [handles[1], normal(4)], [])
    total = g.op(
        "ADD", [g.op("READ_VARIABLE", [handles[0]], [g.tensor([4])]), g.input(normal(4))], [g.tensor([4])], "Add"
    )
    g.op("ASSIGN_VARIABLE", [handles[0], total], [])
    g.write(op.next("variable"), [total])


def detection(op: Operators) -> None:
    anchors = RANDOM.uniform(0.2, 0.8, (40, 4)).astype(np.float32)
    settings = {
        "max_detections": 6,
        "max_classes_per_detection": 1,
        "detections_per_class": 3,
        "num_classes": 3,
        "nms_iou_threshold": 0.4,
    }
    settings |= {"y_scale": 10.0, "x_scale": 8.0, "h_scale": 5.0, "w_scale": 4.0}
    for regular, threshold in product((False, True), (0.1, 0.99)):
        g = Graph()
        inputs = [g.input(normal(1, 40, 4)), g.input(RANDOM.random((1, 40, 4), np.float32)), anchors]
        options = flexbuffers.Dumps(settings | {"use_regular_nms": regular, "nms_score_threshold": threshold})
        outputs = [g.tensor([]) for _ in range(4)]
        g.op("TFLite_Detection_PostProcess", inputs, outputs, custom=bytes(options))
        # In the fast way, LiteRT leaves the places after the last box as they were.
        g.write(op.next("detection"), outputs[3:] if threshold > 0.5 and not regular else outputs)
    inputs = Given(anchors), Given(normal(40)), scalar(30), scalar(0.3, np.float32), scalar(0, np.float32)
    op("NON_MAX_SUPPRESSION_V4", *inputs, types="int32 int32")
    op("NON_MAX_SUPPRESSION_V5", *inputs, scalar(0, np.float32), types="int32 float32 int32")


def write(folder: Path) -> None:
    op = Operators(folder)
    for family in arithmetic, layers, movement, stored_weights, recurrent, control, detection:
        family(op)
