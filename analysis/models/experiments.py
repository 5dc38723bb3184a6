"""The paper's experiments on agents (A.3.2): θ trajectories, switches, planted probes and vector fields."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from analysis.models.agent import Agent
from analysis.models.bayes import safe_surprise
from analysis.models.play import FreePlayer, YokedPlayer
from protocols.events import Follows, Outcome, Phase
from protocols.spec import Protocol, load_protocol

_TRIAL_STEPS = 28  # about the mean on paper-test


class Averages(NamedTuple):
    """For each trial of a trajectory, the mean over its repeats."""

    theta: NDArray[np.float64]
    wait_steps: NDArray[np.float64]
    p_reward: NDArray[np.float64]
    inferred_theta: NDArray[np.float64]  # at the trial's last step


class Field(NamedTuple):
    """For each bin of (state, θ): its mean position, and the mean move that a cue causes from there."""

    state: NDArray[np.float64]
    theta: NDArray[np.float64]
    state_change: NDArray[np.float64]
    theta_change: NDArray[np.float64]
    steps: NDArray[np.int64]


def paper_protocol(thetas: int, probe_share: float = 0.0) -> Protocol:
    """paper-test with that many equidistant values of θ from 0.1 to 0.9."""
    values = np.linspace(0.1, 0.9, thetas).round(6).tolist()
    return load_protocol("paper-test").changed(blocks={"thetas": values}, probes={"share": probe_share})


def theta_trajectory(seed: int, values: int = 50, mean_steps: float = 200) -> NDArray[np.float64]:
    """θ by trial: each value once, for an exponential time. That is rounded to trials, at whose start θ changes."""
    random = np.random.default_rng(seed)
    trials = np.maximum(1, random.exponential(mean_steps / _TRIAL_STEPS, values).round().astype(int))
    return np.repeat(random.permutation(np.linspace(0.1, 0.9, values)), trials)


def repeat_trajectory(new_agent: Callable[[], Agent], thetas: ArrayLike, repeats: int, seed: int) -> Averages:
    """An agent plays one trial at each θ, over and over, with fresh cues each time."""
    thetas = np.array(thetas, float)
    player, twin = FreePlayer(new_agent(), seed), YokedPlayer(new_agent())
    found = np.empty((3, repeats, len(thetas)))
    for repeat in range(repeats):
        trials, steps = player.record(thetas)
        last_steps = np.cumsum(trials["steps"]) - trials["steps"].sum() - 1
        found[:, repeat] = (
            trials["wait_steps"],
            trials["outcome"] == Outcome.REWARDED,
            twin.hear(steps)["theta"][last_steps],
        )
    return Averages(thetas, *np.ma.masked_invalid(found).mean(axis=1).filled(np.nan))


def before_action(steps: NDArray[np.void]) -> NDArray[np.bool_]:
    """The steps of a trial up to its lick. The paper leaves out the others, which belong to the ITI."""
    return np.isin(steps["phase"], (Phase.UNSAFE, Phase.SAFE))


def probe_responses(
    steps: NDArray[np.void], traces: NDArray[np.void], cues: int = 6
) -> tuple[NDArray[np.float64], NDArray[np.void]]:
    """θ and the traces (probe, cue) of each probe trial that was heard to its last planted cue without a lick."""
    ends = np.flatnonzero((steps["probe"] == 1) & (steps["phase"] == Phase.UNSAFE) & (steps["age"] == cues))
    return steps["theta"][ends], traces[ends[:, None] + np.arange(1 - cues, 1)]


def vector_field(
    steps: NDArray[np.void], traces: NDArray[np.void], cue: int, state_edges: ArrayLike, theta_edges: ArrayLike
) -> Field:
    """The effect of one cue on (−log(1 − P(safe)), θ), before the action. Empty bins are NaN."""
    state, theta = safe_surprise(traces["p_safe"]), traces["theta"]
    now = np.flatnonzero(before_action(steps) & (steps["cue"] == cue) & (steps["follows"] == Follows.NOTHING))
    start = state[now - 1], theta[now - 1]
    bins = [np.asarray(state_edges, float), np.asarray(theta_edges, float)]
    counts = np.histogram2d(*start, bins)[0]
    totals = [
        np.histogram2d(*start, bins, weights=each)[0] for each in (*start, state[now] - start[0], theta[now] - start[1])
    ]
    at_state, at_theta, state_change, theta_change = np.array(totals) / np.where(counts > 0, counts, np.nan)
    return Field(at_state, at_theta, state_change, theta_change, counts.astype(np.int64))
