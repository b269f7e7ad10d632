"""Writes a language model of SmolLM2-135M's shape with seeded weights, for a machine that cannot download that one.

usage: synthetic_decoder.py float32|int4 FOLDER

It has the operators that ONNX Runtime GenAI's builder writes. Its replies mean nothing, but take as long as real ones.
"""

import argparse
from pathlib import Path

import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper

LAYERS, WIDTH, HIDDEN, VOCABULARY, POSITIONS = 30, 576, 1536, 49152, 8192
HEADS, CACHED_HEADS, HEAD = 9, 3, 64
BLOCK = 32
MICROSOFT = "com.microsoft"


class Decoder:
    def __init__(self, int4: bool) -> None:
        self.int4, self.random = int4, np.random.default_rng(0)
        self.nodes, self.weights = [], []

    def constant(self, values: np.ndarray) -> str:
        self.weights.append(numpy_helper.from_array(values, f"w{len(self.weights)}"))
        return self.weights[-1].name

    def noise(self, rows: int, columns: int, deviation: float) -> str:
        return self.constant(self.random.standard_normal((rows, columns), np.float32) * np.float32(deviation))

    def op(self, kind: str, *inputs: str, more: tuple[str, ...] = (), **attributes: object) -> str:
        name = f"{kind.lower()}{len(self.nodes)}"
        self.nodes.append(helper.make_node(kind, inputs, [name, *more], name, **attributes))
        return name

    def dense(self, x: str, inputs: int, outputs: int) -> str:
        if not self.int4:
            return self.op("MatMul", x, self.noise(inputs, outputs, inputs**-0.5))
        levels = self.constant(self.random.integers(0, 256, (outputs, inputs // BLOCK, BLOCK // 2), np.uint8))
        scales = self.constant((self.random.normal(0, 0.2, (outputs, inputs // BLOCK)) * inputs**-0.5).astype("f"))
        return self.op(
            "MatMulNBits", x, levels, scales, domain=MICROSOFT, K=inputs, N=outputs, bits=4, block_size=BLOCK
        )

    def add_and_norm(self, residual: str, x: str) -> tuple[str, str]:
        """Returns the sum, and the sum normalised."""
        total, gain = f"sum{len(self.nodes)}", self.constant(np.ones(WIDTH, np.float32))
        more = "", "", total
        return total, self.op("SkipSimplifiedLayerNormalization", residual, x, gain, more=more, domain=MICROSOFT)

    def model(self) -> onnx.ModelProto:
        def cache(name: str, length: str) -> onnx.ValueInfoProto:
            return helper.make_tensor_value_info(name, TensorProto.FLOAT, ["batch_size", CACHED_HEADS, length, HEAD])

        inputs = [
            helper.make_tensor_value_info(name, TensorProto.INT64, ["batch_size", length])
            for name, length in (("input_ids", "sequence_length"), ("attention_mask", "total_sequence_length"))
        ]
        logits = ["batch_size", "sequence_length", VOCABULARY]
        outputs = [helper.make_tensor_value_info("logits", TensorProto.FLOAT, logits)]
        one = self.constant(np.array([1]))
        last = self.op("Sub", self.op("ReduceSum", "attention_mask", one, keepdims=0), one)
        total = self.op("Gather", self.op("Shape", "attention_mask"), self.constant(np.array(1)))
        lengths = [self.op("Cast", each, to=TensorProto.INT32) for each in (last, total)]
        angles = np.outer(np.arange(POSITIONS), 1e5 ** -np.linspace(0, 1, HEAD // 2, endpoint=False))
        rotations = [self.constant(wave(angles).astype(np.float32)) for wave in (np.cos, np.sin)]
        heads = {"num_heads": HEADS, "kv_num_heads": CACHED_HEADS, "do_rotary": 1, "domain": MICROSOFT}

        residual = self.op("Gather", self.noise(VOCABULARY, WIDTH, 1), "input_ids")
        x = self.op("SimplifiedLayerNormalization", residual, self.constant(np.ones(WIDTH, np.float32)))
        for layer in range(LAYERS):
            past = [f"past_key_values.{layer}.{kind}" for kind in ("key", "value")]
            present = tuple(name.replace("past_key_values", "present") for name in past)
            inputs += [cache(name, "past_sequence_length") for name in past]
            outputs += [cache(name, "total_sequence_length") for name in present]
            x = self.dense(x, WIDTH, (HEADS + 2 * CACHED_HEADS) * HEAD)
            x = self.op("GroupQueryAttention", x, "", "", *past, *lengths, *rotations, more=present, **heads)
            residual, x = self.add_and_norm(residual, self.dense(x, WIDTH, WIDTH))
            gate = self.dense(x, WIDTH, HIDDEN)
            x = self.op("Mul", self.op("Mul", gate, self.op("Sigmoid", gate)), self.dense(x, WIDTH, HIDDEN))
            residual, x = self.add_and_norm(residual, self.dense(x, HIDDEN, WIDTH))
        self.dense(x, WIDTH, VOCABULARY)
        self.nodes[-1].output[0] = "logits"
        graph = helper.make_graph(self.nodes, "decoder", inputs, outputs, self.weights)
        opsets = [helper.make_opsetid("", 21), helper.make_opsetid(MICROSOFT, 1)]
        return helper.make_model(graph, opset_imports=opsets, ir_version=10)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("weights", choices=("float32", "int4"))
    parser.add_argument("folder", type=Path)
    arguments = parser.parse_args()
    arguments.folder.mkdir(parents=True, exist_ok=True)
    onnx.save(Decoder(arguments.weights == "int4").model(), arguments.folder / "model.onnx")


if __name__ == "__main__":
    main()
