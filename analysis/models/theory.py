"""The closed form for the policy "lick after τ go cues in a row" at a known θ."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from protocols.spec import Protocol


class Curves(NamedTuple):
    """Each array has θ's shape and a last axis of τ = 1, 2, … up to the response window."""

    wait_steps: NDArray[np.int64]
    p_reward: NDArray[np.float64]
    steps_to_lick: NDArray[np.float64]
    reward_rate: NDArray[np.float64]


def curves(protocol: Protocol, theta: ArrayLike) -> Curves:
    """Assumes that a trial's first cue may already be safe. The rate counts the time between trials."""
    hazard = protocol.trial.hazard_per_step
    noise = np.asarray(theta, float)[..., None]
    go, nogo = noise * (1 - hazard), (1 - noise) * (1 - hazard)
    wait = np.arange(1, protocol.trial.window_steps + 1)
    unsafe_run = go ** (wait - 1)
    run_sum = np.cumsum(unsafe_run, axis=-1)
    no_restart = 1 - nogo * run_sum
    p_reward = 1 - go**wait / no_restart
    steps = (wait * (go**wait + hazard * run_sum) + nogo * np.cumsum(unsafe_run * wait, axis=-1)) / no_restart
    between = protocol.mean_iti_steps + (1 - p_reward) * protocol.timeout_steps + p_reward * protocol.drinking_steps
    return Curves(wait, p_reward, steps, p_reward / (steps + between))


def best_wait_steps(protocol: Protocol, theta: ArrayLike) -> NDArray[np.int64]:
    """τ* at each θ."""
    best: NDArray[np.int64] = curves(protocol, theta).reward_rate.argmax(axis=-1) + 1
    return best


def best_fixed_wait_steps(protocol: Protocol) -> int:
    """The one wait that does best over all of the protocol's θ values."""
    return int(curves(protocol, protocol.blocks.thetas).reward_rate.mean(axis=0).argmax()) + 1
