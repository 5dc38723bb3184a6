"""The actor plays the task, and leaves the tape that backpropagation needs."""

import numpy as np
from numpy.typing import NDArray

from analysis.models import cells
from analysis.models.agent import Heard
from analysis.models.cells import Floats
from analysis.models.network import logistic
from analysis.models.weights import FEATURES
from protocols.draws import Stream, uniform
from protocols.events import Follows, Outcome
from protocols.kernels import Record, kernel
from protocols.rules import DRAW_CUE, advance, interrupt, lick, trial_is_over

# Rows of the log. IDLE is a step between trials; CHOSE is one on which the actor's choice was carried out.
# LED_TO is the next step's `Follows`.
LICKED, LED_TO, IDLE, CHOSE, LOG_ROWS = range(5)
_PAUSE_SHARE, _EARLY_SHARE = 0.1, 0.4
_EARLY_STEPS = 15


@kernel
def play(
    weights: Floats,
    lick_readout: Floats,
    activities: Floats,
    tasks: NDArray[np.void],
    rules: Record,
    trials: int,
    mouse_share: float,
    tape: Floats,
    log: Floats,
) -> int:
    """Fills `tape` (environment, step + 1, activity) and `log` (row, environment, step). Returns the steps.

    Stops early after `trials` trials, unless that is 0.
    """
    steps = 0
    for index in range(len(tasks)):
        task, activity, own_tape = tasks[index], activities[index], tape[index]
        last_trial, steps = task["trial"] + trials, 0
        while steps < log.shape[2] and not (trials and task["trial"] == last_trial and trial_is_over(task)):
            advance(task, rules, DRAW_CUE)
            # On a rig the step after a lick often keeps a cue that was already committed.
            kept = mouse_share > 0 and task["follows"] != Follows.NOTHING and task["step"] % 2 == 0
            cells.feed(activity, Heard(task["cue"], task["follows"], not kept, np.nan))
            cells.store(activity, own_tape, steps)
            cells.forward(weights, activity)
            licks = uniform(task["seed"], Stream.ACTION, task["step"]) < logistic(cells.read(lick_readout, activity))
            idle = task["outcome"] != Outcome.OPEN
            chose = not idle and not _mouse_takes_over(task, rules, mouse_share)
            if licks and chose:
                lick(task, rules)
            log[LICKED, index, steps], log[LED_TO, index, steps] = licks, task["pending"]
            log[IDLE, index, steps], log[CHOSE, index, steps] = idle, chose
            steps += 1
        cells.store(activity, own_tape, steps)
    return steps


@kernel
def _mouse_takes_over(task: Record, rules: Record, share: float) -> bool:
    """On some trials, does what a yoked network must live with: a pause, an early lick, a late one or a miss."""
    # Negative indices keep these draws apart from the actor's, which are indexed by step.
    kind = uniform(task["seed"], Stream.ACTION, -2 * task["trial"]) / share
    if not kind < 1:
        return False
    when = uniform(task["seed"], Stream.ACTION, -2 * task["trial"] - 1)
    if kind >= _PAUSE_SHARE + _EARLY_SHARE:
        return bool(task["run"] < 1.5 * when**2 * rules["window"])
    if task["age"] < when**2 * _EARLY_STEPS:
        return False
    if kind < _PAUSE_SHARE:
        interrupt(task, rules)
    else:
        lick(task, rules)
    return True


@kernel
def listen(weights: Floats, activities: Floats, heard: Floats, tape: Floats, steps: int) -> None:
    """Runs another cell over the inputs on the tape `heard`."""
    for index in range(len(activities)):
        activity, own_tape = activities[index], tape[index]
        for step in range(steps):
            for column in range(FEATURES, cells.SHORT + cells.FED):
                activity[column] = heard[index, step, column]
            cells.store(activity, own_tape, step)
            cells.forward(weights, activity)
        cells.store(activity, own_tape, steps)


@kernel
def returns(led_to: Floats, payoff: Floats, discount: Floats, values: Floats) -> Floats:
    """Discounted returns, each (environment, step). The last is set to the last value (A.2)."""
    found = values.copy()
    for index in range(len(found)):
        for step in range(found.shape[1] - 2, -1, -1):
            follows = int(led_to[index, step])
            found[index, step] = payoff[follows] + discount[follows] * found[index, step + 1]
    return found
