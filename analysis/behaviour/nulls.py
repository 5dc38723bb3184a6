"""Two mice that ignore θ, fitted to a real one. Either can show waits that rise with θ.

Each is a table of lick hazards, so it assumes no shape. The *timer* is deaf: its hazard depends on the step of
the trial. The *counter* hears the cues: its hazard depends on their pattern, which is the longest go run of the
last three steps, those three cues (a lick trails its decision), and whether the trial has had a run so long before
(a mouse may set its wait once a trial).
"""

from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from analysis.behaviour.trials import open_steps
from analysis.measures import SCORED
from protocols.draws import Stream, uniform
from protocols.events import GO, Outcome
from protocols.kernels import Record, kernel
from protocols.rules import DRAW_CUE, advance, lick, new_task, rules_of, trial_is_over
from protocols.spec import Protocol

_LONGEST_RUN = 31
_STATES = (_LONGEST_RUN + 1) * 16
_BY_STEP, _BY_PATTERN, _BY_RUN = range(3)
_CALIBRATION_ROUNDS, _CALIBRATION_TRIALS = 12, 5000

Counts = NDArray[np.float64]


class Null(NamedTuple):
    by: int
    hazard: NDArray[np.float64]

    def play(self, protocol: Protocol, thetas: NDArray[np.float64], seed: int) -> tuple[NDArray[np.void], Counts]:
        """A row of SCORED for each θ, and the visits to each state."""
        rules, trials, visits = rules_of(protocol), np.zeros(len(thetas), SCORED), np.zeros(_STATES)
        rules["probe_share"] = 0
        _play(new_task(rules, seed), rules, np.array(thetas), self.by, self.hazard, trials, visits)
        return trials, visits


def count_patterns(steps: NDArray[np.void], trials: pd.DataFrame) -> Counts:
    """How often each pattern of cues was heard in `trials`, with a lick and at all: (2, state)."""
    heard = steps[open_steps(steps, trials["trial"].to_numpy())]
    states = _patterns(heard["cue"].copy(), heard["trial"].copy())
    licked = trials["trial"][trials["outcome"] != "miss"].to_numpy()
    lick_states = states[np.searchsorted(heard["trial"], licked, "right") - 1]
    return np.array([np.bincount(each, minlength=_STATES) for each in (lick_states, states)], float)


def fit_timer(trials: pd.DataFrame, protocol: Protocol) -> Null:
    """Without times, as in some imported tables, one constant hazard is tuned until the mean wait matches."""
    watched = trials["open_steps"].to_numpy()
    if np.isnan(watched).any():
        null = Null(_BY_STEP, np.full(_STATES, 0.1))
        for seed in range(_CALIBRATION_ROUNDS):
            waits = null.play(protocol, _some_thetas(trials), seed)[0]["wait_steps"]
            too_slow = (np.nanmean(waits) + 0.5) / (trials["wait_steps"].mean() + 0.5)
            null = Null(_BY_STEP, np.clip(null.hazard * too_slow, 0.005, 1))
        return null
    last = np.minimum(watched.astype(int), _STATES - 1)
    licks = np.bincount(last[trials["outcome"] != "miss"], minlength=_STATES)
    visits = np.bincount(last, minlength=_STATES)[::-1].cumsum()[::-1]
    return Null(_BY_STEP, _hazard(np.array([licks, visits], float)))


def fit_counter(trials: pd.DataFrame, protocol: Protocol, patterns: Counts | None) -> Null:
    """Without `patterns`, as for an imported table, the hazard at each run is tuned until the pooled waits match."""
    if patterns is not None:
        return Null(_BY_PATTERN, _hazard(patterns))
    waits = np.minimum(trials["wait_steps"].dropna().to_numpy(int), _STATES - 1)
    licks = np.bincount(waits, minlength=_STATES) * _CALIBRATION_TRIALS / len(trials)
    null = Null(_BY_RUN, np.zeros(_STATES))
    for seed in range(_CALIBRATION_ROUNDS):
        visits = null.play(protocol, _some_thetas(trials), seed)[1]
        null = Null(_BY_RUN, np.minimum(licks / np.maximum(visits, 1), 1))
    return null


def _some_thetas(trials: pd.DataFrame) -> NDArray[np.float64]:
    return np.sort(trials["theta"].to_numpy(float))[np.linspace(0, len(trials) - 1, _CALIBRATION_TRIALS, dtype=int)]


def _hazard(counts: Counts) -> NDArray[np.float64]:
    licks, visits = counts
    return np.asarray(np.where(visits > 0, licks / np.maximum(visits, 1), licks.sum() / visits.sum()), float)


@kernel
def _pattern(runs: NDArray[np.int64], cue: int) -> int:
    """`runs` holds the run now, one and two steps ago, and the longest before those. A trial starts it at 0."""
    runs[3] = max(runs[3], runs[2])
    runs[2], runs[1] = runs[1], runs[0]
    runs[0] = runs[0] + 1 if cue == GO else 0
    peak = max(runs[0], runs[1], runs[2])
    return int(min(peak, _LONGEST_RUN) * 16 + 8 * (peak > runs[3]) + 4 * (runs[2] > 0) + 2 * (runs[1] > 0) + cue)


@kernel
def _patterns(cues: NDArray[np.int64], trials: NDArray[np.int64]) -> NDArray[np.int64]:
    states, runs = np.empty_like(cues), np.zeros(4, np.int64)
    for index in range(len(cues)):
        if trials[index] != trials[index - 1]:
            runs[0] = runs[1] = runs[2] = runs[3] = 0
        states[index] = _pattern(runs, cues[index])
    return states


@kernel
def _play(
    task: Record,
    rules: Record,
    thetas: NDArray[np.float64],
    by: int,
    hazard: NDArray[np.float64],
    trials: NDArray[np.void],
    visits: Counts,
) -> None:
    runs = np.zeros(4, np.int64)
    while not trial_is_over(task):
        advance(task, rules, DRAW_CUE)
    for index in range(len(trials)):
        row = trials[index]
        task.set_theta, row["wait_steps"] = thetas[index], np.nan
        runs[0] = runs[1] = runs[2] = runs[3] = 0
        while row["steps"] == 0 or not trial_is_over(task):
            advance(task, rules, DRAW_CUE)
            row["steps"] += 1
            if task.outcome != Outcome.OPEN:
                continue
            state = _pattern(runs, task.cue)
            if by != _BY_PATTERN:
                state = min(row["steps"] if by == _BY_STEP else task.run, _STATES - 1)
            visits[state] += 1
            if uniform(task.seed, Stream.ACTION, task.step) < hazard[state]:
                row["wait_steps"] = task.run
                lick(task, rules)
        row["theta"], row["outcome"] = task.theta, task.outcome
