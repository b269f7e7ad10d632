"""What the training scripts share: the optimiser loop and the ONNX writer."""

import time
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

import jax
import numpy as np
import onnx
import optax
from onnx import helper, numpy_helper

Weights = Mapping[str, Any]
Signature = tuple[str, Sequence[int | str]]


def train(
    weights: Weights, loss: Callable[[Weights, Any], Any], next_batch: Callable[[], Any], steps: int, rate: float
) -> Weights:
    """Minimises loss(weights, batch) with Adam, at a rate that warms up to `rate` and then decays to nothing."""
    schedule = optax.warmup_cosine_decay_schedule(0.0, rate, steps // 50 + 1, steps + 1)
    optimiser = optax.chain(optax.clip_by_global_norm(1.0), optax.adam(schedule, b2=0.99))

    def update(weights: Weights, state: Any, batch: Any) -> tuple[Weights, Any, Any]:
        value, gradient = jax.value_and_grad(loss)(weights, batch)
        change, state = optimiser.update(gradient, state)
        return optax.apply_updates(weights, change), state, value

    step = jax.jit(update)
    state = optimiser.init(weights)
    losses: list[float] = []
    for done in range(1, steps + 1):
        weights, state, value = step(weights, state, next_batch())
        losses.append(float(value))
        if done % max(steps // 20, 1) == 0:
            print(f"step {done}/{steps}  loss {np.mean(losses):.5f}  {time.process_time():.0f} s of CPU", flush=True)
            losses.clear()
    return weights


def save_onnx(
    path: Path, summary: str, nodes: Sequence[onnx.NodeProto], weights: Weights, source: Signature, result: Signature
) -> None:
    """Writes a float32 model of one input and one output, each given as (name, shape)."""
    graph = helper.make_graph(
        nodes,
        path.stem,
        [helper.make_tensor_value_info(source[0], onnx.TensorProto.FLOAT, source[1])],
        [helper.make_tensor_value_info(result[0], onnx.TensorProto.FLOAT, result[1])],
        [numpy_helper.from_array(np.asarray(values, np.float32), name) for name, values in weights.items()],
    )
    model = helper.make_model(
        graph, ir_version=7, opset_imports=[helper.make_opsetid("", 13)], producer_name="tensorpass", doc_string=summary
    )
    onnx.checker.check_model(model, full_check=True)
    onnx.save(model, path)
    print(f"wrote {path}")
