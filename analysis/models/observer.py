"""The diffusion model on the mouse task: an observer that adapts only between trials. The mapping is ours.

There are two responses, lick and wait. Each go cue of the current run adds 1 to the lick accumulator, and a nogo
empties it. Safe gives a go cue every step and the background θ of one, so the drift that marks safe is 1 − θ:
a low θ is easy. The observer measures that drift as the share of nogo cues before its last run, and takes it
into its prior only when a lick ends the trial.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from analysis.models.agent import KERNELS, P_LICK, P_SAFE, THETA, THRESHOLD, CompiledAgent, Heard, Readouts
from analysis.models.diffusion import Prior, carry_prior, log_evidence
from protocols.events import GO, Follows
from protocols.kernels import kernel
from protocols.spec import Protocol

_MEAN, _VARIANCE, _RUN, _NOGOS, _STEPS = range(5)
_FIRST_PRIOR = Prior(0.5, 0.05)


class Accumulator(NamedTuple):
    memory: NDArray[np.float64]
    sigma: float
    threshold: float
    drift_variance: float
    window: int


@kernel
def _step(state: Accumulator, heard: Heard, out: Readouts) -> None:
    memory = state.memory
    prior = Prior(memory[_MEAN], memory[_VARIANCE])
    if heard.follows != Follows.NOTHING:
        if heard.follows != Follows.GAP:
            prior = carry_prior(prior, memory[_NOGOS], memory[_STEPS], state.sigma, state.drift_variance)
        memory[_MEAN], memory[_VARIANCE] = prior.mean, prior.variance
        memory[_RUN] = memory[_NOGOS] = memory[_STEPS] = 0.0
    if heard.trusted and heard.cue == GO:
        memory[_RUN] += 1
    elif heard.trusted:
        # A run as long as the window was a missed safe phase, not background.
        memory[_STEPS] += 1 + (memory[_RUN] if memory[_RUN] < state.window else 0.0)
        memory[_NOGOS] += 1
        memory[_RUN] = 0.0
    out[P_SAFE] = 1 / (1 + math.exp(-log_evidence(memory[_RUN], memory[_RUN], prior, state.sigma)))
    out[THETA], out[THRESHOLD], out[P_LICK] = 1 - prior.mean, state.threshold, out[P_SAFE] >= state.threshold


KERNELS[Accumulator] = _step


class DiffusionObserver(CompiledAgent):
    """Licks when Eq. 3 passes `threshold`. The larger `drift_variance` (q), the more the last trial counts."""

    def __init__(
        self, protocol: Protocol, threshold: float = 0.95, drift_variance: float = 0.003, sigma: float = 1.0
    ) -> None:
        super().__init__(protocol)
        memory = np.array([*_FIRST_PRIOR, 0, 0, 0], float)
        settings = float(sigma), float(threshold), float(drift_variance)
        self.state = Accumulator(memory, *settings, protocol.trial.window_steps)

    def follow(self, protocol: Protocol) -> None:
        super().follow(protocol)
        self.state = self.state._replace(window=protocol.trial.window_steps)
