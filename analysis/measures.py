"""Behavioural measures, shared by simulations, live plots and reports."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from protocols.events import Outcome

# One row a scored trial. `wait_steps` is NaN for a miss; `steps` includes the time-out and the ITI.
SCORED = np.dtype([("theta", "f8"), ("outcome", "i8"), ("wait_steps", "f8"), ("steps", "i8"), ("block", "i8")])


class ThetaSummary(NamedTuple):
    theta: float
    trials: int
    reward_rate: float
    mean_wait_steps: float
    p_reward: float


def by_theta(trials: NDArray[np.void] | Mapping[str, NDArray[Any]]) -> list[ThetaSummary]:
    """Rewards per step, mean wait and share of rewarded trials at each θ, from the fields of SCORED."""
    summaries = []
    for theta in np.unique(trials["theta"]):
        at = trials["theta"] == theta
        rewarded = trials["outcome"][at] == Outcome.REWARDED
        waits = trials["wait_steps"][at]
        waits = waits[~np.isnan(waits)]
        rate = rewarded.sum() / trials["steps"][at].sum()
        wait = waits.mean() if len(waits) else np.nan
        summaries.append(ThetaSummary(float(theta), int(at.sum()), float(rate), float(wait), float(rewarded.mean())))
    return summaries


def reward_rate(summaries: list[ThetaSummary]) -> float:
    """The plain mean over θ, so that it does not depend on which blocks happened to be drawn."""
    return float(np.mean([each.reward_rate for each in summaries])) if summaries else np.nan
