"""Agents that count go cues: a fixed wait, and the oracle that waits τ* for the true θ."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from analysis.models import theory
from analysis.models.agent import KERNELS, P_LICK, THETA, CompiledAgent, Heard, Readouts
from protocols.events import GO
from protocols.kernels import kernel
from protocols.spec import Protocol

_THETA_STEPS = 1000


class Counter(NamedTuple):
    run: NDArray[np.int64]
    wait_by_theta: NDArray[np.int64]  # at even steps from θ = 0 to 1


@kernel
def _count(state: Counter, heard: Heard, out: Readouts) -> None:
    state.run[0] = state.run[0] + 1 if heard.cue == GO else 0
    index = 0 if np.isnan(heard.theta) else round(heard.theta * (len(state.wait_by_theta) - 1))
    out[P_LICK] = state.run[0] >= state.wait_by_theta[index]
    out[THETA] = heard.theta


KERNELS[Counter] = _count


class FixedWait(CompiledAgent):
    """Licks after `wait_steps` go cues in a row; by default, the best single wait for the protocol."""

    def __init__(self, protocol: Protocol, wait_steps: int | None = None) -> None:
        super().__init__(protocol)
        wait = theory.best_fixed_wait_steps(protocol) if wait_steps is None else wait_steps
        self.state = Counter(np.zeros(1, np.int64), np.array([wait], np.int64))


class Oracle(CompiledAgent):
    sees_theta = True

    def __init__(self, protocol: Protocol) -> None:
        self.follow(protocol)

    def follow(self, protocol: Protocol) -> None:
        super().follow(protocol)
        waits = theory.best_wait_steps(protocol, np.linspace(0, 1, _THETA_STEPS + 1))
        self.state = Counter(np.zeros(1, np.int64), waits)
