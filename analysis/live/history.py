"""A record, read as it grows. One thread reads while others look, so everything here only ever grows."""

from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from analysis.record import STEP_DTYPE, Reader, steps_array
from protocols.events import Event, Kind, Outcome, Phase, Trial
from protocols.spec import Protocol

# `end_s` is when the trial was scored, and `last_step` indexes the step that was being heard then.
_TRIAL = np.dtype(
    [(name, "i8") for name in ("trial", "block", "outcome", "first_step", "last_step")]
    + [(name, "f8") for name in ("theta", "wait_steps", "end_s")]
    + [("aided", "?")]
)
_WATER = np.dtype([("time_s", "f8"), ("total_ul", "f8"), ("earned", "?")])
# Too many to read, or said by another event at the same moment.
NOT_FOR_READING = {
    Kind.VALVE,
    Kind.SYNC,
    Kind.TTL,
    Kind.STIMULATION,
    Kind.TRAIN_CUT,
    Kind.INTERRUPT,
    Kind.STOPPED_EARLY,
}


class Growing:
    """An array that is appended to in constant time a row. `rows` is replaced only once they are all in."""

    def __init__(self, dtype: Any) -> None:
        self._store: NDArray[Any] = np.empty(256, dtype)
        self.rows = self._store[:0]

    def extend(self, new: Any) -> None:
        start, end = len(self.rows), len(self.rows) + len(new)
        if end > len(self._store):
            self._store = np.empty(2 * end, self._store.dtype)
            self._store[:start] = self.rows
        if end > start:
            self._store[start:end] = new
            self.rows = self._store[:end]


class History:
    def __init__(self, session: Path) -> None:
        self.reader = Reader(session)
        self.folder, self.header = self.reader.folder, self.reader.header
        self.protocols: list[tuple[int, Protocol]] = []
        self.steps = Growing(STEP_DTYPE)
        self.trials = Growing(_TRIAL)
        self.trial_rows: list[Trial] = []
        self.licks_s, self.interrupts_s, self.stimulations_s = (Growing(float) for _ in range(3))
        self.water = Growing(_WATER)
        self.voids: list[Event] = []
        self.remarks: list[Event] = []  # what a person would want to read: notes, faults, changes
        self.ended: str | None = None
        self.end_s = 0.0
        self.read()

    def read(self) -> None:
        signal_end_s = self.reader.signal_end_s()  # first, so that the rows up to this time are in hand
        rows = self.reader.read_new("protocols", "steps", "trials", "licks", "events")
        self.protocols += rows.protocols
        self.steps.extend(steps_array(rows.steps))
        self.licks_s.extend(rows.licks)
        for event in rows.events:
            self._note(event)
        latest_s = [step.onset_s for step in rows.steps[-1:]] + rows.licks[-1:] + [each.time_s for each in rows.events]
        end_s = max([self.end_s, signal_end_s, *latest_s])
        self.trial_rows += rows.trials
        self.trials.extend([self._placed(trial, end_s) for trial in rows.trials])
        self.end_s = end_s

    def protocol_at(self, trial: int) -> Protocol:
        return next(protocol for first, protocol in reversed(self.protocols) if first <= trial)

    def _note(self, event: Event) -> None:
        if event.kind == Kind.VALVE:
            before_ul = self.water.rows["total_ul"][-1:].sum()
            self.water.extend([(event.time_s, before_ul + (event.value or 0), event.detail == "reward")])
        elif event.kind == Kind.INTERRUPT:
            self.interrupts_s.extend([event.time_s])
        elif event.kind == Kind.STIMULATION and event.detail == "stim":
            self.stimulations_s.extend([event.time_s])
        elif event.kind == Kind.VOID:
            self.voids.append(event)
        if event.kind not in NOT_FOR_READING:
            self.remarks.append(event)
        if event.kind == Kind.END:
            self.ended = event.detail

    def _placed(self, trial: Trial, record_end_s: float) -> tuple[Any, ...]:
        steps = self.steps.rows
        first, after = np.searchsorted(steps["trial"], [trial.trial, trial.trial + 1])
        last = first + np.count_nonzero(steps["phase"][first:after] <= Phase.SAFE) - 1
        end_s = trial.lick_s
        if end_s is None:
            end_s = min(steps["onset_s"][last] + self.protocol_at(trial.trial).step_s, record_end_s)
        wait = np.nan if trial.wait_steps is None else trial.wait_steps
        outcome = Outcome[trial.outcome.upper()]
        return (trial.trial, trial.block, outcome, first, last, trial.theta, wait, end_s, trial.aided)
