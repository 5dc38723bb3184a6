"""The trial table that every analysis starts from, with the reason why a trial is left out."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from analysis.session import Session
from protocols.events import GO, Phase

# A trial is counted once, under the first reason that applies.
EXCLUSIONS = {
    "aborted": "Aborted or voided",
    "late": "After the session's first trials",
    "aided": "Aided: warm-up or automatic water",
    "stim": "Stimulated",
    "sham": "Sham-stimulated",
    "armed": "Drawn for stimulation, but its trigger never came",
    "probe": "Probe",
    "unblocked": "In a session with one θ, beside sessions with θ blocks",
    "lickless": "In a session with no lick in any trial, beside sessions with licks",
}
# The trials of the learning curves, which show shaping too.
PLAIN = ("", "unblocked")


class Selection(NamedTuple):
    first_trials: int | None = 300  # scored trials of each session; None for all
    include_aided: bool = False
    reaction_s: float = 0.2


def tidy_trials(session: Session, selection: Selection) -> pd.DataFrame:
    """`Session.trials` with the columns of `mark`, and four more.

    `open_steps` counts a trial's steps up to its lick or its window's end. `decided_wait_steps` is the run of go
    cues one reaction time before the lick. `protocol` is the index in `session.rows.protocols`. `armed`
    trials were drawn for stimulation.
    """
    trials, steps = session.trials, session.step_array
    numbers, lick_s = trials["trial"].to_numpy(), trials["lick_s"].to_numpy()
    first = np.searchsorted(steps["trial"], numbers)
    open_trials = steps["trial"][steps["phase"] <= Phase.SAFE]
    decided = np.searchsorted(steps["onset_s"], lick_s - selection.reaction_s, "right") - 1
    run = np.minimum(go_run(steps["cue"])[decided], np.maximum(decided - first + 1, 0))
    index = protocol_index(session, numbers)
    trials = trials.assign(
        wait_steps=trials["wait_steps"].astype(float),
        open_steps=np.searchsorted(open_trials, numbers + 1) - np.searchsorted(open_trials, numbers),
        decided_wait_steps=np.where(np.isnan(lick_s), np.nan, run),
        protocol=index,
        armed=_armed(session, numbers, index),
    )
    return mark(trials, selection)


def mark(trials: pd.DataFrame, selection: Selection) -> pd.DataFrame:
    """Adds to one session's trials `excluded` (a key of EXCLUSIONS, or empty) and their place around a switch of θ.

    `from_switch` is 1 on the first scored trial at a new θ; `to_switch` is −1 on the last before one.
    """
    scored = (trials["outcome"] != "aborted").to_numpy()
    reasons = {
        "aborted": ~scored,
        "late": np.cumsum(scored) > (selection.first_trials or np.inf),
        "aided": trials["aided"] & (not selection.include_aided),
        "stim": trials["stimulation"] == "stim",
        "sham": trials["stimulation"] == "sham",
        "armed": trials["armed"],
        "probe": trials["probe"],
    }
    excluded = np.select([np.asarray(each, bool) for each in reasons.values()], list(reasons), "")
    # Leaving the warm-up (block 0) is not a switch.
    in_blocks = scored & (trials["block"].to_numpy() > 0)
    theta = trials["theta"].to_numpy()[in_blocks]
    is_first = np.diff(theta, prepend=np.nan) != 0
    starts, stretch, place = np.flatnonzero(is_first), np.cumsum(is_first) - 1, np.arange(len(theta))
    around = np.full((len(trials), 4), np.nan)
    around[in_blocks] = np.transpose(
        [
            np.where(stretch > 0, place - starts[stretch] + 1, np.nan),
            np.append(np.nan, theta[starts])[stretch],
            place - np.append(starts, np.nan)[stretch + 1],
            np.append(theta[starts], np.nan)[stretch + 1],
        ]
    )
    names = ("from_switch", "previous_theta", "to_switch", "next_theta")
    return trials.assign(excluded=excluded, **dict(zip(names, around.T, strict=True)))


def _armed(session: Session, numbers: NDArray[Any], index: NDArray[np.intp]) -> NDArray[np.bool_]:
    """Leaving out only the trials that reached a trigger, such as the safe onset, would bias those that remain."""
    shares = np.array([protocol.stimulation.share for _, protocol in session.rows.protocols])[index]
    if not shares.any():
        return np.zeros(len(numbers), bool)
    from protocols.draws import is_armed

    return np.array([is_armed(session.header.seed, *each) for each in zip(numbers, shares, strict=True)])


def protocol_index(session: Session, trial_numbers: NDArray[Any]) -> NDArray[np.intp]:
    return np.searchsorted([first for first, _ in session.rows.protocols], trial_numbers, "right") - 1


def go_run(cues: NDArray[Any]) -> NDArray[np.int64]:
    """The number of go cues in a row at each step; one element even with no steps, so that −1 is an index."""
    place = np.arange(len(cues))
    run = place - np.maximum.accumulate(np.where(cues == GO, -1, place))
    return run if len(run) else np.zeros(1, np.int64)


def open_steps(steps: NDArray[np.void], trial_numbers: NDArray[Any]) -> NDArray[np.intp]:
    """The steps of these trials in which a lick would have counted."""
    return np.flatnonzero((steps["phase"] <= Phase.SAFE) & np.isin(steps["trial"], trial_numbers))
