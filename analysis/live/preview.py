"""What a protocol would give a player who always waits τ*."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from analysis.models import theory
from protocols.spec import Protocol


class Preview(NamedTuple):
    """The arrays have an entry for each θ of the protocol."""

    curves: theory.Curves
    best_waits: NDArray[np.int64]
    p_reward: NDArray[np.float64]
    trial_s: NDArray[np.float64]  # with its time-out and ITI
    session_trials: float
    session_s: float
    session_water_ul: float
    limit: str  # the one that is reached first


def preview(protocol: Protocol) -> Preview:
    curves = theory.curves(protocol, protocol.blocks.thetas)
    waits = theory.best_wait_steps(protocol, protocol.blocks.thetas)
    at_best = np.arange(len(waits)), waits - 1
    p_reward = curves.p_reward[at_best]
    trial_s = p_reward / curves.reward_rate[at_best] * protocol.step_s
    mean_s, mean_ul = float(trial_s.mean()), float(p_reward.mean()) * protocol.trial.reward_ul
    limits = protocol.limits
    trials, limit = min(
        (limits.trials, "trial"), (limits.time_s / mean_s, "time"), (limits.water_ul / mean_ul, "water")
    )
    return Preview(curves, waits, p_reward, trial_s, trials, trials * mean_s, trials * mean_ul, limit)
