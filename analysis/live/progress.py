"""The trials up to a moment, for the mouse and the models."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from analysis import measures
from analysis.live.history import History
from analysis.models import theory
from protocols.events import Outcome

RECENT_TRIALS = 120


class Extent(NamedTuple):
    """How much of a history there is at a moment."""

    trials: int
    finished_trials: int  # whose ITI is over too, so that their steps can be counted
    voids: int


@dataclass(frozen=True)
class Progress:
    outcomes: NDArray[np.int64]  # of every trial; a voided one is aborted
    recent: NDArray[np.void]
    recent_best_waits: NDArray[np.int64]
    recent_waits: dict[str, NDArray[np.float64]]  # of the mouse and the free models
    recent_thetas: dict[str, NDArray[np.float64]]  # each yoked model's estimate as the trial was scored
    thetas: NDArray[np.float64]
    best_waits: NDArray[np.int64]
    best_rates: NDArray[np.float64]
    by_theta: dict[str, list[measures.ThetaSummary]]  # of finished trials that were not aided
    counts: NDArray[np.int64]  # (θ, Outcome)


def extent_at(history: History, time_s: float) -> Extent:
    trials, steps = history.trials.rows, history.steps.rows
    scored = finished = int(np.searchsorted(trials["end_s"], time_s, "right"))
    if scored and not (history.ended and time_s >= history.end_s):
        heard = steps[np.searchsorted(steps["onset_s"], time_s, "right") - 1]
        finished -= int(heard["trial"] == trials["trial"][scored - 1])
    return Extent(scored, finished, sum(void.time_s <= time_s for void in history.voids))


def progress_of(
    history: History, traces: Mapping[str, NDArray[np.void]], played: Mapping[str, NDArray[np.void]], extent: Extent
) -> Progress:
    trials = history.trials.rows[: extent.trials]
    voided = np.isin(trials["trial"], [void.trial or 0 for void in history.voids[: extent.voids]])
    mouse = np.zeros(len(trials), measures.SCORED)
    mouse["theta"], mouse["wait_steps"] = trials["theta"], trials["wait_steps"]
    mouse["outcome"] = np.where(voided, Outcome.ABORTED, trials["outcome"])
    if len(trials):
        after = np.searchsorted(history.steps.rows["trial"], trials["trial"][-1], "right")
        mouse["steps"] = np.diff(trials["first_step"], append=after)
    players = {"mouse": mouse} | {name: rows[: len(trials)] for name, rows in played.items()}
    scored = mouse["outcome"] != Outcome.ABORTED
    counted = scored & ~trials["aided"] & (np.arange(len(trials)) < extent.finished_trials)

    protocol = history.protocol_at(trials["trial"][-1] if len(trials) else 0)
    thetas = np.union1d(protocol.blocks.thetas, trials["theta"])
    counts = np.zeros((len(thetas), len(Outcome)), np.int64)
    np.add.at(counts, (np.searchsorted(thetas, trials["theta"]), mouse["outcome"]), 1)

    shown = np.arange(max(len(trials) - RECENT_TRIALS, 0), len(trials))
    recent = trials[shown]
    best_waits = np.zeros(len(recent), np.int64)
    for first_trial, in_force in history.protocols:
        later = recent["trial"] >= first_trial
        best_waits[later] = theory.best_wait_steps(in_force, recent["theta"][later])
    return Progress(
        outcomes=mouse["outcome"],
        recent=recent,
        recent_best_waits=best_waits,
        recent_waits={
            name: np.where(scored[shown], _taken(rows["wait_steps"], shown), np.nan) for name, rows in players.items()
        },
        recent_thetas={name: _taken(trace["theta"], recent["last_step"]) for name, trace in traces.items()},
        thetas=thetas,
        best_waits=theory.best_wait_steps(protocol, thetas),
        best_rates=theory.curves(protocol, thetas).reward_rate.max(axis=-1),
        by_theta={name: measures.by_theta(rows[counted[: len(rows)]]) for name, rows in players.items()},
        counts=counts,
    )


def _taken(values: NDArray[np.float64], indexes: NDArray[np.int64]) -> NDArray[np.float64]:
    """NaN where a model has not got that far."""
    taken, reached = np.full(len(indexes), np.nan), indexes < len(values)
    taken[reached] = values[indexes[reached]]
    return taken
