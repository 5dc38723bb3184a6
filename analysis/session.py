"""A session as tidy pandas tables."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from analysis.record import Header, Reader, Rows, steps_array
from protocols.events import Event, Kind, Phase, Trial
from protocols.spec import Protocol

_TRIAL_TYPES = {name: "float64" for name in Trial._fields if name.endswith(("_s", "_ul", "theta"))} | {
    "trial": "int64",
    "block": "int64",
    "outcome": "str",
    "wait_steps": "Int64",
    "probe": "bool",
    "aided": "bool",
}


@dataclass
class Session:
    """Times are seconds on the session's clock. What does not apply is missing (NaN or NA)."""

    folder: Path
    header: Header
    rows: Rows

    @property
    def protocol(self) -> Protocol:
        """The protocol at the start; `rows.protocols` also has the changes."""
        return self.rows.protocols[0][1]

    @property
    def ended(self) -> str | None:
        """Why the session ended; None if it was cut short or is still running."""
        return next((event.detail for event in reversed(self.rows.events) if event.kind == Kind.END), None)

    @property
    def water_ul(self) -> float:
        return self.rows.water_ul

    @cached_property
    def step_array(self) -> NDArray[np.void]:
        """The steps in the form that models take."""
        return steps_array(self.rows.steps)

    @cached_property
    def steps(self) -> pd.DataFrame:
        steps = pd.DataFrame(self.step_array).astype({"kept": "bool"})
        steps["phase"] = pd.Categorical.from_codes(
            self.step_array["phase"], pd.Index([phase.name.lower() for phase in Phase])
        )
        steps["measured_onset_s"] = steps["step"].map(dict(self.rows.onsets)).astype("float64")
        return steps

    @cached_property
    def trials(self) -> pd.DataFrame:
        """One row a trial. Voided trials, and one left open by a crash, read as aborted.

        `steps` counts all of a trial's steps, time-out and ITI included. `stimulation` is stim, sham or empty.
        """
        rows = self.rows.trials + self._left_open()
        trials = pd.DataFrame(rows, columns=list(Trial._fields)).astype(_TRIAL_TYPES)
        voided = trials["trial"].isin(self.rows.voided)
        trials.loc[voided, "outcome"] = "aborted"
        trials.loc[voided, ["lick_s", "wait_steps", "wait_s"]] = np.nan
        step_trials = self.step_array["trial"]
        numbers = trials["trial"].to_numpy()
        trials["steps"] = np.searchsorted(step_trials, numbers + 1) - np.searchsorted(step_trials, numbers)
        stimulated = {event.trial: event.detail for event in self._events if event.kind == Kind.STIMULATION}
        trials["stimulation"] = pd.Series([stimulated.get(number, "") for number in numbers], dtype="str")
        return trials

    @cached_property
    def licks(self) -> pd.DataFrame:
        return pd.DataFrame({"time_s": np.array(self.rows.licks, float)})

    @cached_property
    def events(self) -> pd.DataFrame:
        types = {"time_s": "float64", "kind": "str", "detail": "str", "trial": "Int64", "value": "float64"}
        events = pd.DataFrame(self._events, columns=list(Event._fields)).astype(types)
        return events.sort_values("time_s", kind="stable", ignore_index=True)

    @cached_property
    def _events(self) -> list[Event]:
        """A train has the length that it really ran for, and is left out if it was cut before its first pulse."""
        ran_s = {event.trial: event.value for event in self.rows.events if event.kind == Kind.TRAIN_CUT}
        events = (
            event._replace(value=ran_s.get(event.trial, event.value)) if event.kind == Kind.STIMULATION else event
            for event in self.rows.events
        )
        return [event for event in events if event.kind != Kind.STIMULATION or event.value]

    def _left_open(self) -> list[Trial]:
        last_scored = self.rows.trials[-1].trial if self.rows.trials else 0
        if not self.rows.steps or self.rows.steps[-1].trial <= last_scored:
            return []
        own = [step for step in self.rows.steps if step.trial == self.rows.steps[-1].trial]
        safe_s = next((step.onset_s for step in own if step.phase == Phase.SAFE), None)
        first = own[0]
        opening = (first.trial, first.block, first.theta, first.onset_s, safe_s)
        return [Trial(*opening, None, "aborted", None, None, 0.0, False, False)]


def load_session(path: Path | str) -> Session:
    with Reader(path) as reader:
        return Session(reader.folder, reader.header, reader.read_new())
