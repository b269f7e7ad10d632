"""Writes TFLite files with LiteRT's own schema, and takes their expected outputs from LiteRT."""

from collections.abc import Sequence
from pathlib import Path

import flatbuffers
import numpy as np
from ai_edge_litert import schema_py_generated as schema
from ai_edge_litert.interpreter import Interpreter, OpResolverType

from cases import Arrays, write_case


def run(model: bytes, inputs: Arrays) -> list[np.ndarray]:
    interpreter = Interpreter(
        model_content=model, experimental_op_resolver_type=OpResolverType.BUILTIN_WITHOUT_DEFAULT_DELEGATES
    )
    interpreter.allocate_tensors()
    for details, array in zip(interpreter.get_input_details(), inputs, strict=True):
        interpreter.set_tensor(details["index"], array)
    interpreter.invoke()
    return [interpreter.get_tensor(details["index"]) for details in interpreter.get_output_details()]


class Graph:
    """A subgraph. Its tensors are their numbers, and an array or a list stands for a new constant."""

    def __init__(self, model: schema.ModelT | None = None) -> None:
        self.model = model or schema.ModelT(version=3, operatorCodes=[], subgraphs=[], buffers=[schema.BufferT()])
        self.graph = schema.SubGraphT(tensors=[], inputs=[], outputs=[], operators=[])
        self.number, self.inputs = len(self.model.subgraphs), []
        self.model.subgraphs.append(self.graph)

    def tensor(self, shape: Sequence[int], kind: str = "float32", scale=None, zero=0, axis: int = 0, **more) -> int:
        name = f"t{self.number}_{len(self.graph.tensors)}"
        tensor = schema.TensorT(shape=[*shape], type=getattr(schema.TensorType, str(kind).upper()), name=name, **more)
        if scale is not None:
            zeros = [zero] * np.size(scale)
            tensor.quantization = schema.QuantizationParametersT(
                scale=np.ravel(scale).tolist(), zeroPoint=zeros, quantizedDimension=axis
            )
        self.graph.tensors.append(tensor)
        return len(self.graph.tensors) - 1

    def input(self, array: np.ndarray, **quantisation) -> int:
        self.inputs.append(array)
        self.graph.inputs.append(self.tensor(array.shape, array.dtype, **quantisation))
        return self.graph.inputs[-1]

    def constant(self, values, **quantisation) -> int:
        array = values if isinstance(values, np.ndarray) else np.array(values, np.int32)
        self.model.buffers.append(schema.BufferT(data=np.frombuffer(array.tobytes(), np.uint8)))
        return self.tensor(array.shape, array.dtype, buffer=len(self.model.buffers) - 1, **quantisation)

    def op(
        self,
        name: str,
        inputs: Sequence,
        outputs: Sequence[int],
        options: str = "",
        custom: bytes | None = None,
        **values,
    ) -> int:
        code = schema.BuiltinOperator.CUSTOM if custom else getattr(schema.BuiltinOperator, name)
        version = 2 if name == "BROADCAST_TO" else 1
        self.model.operatorCodes.append(schema.OperatorCodeT(min(code, 127), name if custom else None, version, code))
        operands = [-1 if x is None else x if isinstance(x, int) else self.constant(x) for x in inputs]
        operator = schema.OperatorT(len(self.model.operatorCodes) - 1, operands, [*outputs])
        if custom:
            operator.customOptions = np.frombuffer(custom, np.uint8)
        if options:
            operator.builtinOptionsType = getattr(schema.BuiltinOptions, f"{options}Options")
            operator.builtinOptions = getattr(schema, f"{options}OptionsT")(**values)
        self.graph.operators.append(operator)
        return outputs[0] if outputs else -1

    def write(self, folder: Path, outputs: Sequence[int], **tolerances) -> None:
        self.graph.outputs = [*outputs]
        # LiteRT works out the shapes, and the file then declares them, as a converter's does.
        for index, array in zip(outputs, run(self.bytes(), self.inputs), strict=True):
            self.graph.tensors[index].shape = [*array.shape]
        data = [(self.inputs, run(self.bytes(), self.inputs))]
        write_case(folder, "model.tflite", self.bytes(), data, **({"range_tolerance": 1e-4} | tolerances))

    def bytes(self) -> bytes:
        builder = flatbuffers.Builder()
        builder.Finish(self.model.Pack(builder), b"TFL3")
        return bytes(builder.Output())
