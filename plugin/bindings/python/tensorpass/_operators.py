"""Custom operators."""

import ctypes
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from tensorpass import _native as native
from tensorpass._arrays import dtype_of, type_of
from tensorpass._conversion import array_of
from tensorpass._native import AttributeKind

AttributeValue = int | float | list[int] | list[float]
Operand = tuple[np.dtype[Any], tuple[int, ...]]
ShapeFunction = Callable[[list[Operand | None], dict[str, AttributeValue]], Sequence[tuple[DTypeLike, Sequence[int]]]]


def _describe_attribute(name: str, given: AttributeValue | type[int] | type[float]) -> native.tp_attribute_desc:
    if isinstance(given, list):
        if given not in ([0], [0.0]):
            raise ValueError(f"the attribute {name!r} is a list, which has no default; declare it as [0] or [0.0]")
        kind = AttributeKind.INTS if isinstance(given[0], int) else AttributeKind.FLOATS
        return native.tp_attribute_desc(name=name, kind=kind)
    kind = AttributeKind.INT if given is int or isinstance(given, int) else AttributeKind.FLOAT
    is_required = isinstance(given, type)
    return native.tp_attribute_desc(
        name=name, kind=kind, required=is_required, default_value=0 if is_required else given
    )


def _value_of(kind: int, attribute: native.tp_attribute) -> AttributeValue:
    values: list[float] = attribute.values[: attribute.count]
    if kind == AttributeKind.INTS:
        return [int(value) for value in values]
    if kind == AttributeKind.FLOATS:
        return values
    return int(values[0]) if kind == AttributeKind.INT else values[0]


def _answer(query: native.tp_shape_query, kinds: dict[str, int], shape: ShapeFunction) -> None:
    inputs: list[Operand | None] = []
    for each in query.inputs[: query.input_count]:
        dtype = dtype_of(each.type)
        inputs.append(None if dtype is None else (dtype, tuple(each.dims[: each.rank])))
    outputs = shape(
        inputs, {name: _value_of(kind, query.attributes[i]) for i, (name, kind) in enumerate(kinds.items())}
    )
    if len(outputs) != query.output_count:
        raise ValueError(f"the shape function gave {len(outputs)} outputs, but the node has {query.output_count}")
    for i, (element, dims) in enumerate(outputs):
        query.outputs[i] = native.tp_shape(type=type_of(f"output {i}", element), rank=len(dims), dims=dims)


def describe_operator(
    domain: str,
    name: str,
    glsl: str,
    attributes: Mapping[str, AttributeValue | type[int] | type[float]],
    shape: ShapeFunction | None,
) -> native.tp_operator_desc:
    """The result holds the callback, so it must live as long as the context."""
    declared = [_describe_attribute(*each) for each in attributes.items()]
    kinds = {key: each.kind for key, each in zip(attributes, declared, strict=True)}
    # A reason must outlive the call that gives it.
    reasons: dict[str, ctypes.Array[ctypes.c_char]] = {}

    def answer(_user: int | None, query: Any) -> int | None:
        assert shape is not None
        try:
            _answer(query.contents, kinds, shape)
        except BaseException as failure:
            reason = f"{type(failure).__name__}: {failure}"
            text = ctypes.create_string_buffer(reason.encode(errors="replace"))
            return ctypes.addressof(reasons.setdefault(reason, text))
        return None

    return native.tp_operator_desc(
        domain=domain or None,
        type=name,
        glsl=glsl,
        attribute_count=len(declared),
        attributes=array_of("attributes", native.tp_attribute_desc, declared),
        shape=None if shape is None else native.tp_operator_desc_shape(answer),
    )
