"""ONNX Runtime's own operators, the once experimental ones, sequences and optionals, each against ONNX Runtime."""

from pathlib import Path

import numpy as np
import onnx
from onnx import TensorProto, helper

from cases import RANDOM, Fixed, Nodes, integers, normal, write_onnx_case


def weights(*shape: int) -> Fixed:
    return Fixed(normal(*shape) / 2)


def packed(*shape: int) -> Fixed:
    return Fixed(integers(0, 256, *shape, dtype=np.uint8))


def scales(*shape: int) -> Fixed:
    return Fixed(RANDOM.uniform(0.002, 0.01, shape).astype(np.float32))


def int32(*values: int) -> np.ndarray:
    return np.array(values, np.int32)


def fused(node: Nodes) -> None:
    picture = normal(2, 4, 6, 5)
    activations = {
        "Relu": [],
        "Tanh": [],
        "Sigmoid": [],
        "LeakyRelu": [0.2],
        "Clip": [-1.0, 2.0],
        "HardSigmoid": [0.3, 0.4],
    }
    for name, numbers in activations.items():
        more = {"activation_params": numbers} if numbers else {}
        node("FusedConv", picture, weights(6, 2, 3, 3), weights(6), group=2, pads=[1, 0, 1, 0], activation=name, **more)
    node("FusedConv", picture, weights(4, 4, 1, 1), weights(4), normal(2, 4, 6, 5), activation="Relu")
    for name in "Relu", "LeakyRelu", "Elu", "HardSigmoid", "Selu", "Softsign", "ThresholdedRelu", "ScaledTanh":
        numbers = {"activation_alpha": 0.3, "activation_beta": 0.6, "activation_gamma": 1.2}
        node("FusedGemm", normal(3, 5), weights(4, 5), weights(4), transB=1, alpha=0.5, activation=name, **numbers)
    node("FusedMatMul", normal(2, 5, 3), normal(2, 4, 5), transA=1, transB=1, alpha=0.25)
    node("FusedMatMul", normal(3, 2, 6, 5), normal(5, 2, 6, 4), transBatchA=1, transBatchB=1)
    node("FusedMatMul", normal(5, 2, 3), normal(2, 5, 4), transBatchA=1, transA=1)
    x = normal(2, 3, 8)
    for kind in "Gelu", "FastGelu", "QuickGelu":
        node(kind, x)
    node("QuickGelu", x, alpha=1.0)
    node("FastGelu", x, weights(8))
    node("BiasGelu", x, weights(8))
    with_sum = ("y", "", "", "sum")
    node("SkipLayerNormalization", x, normal(2, 3, 8), weights(8), weights(8), weights(8), outputs=with_sum)
    node("SkipLayerNormalization", x, normal(1, 3, 8), weights(8), epsilon=0.1)
    node("SkipSimplifiedLayerNormalization", x, normal(2, 3, 8), weights(8), weights(8), outputs=with_sum)
    for mode in "bilinear", "nearest", "bicubic":
        node("GridSample", picture, normal(2, 3, 4, 2), mode=mode, padding_mode="border", align_corners=1)
    ids, mask = integers(0, 9, 2, 5), int32([1, 1, 1, 0, 0], [1, 1, 1, 1, 1])
    tables = weights(9, 8), weights(7, 8), weights(2, 8), weights(8), weights(8)
    node("EmbedLayerNormalization", ids, integers(0, 2, 2, 5), *tables, mask, outputs=("y", "lengths", "sum"))
    node("EmbedLayerNormalization", ids, None, *tables[:2], None, *tables[3:], None, integers(0, 7, 1, 5), outputs="yl")
    tables = packed(9, 8), packed(7, 8), packed(2, 8), packed(8), packed(8)
    parameters = [scales() for _ in tables] + [packed() for _ in tables]
    node("QEmbedLayerNormalization", ids, integers(0, 2, 2, 5), *tables, mask, *parameters, outputs=("y", "lengths"))


def attention(node: Nodes) -> None:
    x, projection = normal(2, 4, 8), (weights(8, 24), weights(24))
    for mask in (
        None,
        int32(3, 4),
        int32(4, 3, 1, 0),
        int32([1, 0, 1, 1], [0, 1, 1, 0]),
        integers(0, 2, 2, 4, 4) | np.eye(4, dtype=np.int32),
    ):
        node("Attention", x, *projection, mask, num_heads=2)
    node(
        "Attention",
        x,
        weights(8, 20),
        weights(20),
        None,
        None,
        normal(1, 2, 4, 4),
        num_heads=2,
        qkv_hidden_sizes=[8, 8, 4],
        scale=0.7,
    )
    node(
        "Attention",
        x,
        *projection,
        None,
        normal(2, 2, 2, 3, 4),
        num_heads=2,
        unidirectional=1,
        outputs=("y", "present"),
    )
    for count in (), (24,):
        stored = Fixed(integers(-60, 60, 8, 24, dtype=np.int8))
        zeros = packed(), Fixed(np.zeros(count, np.int8))
        node(
            "QAttention",
            integers(0, 256, 2, 4, 8, dtype=np.uint8),
            stored,
            weights(24),
            scales(),
            scales(*count),
            int32(3, 4),
            *zeros,
            num_heads=2,
        )

    presents = ("y", "keys", "values")
    node("MultiHeadAttention", x, normal(2, 5, 8), normal(2, 5, 12), weights(28), int32(5, 2), num_heads=2)
    node(
        "MultiHeadAttention",
        x,
        normal(2, 2, 5, 4),
        normal(2, 2, 5, 4),
        weights(24),
        None,
        normal(2, 1, 4, 5),
        num_heads=2,
    )
    past = normal(2, 2, 3, 4), normal(2, 2, 3, 4)
    node(
        "MultiHeadAttention",
        x,
        normal(2, 4, 8),
        normal(2, 4, 8),
        weights(24),
        None,
        None,
        *past,
        num_heads=2,
        unidirectional=1,
        outputs=presents,
    )

    tables = weights(12, 4), weights(12, 4)
    node("RotaryEmbedding", normal(2, 3, 16), np.array([4]), *tables)
    node("RotaryEmbedding", normal(2, 2, 3, 8), integers(0, 12, 2, 3, dtype=np.int64), *tables, interleaved=1)
    node(
        "RotaryEmbedding",
        normal(2, 3, 24),
        integers(0, 12, 2, 3, dtype=np.int64),
        *tables,
        num_heads=2,
        rotary_embedding_dim=8,
    )

    def grouped(last: np.ndarray, new: int, cached: int, *more, is_packed: bool = False, **attributes) -> None:
        rows = len(last)
        parts = (
            (normal(rows, new, 128), None, None)
            if is_packed
            else (normal(rows, new, 64), normal(rows, new, 32), normal(rows, new, 32))
        )
        caches = normal(rows, 2, cached, 16), normal(rows, 2, cached, 16)
        # A cache that is shared has unspecified contents after its live part.
        outputs = presents if cached <= last.max() else ("y", "", "")
        total = np.array(last.max() + 1, np.int32)
        node(
            "GroupQueryAttention",
            *parts,
            *caches,
            last,
            total,
            *more,
            num_heads=4,
            kv_num_heads=2,
            outputs=outputs,
            **attributes,
        )

    tables = weights(12, 8), weights(12, 8)
    grouped(int32(4), 5, 0)
    grouped(int32(4), 5, 0, *tables, is_packed=True, do_rotary=1, local_window_size=2)
    grouped(int32(6), 3, 4, *tables, do_rotary=1, rotary_interleaved=1, softcap=1.5, scale=0.4)
    grouped(int32(5, 3), 1, 5, *tables, do_rotary=1)
    grouped(int32(5), 1, 5, *tables, np.array([[9]]), normal(1, 4, 1, 6), do_rotary=1, softcap=2.0)
    grouped(int32(5), 2, 4, None, None, None, None, weights(4))
    grouped(int32(5), 2, 4, smooth_softmax=1, local_window_size=3)


def quantised(node: Nodes) -> None:
    x = normal(3, 40)
    for bits in 2, 4, 8:
        shape = {"K": 40, "N": 6, "bits": bits, "block_size": 16}
        node("MatMulNBits", x, packed(6, 3, 2 * bits), scales(18), **shape)
        node(
            "MatMulNBits",
            x,
            packed(6, 3, 2 * bits),
            scales(6, 3),
            packed(6, -(-3 * bits // 8)),
            None,
            weights(6),
            **shape,
        )
        node("GatherBlockQuantized", packed(7, 6 * bits), integers(-7, 7, 2, 3), scales(7, 3), bits=bits, block_size=16)
        node(
            "GatherBlockQuantized",
            packed(7, 6 * bits),
            integers(0, 7, 4),
            scales(7, 3),
            packed(7, -(-3 * bits // 8)),
            bits=bits,
            block_size=16,
        )
    groups = Fixed(RANDOM.permutation(np.arange(64, dtype=np.int32) // 16))
    # With g_idx, ONNX Runtime misreads zero points that are packed.
    for rows, zeros in (1, None), (40, weights(288)):
        node("MatMulNBits", normal(rows, 64), packed(72, 4, 8), scales(288), zeros, groups, K=64, N=72, block_size=16)
    for kind, low in (TensorProto.INT4, -8), (TensorProto.UINT4, 0):
        table, zeros = (
            Fixed(helper.make_tensor("", kind, shape, integers(low, low + 16, *shape).ravel()))
            for shape in ((5, 32), (5, 2))
        )
        node("GatherBlockQuantized", table, integers(0, 5, 3), scales(5, 2), block_size=16)
        node("GatherBlockQuantized", table, integers(0, 32, 3), scales(5, 2), zeros, block_size=16, gather_axis=1)
    for kind in 0, 1:
        node("MatMulBnb4", x, packed(120), scales(15), K=40, N=6, block_size=16, quant_type=kind)
    stored = Fixed(integers(-60, 60, 40, 6, dtype=np.int8))
    node("DynamicQuantizeMatMul", x, stored, scales(6), Fixed(np.zeros(6, np.int8)), weights(6))
    node("DynamicQuantizeMatMul", x, packed(40, 6), scales(), packed())
    node(
        "MatMulIntegerToFloat",
        integers(0, 256, 3, 40, dtype=np.uint8),
        packed(40, 6),
        scales(),
        scales(6),
        packed(),
        packed(6),
        weights(6),
    )
    for count in (2,), (2, 16):
        parameters = scales(*count), Fixed(np.zeros(count, np.int8)), scales(*count), Fixed(np.zeros(count, np.int8))
        cell = [Fixed(integers(-60, 60, 2, depth, 16, dtype=np.int8)) for depth in (5, 4)]
        # ONNX Runtime also quantises the inputs of each step, and so is the less exact of the two.
        node(
            "DynamicQuantizeLSTM",
            normal(4, 2, 5),
            *cell,
            weights(2, 32),
            None,
            normal(2, 2, 4),
            normal(2, 2, 4),
            None,
            *parameters,
            hidden_size=4,
            direction="bidirectional",
            outputs="yhc",
            tolerance=0.03,
        )
    node("NhwcMaxPool", integers(0, 256, 1, 5, 6, 3, dtype=np.uint8), kernel_shape=[2, 3], strides=[2, 1])


def old_operators(node: Nodes) -> None:
    x = normal(2, 3, 6, 7)
    node("ImageScaler", x, scale=0.5, bias=[1.0, 2.0, 3.0])
    node("Crop", x, border=[1, 2, 3, 0])
    node("Crop", x, border=[1, 2, 0, 0], scale=[3, 4])
    node("Scale", x, scale=3.0)
    for kind in "Affine", "ScaledTanh", "ParametricSoftplus":
        node(kind, x, alpha=2.0, beta=0.5)
    node("DynamicSlice", x, Fixed([1]), Fixed([4]), Fixed([3]))
    node("SimplifiedLayerNormalization", x, weights(7), epsilon=0.01)
    node("LayerNormalization", x, weights(6, 7), weights(6, 7), axis=2)


SEQUENCES = {
    "edited": """(float[N, 6] x) => (float[?, ?] y, float[?, ?] last, int64 n)
        <int64[3] sizes = {1, 2, 3}, int64 one = {1}, int64 back = {-1}> {
        a = SplitToSequence <axis = 1> (x, sizes)
        b = SequenceInsert(a, x, one)
        c = SequenceErase(b)
        last = SequenceAt(c, back)
        n = SequenceLength(c)
        y = ConcatFromSequence <axis = -1> (c) }""",
    "mapped": """(float[N, 6] x) => (float[?, ?] y) <int64 four = {4}> {
        a = SplitToSequence <axis = 1> (x, four)
        most = ReduceMax <keepdims = 0> (x)
        b = SequenceMap <body = g(float[?, ?] e, float m) => (float[?, ?] r) { r = Mul(e, m) }> (a, most)
        y = ConcatFromSequence <axis = 1> (b) }""",
    "stacked_until_small": """(float[N, 6] x) => (float[?, ?, ?] y)
        <int64 most = {200}, bool go = {1}, float less = {0.96}, float small = {0.01}> {
        none = SequenceEmpty()
        end, all = Loop <body = g(int64 i, bool c, float[?, 6] v, seq(float[?, 6]) s)
                         => (bool d, float[?, 6] w, seq(float[?, 6]) t) {
            w = Mul(v, less)
            t = SequenceInsert(s, w)
            top = ReduceMax <keepdims = 0> (w)
            d = Greater(top, small) }> (most, go, x, none)
        y = ConcatFromSequence <axis = 1, new_axis = 1> (all) }""",
    "read_in_a_loop": """(float[N, 6] x) => (float[6] y) <bool go = {1}, int64 zero = {0}> {
        rows = SplitToSequence <keepdims = 0> (x)
        n = SequenceLength(rows)
        first = SequenceAt(rows, zero)
        y = Loop <body = g(int64 i, bool c, float[6] v) => (bool d, float[6] w) {
            d = Identity(c)
            row = SequenceAt(rows, i)
            bent = Tanh(v)
            w = Add(bent, row) }> (n, go, first) }""",
    "from_a_branch": """(float[N, 6] x) => (float[?, ?] y) <float zero = {0}> {
        sum = ReduceSum <keepdims = 0> (x)
        positive = Greater(sum, zero)
        s = If(positive) <then_branch = t() => (seq(float[?, 6]) a) { a = SequenceConstruct(x, x) },
                          else_branch = e() => (seq(float[?, 6]) b) { n = Neg(x) b = SequenceConstruct(n, x, n) }>
        y = ConcatFromSequence <axis = 1> (s) }""",
    "optional_from_a_branch": """(float[N, 6] x) => (float[?, ?] y) <float zero = {0}> {
        sum = ReduceSum <keepdims = 0> (x)
        positive = Greater(sum, zero)
        o = If(positive) <then_branch = t() => (optional(float[?, 6]) a) { a = Optional(x) },
                          else_branch = e() => (optional(float[?, 6]) b) {
                              b = Optional <type: type_proto = float[?, 6]> () }>
        has = OptionalHasElement(o)
        y = If(has) <then_branch = u() => (float[?, 6] c) { v = OptionalGetElement(o) c = Exp(v) },
                     else_branch = f() => (float[?, 6] d) { d = Abs(x) }> }""",
}


def write(folder: Path) -> None:
    node = Nodes(folder, "com.microsoft")
    fused(node)
    attention(node)
    quantised(node)
    old_operators(Nodes(folder, "", 9))
    for name, text in SEQUENCES.items():
        model = onnx.parser.parse_model('<ir_version: 10, opset_import: ["" : 18]> g' + text)
        write_onnx_case(folder / name, model, [normal(3, 6) + 1], [normal(40, 6) - 1])
