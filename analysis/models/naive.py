"""The naive Bayesian agent (A.1.2): one belief about the phase and one about θ, which never inform each other."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from analysis.models.agent import KERNELS, P_SAFE, CompiledAgent, Heard, Readouts
from analysis.models.bayes import (
    NOGO_IN_SAFE,
    THETA_GRID,
    THETA_JUMP,
    Filter,
    JointBayes,
    decide,
    filter_step,
    policy_table,
)
from protocols.events import GO
from protocols.kernels import kernel
from protocols.spec import Protocol


class Marginals(NamedTuple):
    phase: Filter  # over one θ, the prior's mean
    theta: NDArray[np.float64]  # (1, θ)
    grid: NDArray[np.float64]
    policy: NDArray[np.float64]
    theta_jump: float


@kernel
def _step(state: Marginals, heard: Heard, out: Readouts) -> None:
    belief, grid = state.theta, state.grid
    total = 0.0
    for column in range(len(grid)):
        belief[0, column] += state.theta_jump * (1 / len(grid) - belief[0, column])
        if heard.trusted:
            belief[0, column] *= grid[column] if heard.cue == GO else 1 - grid[column]
        total += belief[0, column]
    for column in range(len(grid)):
        belief[0, column] /= total
    out[P_SAFE] = filter_step(state.phase, heard)
    decide(belief, 0, grid, state.policy, out)


KERNELS[Marginals] = _step


class NaiveBayes(CompiledAgent):
    """Has JointBayes's settings and policy. It counts safe's go cues as noise, and noise as evidence of safe."""

    def __init__(
        self,
        protocol: Protocol,
        theta_jump: float = THETA_JUMP,
        nogo_in_safe: float = NOGO_IN_SAFE,
        grid: ArrayLike = THETA_GRID,
        halfway: bool = True,
    ) -> None:
        self._grid, self._halfway, self._theta_jump = np.array(grid, float), halfway, float(theta_jump)
        self._phase = JointBayes(protocol, 0.0, nogo_in_safe, [self._grid.mean()])
        self._theta = np.full((1, len(self._grid)), 1 / len(self._grid))
        self.follow(protocol)

    def follow(self, protocol: Protocol) -> None:
        super().follow(protocol)
        self._phase.follow(protocol)
        policy = policy_table(protocol, self._grid, self._halfway)
        self.state = Marginals(self._phase.state, self._theta, self._grid, policy, self._theta_jump)
