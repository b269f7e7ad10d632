"""Trains crowd_policy.onnx, which steers an agent to its goal round obstacles, by differentiating the simulation.

docs/get-started/samples.md gives the observation and the dynamics that a host must reproduce.
"""

import argparse
from itertools import pairwise
from pathlib import Path
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from onnx import helper

from training import Weights, save_onnx, train

TIME_STEP = 0.05
THRUST = 8.0
DRAG = 2.0
SIGHT = 4.0
OBSTACLES = 6
LAYER_SIZES = (10, 32, 32, 2)


def length(vector: Any) -> Any:
    return jnp.sqrt(jnp.sum(vector**2, axis=-1) + 1e-8)


def within_sight(offset: Any) -> Any:
    return offset * jnp.minimum(1, SIGHT / length(offset))[..., None]


def clearances(position: Any, obstacles: Any) -> Any:
    """The distance to each obstacle's edge, negative inside. An obstacle is (x, y, radius)."""
    return length(obstacles[..., :2] - position[:, None]) - obstacles[..., 2]


def observe(position: Any, velocity: Any, goal: Any, obstacles: Any) -> Any:
    order = jnp.argsort(clearances(position, obstacles), axis=1)[:, :2]
    nearest = jnp.take_along_axis(obstacles, order[..., None], axis=1)
    seen = jnp.concatenate([within_sight(nearest[..., :2] - position[:, None]), nearest[..., 2:]], axis=-1)
    return jnp.concatenate([within_sight(goal - position), velocity, seen.reshape(-1, 6)], axis=-1)


def act(weights: Weights, x: Any) -> Any:
    for layer in range(len(LAYER_SIZES) - 1):
        x = jnp.tanh(x @ weights[f"layer{layer}.weight"] + weights[f"layer{layer}.bias"])
    return x


def simulate(weights: Weights, episodes: Any, steps: int) -> Any:
    """For each step and episode: the distance to the goal, the least clearance, and the action."""
    start, start_velocity, goal, obstacles = episodes

    def step(state: Any, _: None) -> Any:
        position, velocity = state
        action = act(weights, observe(position, velocity, goal, obstacles))
        velocity += (THRUST * action - DRAG * velocity) * TIME_STEP
        position += velocity * TIME_STEP
        return (position, velocity), (length(goal - position), clearances(position, obstacles).min(axis=1), action)

    return jax.lax.scan(step, (start, start_velocity), None, steps)[1]


def loss(weights: Weights, episodes: Any) -> Any:
    distance, clearance, action = simulate(weights, episodes, 80)
    return distance.mean() + 40 * jnp.maximum(0.3 - clearance, 0).mean() + 0.1 * (action**2).mean()


def random_episodes(rng: np.random.Generator, count: int) -> Any:
    """Starts, velocities, goals and obstacles in a field 12 wide, with gaps of at least 0.6 between them all."""
    discs = np.zeros((count, OBSTACLES + 2, 3), np.float32)
    for index in range(OBSTACLES + 2):
        radii = (0.4, 1.5) if index < OBSTACLES else (0, 0)
        reach = 4.5 if index < OBSTACLES else 6
        crowded = np.arange(count)
        while crowded.size:
            new = rng.uniform((-reach, -reach, radii[0]), (reach, reach, radii[1]), (crowded.size, 3))
            discs[crowded, index] = new
            old = discs[crowded, :index]
            gaps = np.linalg.norm(old[..., :2] - new[:, None, :2], axis=-1) - old[..., 2] - new[:, None, 2]
            crowded = crowded[(gaps < 0.6).any(axis=1)]
    return discs[:, -2, :2], rng.normal(0, 0.7, (count, 2)).astype(np.float32), discs[:, -1, :2], discs[:, :OBSTACLES]


def report(title: str, weights: Weights, episodes: Any) -> None:
    distance, clearance, _ = simulate(weights, episodes, 160)
    arrived, collided = (distance.min(axis=0) < 0.3).mean(), (clearance.min(axis=0) < 0).mean()
    print(f"{title}: {arrived:.1%} reach the goal within 8 s, {collided:.1%} touch an obstacle")


def export(weights: Weights, path: Path) -> None:
    nodes = []
    source = "observation"
    for layer in range(len(LAYER_SIZES) - 1):
        name = f"layer{layer}"
        result = "action" if layer == len(LAYER_SIZES) - 2 else f"{name}.active"
        nodes.append(helper.make_node("Gemm", [source, f"{name}.weight", f"{name}.bias"], [name], name))
        nodes.append(helper.make_node("Tanh", [name], [result], f"{name}.tanh"))
        source = result
    save_onnx(
        path,
        "Steers a 2D agent to its goal, round obstacles.",
        nodes,
        weights,
        ("observation", ["agents", LAYER_SIZES[0]]),
        ("action", ["agents", LAYER_SIZES[-1]]),
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--steps", type=int, default=6000)
    parser.add_argument("--output", type=Path, default=Path(__file__).with_name("crowd_policy.onnx"))
    arguments = parser.parse_args()

    rng = np.random.default_rng(0)
    initial: dict[str, Any] = {}
    for layer, shape in enumerate(pairwise(LAYER_SIZES)):
        initial[f"layer{layer}.weight"] = jnp.asarray(rng.normal(0, 0.5 * shape[0] ** -0.5, shape), jnp.float32)
        initial[f"layer{layer}.bias"] = jnp.zeros(shape[1])
    weights = train(initial, loss, lambda: random_episodes(rng, 128), arguments.steps, 8e-3)
    export(weights, arguments.output)

    unseen = random_episodes(np.random.default_rng(1), 4096)
    report("trained", weights, unseen)
    blind = {**weights, "layer0.weight": weights["layer0.weight"].at[4:].set(0)}
    report("with the obstacles hidden from it", blind, unseen)


if __name__ == "__main__":
    main()
