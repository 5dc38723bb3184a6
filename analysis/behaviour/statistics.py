"""The measures of one player's trials, and the tests across mice. Slopes are in steps of wait per unit of θ."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from analysis import measures
from protocols.events import Outcome

SETTLED_TRIALS = (5, 20)  # from a switch
TRIALS_BEFORE_SWITCH, TRIALS_AFTER_SWITCH = 5, 10


class Test(NamedTuple):
    mice: int
    median_difference: float
    p_value: float


def theta_summaries(trials: pd.DataFrame) -> list[measures.ThetaSummary]:
    columns = {name: trials[name].to_numpy(float) for name in ("theta", "wait_steps", "steps")}
    return measures.by_theta(columns | {"outcome": (trials["outcome"] == "rewarded").to_numpy() * Outcome.REWARDED})


def share_of_optimum(trials: pd.DataFrame, rate_column: str = "") -> float:
    """The reward rate, or the reference rate in `rate_column`, over the oracle's. Each is a plain mean over θ."""
    timed = trials if rate_column else trials[trials["steps"].notna()]
    if timed.empty:
        return math.nan
    _, at, counts = np.unique(timed["theta"].to_numpy(), return_inverse=True, return_counts=True)

    def over_thetas(column: str) -> float:
        return float(np.mean(np.bincount(at, timed[column].to_numpy()) / counts))

    rate = over_thetas(rate_column) if rate_column else measures.reward_rate(theta_summaries(timed))
    return rate / over_thetas("optimal_rate")


def slopes(trials: pd.DataFrame, thetas: Sequence[str]) -> NDArray[np.float64]:
    """The wait's joint regression on these columns; NaN where they do not vary independently."""
    values = trials[[*thetas, "wait_steps"]].to_numpy(float)
    values = values[~np.isnan(values).any(axis=1)]
    if len(values) <= len(thetas) + 1:
        return np.full(len(thetas), np.nan)
    design = np.column_stack([values[:, :-1], np.ones(len(values))])
    fitted, _, rank, _ = np.linalg.lstsq(design, values[:, -1], rcond=1e-9)
    return np.asarray(fitted[:-1], float) if rank > len(thetas) else np.full(len(thetas), np.nan)


def adaptation(trials: pd.DataFrame) -> float:
    """How far the wait moves between a block's first trial and its settled ones, per unit of the change in θ.

    Both have the same θ, so for any player that has no memory of earlier trials this is 0, however well a null fits.
    """
    pair = ["previous_theta", "theta"]
    first = trials[trials["from_switch"] == 1].groupby(pair)["wait_steps"].agg(["mean", "count"])
    settled = trials[trials["from_switch"].between(*SETTLED_TRIALS)].groupby(pair)["wait_steps"].mean()
    moves = first.assign(move=settled - first["mean"]).dropna().reset_index()
    change = moves["theta"] - moves["previous_theta"]
    return float(np.average(moves["move"] / change, weights=moves["count"] * change**2)) if len(moves) else math.nan


def measures_of(trials: pd.DataFrame) -> dict[str, float]:
    """The numbers that stand for one mouse, or for a null fitted to it."""
    first = trials[trials["from_switch"] == 1]
    joint = ("theta", "previous_theta")
    current, previous = slopes(first, joint)
    early, late = (slopes(first[first["half"] == half], joint)[0] for half in ("early", "late"))
    return {
        "share_of_optimum": share_of_optimum(trials),
        "wait_slope": slopes(trials, ["theta"])[0],
        "adaptation": adaptation(trials),
        "first_trial_current": current,
        "first_trial_previous": previous,
        "first_trial_early": early,
        "first_trial_late": late,
        "first_trial_gain": late - early,
    }


def after_switch(trials: pd.DataFrame) -> pd.DataFrame:
    """For each trial from a switch, the wait's Pearson correlation with each θ, and its joint slopes."""
    near = trials.loc[
        trials["from_switch"] <= TRIALS_AFTER_SWITCH, ["from_switch", "theta", "previous_theta", "wait_steps"]
    ]
    rows = []
    for place, at in near.dropna().groupby("from_switch"):
        correlation = at.corr(min_periods=3).to_numpy()[-1, 1:3]
        rows.append((place, *correlation, *slopes(at, ("theta", "previous_theta"))))
    return pd.DataFrame(rows, columns=["trial", "r_current", "r_previous", "slope_current", "slope_previous"])


def around_switch(trials: pd.DataFrame) -> pd.DataFrame:
    """The mean wait on each trial before (−1 is the last) and after (1 is the first) a rise or a fall of θ."""
    before = trials[trials["to_switch"] >= -TRIALS_BEFORE_SWITCH]
    after = trials[trials["from_switch"] <= TRIALS_AFTER_SWITCH]
    both = pd.DataFrame(
        {
            "rises": np.append(before["next_theta"] > before["theta"], after["theta"] > after["previous_theta"]),
            "trial": np.append(before["to_switch"], after["from_switch"]),
            "wait_steps": np.append(before["wait_steps"], after["wait_steps"]),
        }
    )
    return both.groupby(["rises", "trial"]).mean().reset_index()


def wilcoxon(differences: "pd.Series[float]") -> Test:
    """Two-sided signed-rank test of one difference a mouse. Fewer than six mice cannot reach p < 0.05."""
    known = differences.dropna()
    if len(known) < 2 or not known.any():
        return Test(len(known), float(known.median()), math.nan)
    from scipy import stats

    return Test(len(known), float(known.median()), float(stats.wilcoxon(known).pvalue))
