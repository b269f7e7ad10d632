"""Standard architectures with seeded weights, for workloads that no model folder holds."""

from collections.abc import Callable

import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper


class Net:
    def __init__(self) -> None:
        self.random = np.random.default_rng(0)
        self.nodes, self.weights, self.channels = [], [], {}

    def constant(self, values: np.ndarray) -> str:
        self.weights.append(numpy_helper.from_array(np.asarray(values, np.float32), f"w{len(self.weights)}"))
        return self.weights[-1].name

    def shape(self, *extents: int) -> str:
        self.weights.append(numpy_helper.from_array(np.array(extents, np.int64), f"w{len(self.weights)}"))
        return self.weights[-1].name

    def noise(self, *shape: int, deviation: float) -> str:
        return self.constant(self.random.normal(0, deviation, shape))

    def op(self, kind: str, *inputs: str, channels: int = 0, **attributes: object) -> str:
        name = f"{kind.lower()}{len(self.nodes)}"
        self.nodes.append(helper.make_node(kind, inputs, [name], name, **attributes))
        self.channels[name] = channels or self.channels[inputs[0]]
        return name

    def conv(self, x: str, channels: int, size: int, stride: int = 1, group: int = 1, pad: int | None = None) -> str:
        depth = self.channels[x] // group
        weights = self.noise(channels, depth, size, size, deviation=(1.5 / (depth * size * size)) ** 0.5)
        geometry = {
            "kernel_shape": [size] * 2,
            "strides": [stride] * 2,
            "pads": [size // 2 if pad is None else pad] * 4,
        }
        bias = self.noise(channels, deviation=0.1)
        return self.op("Conv", x, weights, bias, channels=channels, group=group, **geometry)

    def dense(self, x: str, channels: int) -> str:
        weights = self.noise(channels, self.channels[x], deviation=self.channels[x] ** -0.5)
        return self.op("Gemm", x, weights, self.noise(channels, deviation=0.1), channels=channels, transB=1)

    def relu(self, x: str) -> str:
        return self.op("Relu", x)

    def pool(self, x: str, pad: int) -> str:
        return self.op("MaxPool", x, kernel_shape=[3, 3], strides=[2, 2], pads=[pad] * 4)

    def features(self, x: str) -> str:
        return self.op("Flatten", self.op("GlobalAveragePool", x))


def squeezenet(net: Net, x: str) -> str:
    x = net.relu(net.conv(x, 64, 3, 2, pad=0))
    for widths in (16, 16), (32, 32), (48, 48, 64, 64):
        x = net.pool(x, 0)
        for width in widths:
            squeezed = net.relu(net.conv(x, width, 1))
            halves = [net.relu(net.conv(squeezed, 4 * width, size)) for size in (1, 3)]
            x = net.op("Concat", *halves, channels=8 * width, axis=1)
    return net.features(net.relu(net.conv(x, 1000, 1)))


def mobilenet_v2(net: Net, x: str) -> str:
    def relu6(x: str) -> str:
        return net.op("Clip", x, net.constant(0), net.constant(6))

    x = relu6(net.conv(x, 32, 3, 2))
    stages = (1, 16, 1, 1), (6, 24, 2, 2), (6, 32, 3, 2), (6, 64, 4, 2), (6, 96, 3, 1), (6, 160, 3, 2), (6, 320, 1, 1)
    for expansion, channels, blocks, stride in stages:
        for block in range(blocks):
            wide = expansion * net.channels[x]
            y = relu6(net.conv(x, wide, 1)) if expansion > 1 else x
            y = net.conv(relu6(net.conv(y, wide, 3, 1 if block else stride, wide)), channels, 1)
            x = net.op("Add", x, y) if block else y
    return net.dense(net.features(relu6(net.conv(x, 1280, 1))), 1000)


def resnet18(net: Net, x: str) -> str:
    x = net.pool(net.relu(net.conv(x, 64, 7, 2)), 1)
    for channels in 64, 64, 128, 128, 256, 256, 512, 512:
        stride = channels // net.channels[x]
        y = net.conv(net.relu(net.conv(x, channels, 3, stride)), channels, 3)
        x = net.relu(net.op("Add", y, x if stride == 1 else net.conv(x, channels, 1, 2)))
    return net.dense(net.features(x), 1000)


def matmul(net: Net, x: str) -> str:
    return net.op("MatMul", x, net.noise(512, 512, deviation=512**-0.5))


def mlp(net: Net, x: str) -> str:
    return net.dense(net.relu(net.dense(net.relu(net.dense(x, 256)), 256)), 16)


def transformer(net: Net, x: str) -> str:
    """The six encoder layers of MiniLM, on a row of 384 numbers for each token."""

    def norm(x: str) -> str:
        centred = net.op("Sub", x, net.op("ReduceMean", x, axes=[-1]))
        variance = net.op("ReduceMean", net.op("Mul", centred, centred), axes=[-1])
        return net.op("Div", centred, net.op("Sqrt", net.op("Add", variance, net.constant(1e-5))))

    def heads(x: str, *order: int) -> str:
        return net.op("Transpose", net.op("Reshape", net.dense(x, 384), net.shape(-1, 12, 32)), perm=order)

    for _ in range(6):
        scores = net.op("Mul", net.op("MatMul", heads(x, 1, 0, 2), heads(x, 1, 2, 0)), net.constant(32**-0.5))
        mixed = net.op("MatMul", net.op("Softmax", scores), heads(x, 1, 0, 2))
        mixed = net.op("Reshape", net.op("Transpose", mixed, perm=[1, 0, 2]), net.shape(-1, 384))
        x = norm(net.op("Add", x, net.dense(mixed, 384)))
        x = norm(net.op("Add", x, net.dense(net.relu(net.dense(x, 1536)), 384)))
    return x


def convolutions(net: Net, x: str) -> str:
    """The first and the last also convert from and to the host's layout; the others run as inside a model."""
    for _ in range(5):
        x = net.conv(x, 64, 3)
    return x


def build(body: Callable[[Net, str], str], shape: tuple[int, ...]) -> onnx.ModelProto:
    net = Net()
    net.channels["x"] = shape[1]
    output = helper.make_tensor_value_info(body(net, "x"), TensorProto.FLOAT, None)
    given = helper.make_tensor_value_info("x", TensorProto.FLOAT, shape)
    graph = helper.make_graph(net.nodes, body.__name__, [given], [output], net.weights)
    model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 13)], ir_version=8)
    return onnx.shape_inference.infer_shapes(model)
