"""The recurrent actor-critic as an agent. It runs without torch."""

import math
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from analysis.models import cells
from analysis.models.agent import KERNELS, P_LICK, P_SAFE, THETA, VALUE, CompiledAgent, Heard, Readouts
from analysis.models.cells import Floats
from analysis.models.weights import FEATURES
from protocols.kernels import kernel
from protocols.spec import Protocol


class Brain(NamedTuple):
    actor: Floats
    critic: Floats
    actor_activity: Floats
    critic_activity: Floats
    lick: Floats  # this and those below are read-outs
    value: Floats
    safe: Floats
    theta: Floats


def cell_matrix(arrays: Mapping[str, Floats], part: str) -> Floats:
    """The actor's or the critic's weights, laid out as `cells` takes them."""
    bias = arrays[f"{part}.cell.bias_ih"] + arrays[f"{part}.cell.bias_hh"]
    return np.ascontiguousarray(
        np.vstack([arrays[f"{part}.cell.weight_hh"].T, arrays[f"{part}.cell.weight_ih"].T, bias])
    )


def head_readout(arrays: Mapping[str, Floats], part: str) -> Floats:
    """The critic's value, or the actor's log odds of a lick, as a read-out."""
    head = np.column_stack([arrays[f"{part}.head.weight"], arrays[f"{part}.head.bias"]])
    return np.concatenate([np.zeros(cells.SHORT, np.float32), head[1] - head[0] if part == "actor" else head[0]])


@kernel
def logistic(log_odds: float) -> float:
    return 1 / (1 + math.exp(-log_odds))


@kernel
def _step(state: Brain, heard: Heard, out: Readouts) -> None:
    actor, critic = state.actor_activity, state.critic_activity
    cells.feed(actor, heard)
    cells.forward(state.actor, actor)
    cells.feed(critic, heard)
    cells.forward(state.critic, critic)
    out[P_LICK] = logistic(cells.read(state.lick, actor))
    out[P_SAFE] = logistic(cells.read(state.safe, actor))
    theta = cells.read(state.theta, actor)
    out[THETA] = theta if math.isnan(theta) else min(max(theta, 0.0), 1.0)
    out[VALUE] = cells.read(state.value, critic)


KERNELS[Brain] = _step


class Network(CompiledAgent):
    """An LSTM or a vanilla RNN, from `Weights.arrays`. P(safe) and θ are decoded from the actor's activity."""

    def __init__(self, protocol: Protocol, arrays: Mapping[str, Floats]) -> None:
        super().__init__(protocol)
        undecoded = np.full(FEATURES + 1, np.nan, np.float32)
        self.state = Brain(
            cell_matrix(arrays, "actor"),
            cell_matrix(arrays, "critic"),
            np.zeros(cells.WIDTH, np.float32),
            np.zeros(cells.WIDTH, np.float32),
            head_readout(arrays, "actor"),
            head_readout(arrays, "critic"),
            arrays.get("decode_safe", undecoded),
            arrays.get("decode_theta", undecoded),
        )

    def activity(self, steps: NDArray[np.void], at: NDArray[np.bool_] | None = None) -> Floats:
        """Hears all the steps, yoked, and returns the actor's gates and memory streams where `at` is true, or at each.

        A row of FEATURES takes 1 kB, and getting that memory can cost more than the step: ask only for those needed.
        """
        wanted = np.broadcast_to(True if at is None else at, len(steps)).astype(bool)
        rows = np.empty((wanted.sum(), FEATURES), np.float32)
        _listen(self.state.actor, self.state.actor_activity, steps, wanted, rows)
        return rows


@kernel
def _listen(
    weights: Floats, activity: Floats, steps: NDArray[np.void], wanted: NDArray[np.bool_], rows: Floats
) -> None:
    filled = 0
    for index in range(len(steps)):
        row = steps[index]
        cells.feed(activity, Heard(row["cue"], row["follows"], row["kept"] == 0, np.nan))
        cells.forward(weights, activity)
        if wanted[index]:
            for feature in range(FEATURES):
                rows[filled, feature] = activity[feature]
            filled += 1
