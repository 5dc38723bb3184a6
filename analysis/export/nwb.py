"""A session as an NWB file, in the forms that the DANDI archive asks for."""

import json
import re
from collections.abc import Iterator, Mapping
from dataclasses import asdict
from datetime import date, datetime, time, timedelta
from pathlib import Path
from typing import Any
from uuid import uuid4

import numpy as np
import pandas as pd

from analysis.behaviour.trials import protocol_index
from analysis.export.traces import TRACES, steps_with_traces
from analysis.output import writing
from analysis.record import Reader
from analysis.session import Session
from analysis.sync import Alignment
from protocols.errors import UserError
from protocols.events import Kind

try:
    from hdmf.common import VectorData
    from pynwb import NWBHDF5IO, H5DataIO, NWBFile, TimeSeries
    from pynwb.epoch import TimeIntervals
    from pynwb.event import DurationVectorData, EventsTable, TimestampVectorData
    from pynwb.file import Subject
except ImportError:
    raise UserError('NWB export needs pynwb. In the cuerig folder, run: pip install ".[nwb]"') from None

_COLUMNS = {
    "start_time": "Onset of the trial's first cue, in s",
    "stop_time": "End of the trial's last step, time-out and ITI included, in s",
    "trial": "Trial number, from 1; 0 is the opening ITI, and −1 is none",
    "block": "Block number; 0 is the warm-up",
    "theta": "Probability of a go cue outside the safe phase",
    "safe_onset_time": "Onset of the safe phase, in s; NaN if it was not reached",
    "lick_time": "The lick that ended the trial, in s; NaN if there was none",
    "outcome": "rewarded, premature, miss or aborted",
    "wait_steps": "Go cues in a row, up to and including the lick's step",
    "wait_s": "From the onset of the step before that run to the lick, in s",
    "reward_ul": "Water, in µl",
    "probe": "The trial opened with planted cues",
    "aided": "Warm-up or automatic water",
    "stimulation": "stim, sham or none",
    "is_go": "The cue was go, not nogo",
    "phase": "unsafe, safe, timeout or iti",
    "measured_time": "Onset measured by the audio loopback, in s; NaN if it was not",
    "route": "reward, auto or manual",
    "kind": "The kind of event",
    "annotation": "Its detail",
}


def write_nwb(session: Session, path: Path, clock: Alignment | None = None, subject: Mapping[str, Any] = {}) -> None:
    """With `clock`, every time is on the recorder's clock. `subject` overrides the recorded subject details."""
    if path.suffix.lower() != ".nwb":
        raise UserError(f"{path} does not end in .nwb. Give the file that ending.")
    header, on = session.header, clock or Alignment(offset_s=0.0, slope=1.0, matched=0, residual_s=0.0)
    started = datetime.fromisoformat(header.started_at)
    file = NWBFile(
        session_description=f"{'SIMULATED. ' * header.simulated}Protocol: {session.protocol.name}. "
        f"Ended: {session.ended or 'cut short'}. Times are on the {'recorder' if clock else 'session'}'s clock.",
        identifier=str(uuid4()),
        session_id=session.folder.resolve().name,
        session_start_time=started,
        timestamps_reference_time=started - timedelta(seconds=on.offset_s),
        experiment_description="Auditory change detection: a head-fixed mouse licks once the cues have become all go.",
        keywords=["behavior", "change detection", "licking"],
        protocol=json.dumps([{"from_trial": first} | each.model_dump() for first, each in session.rows.protocols]),
        data_collection=json.dumps(asdict(header)),
        was_generated_by=[["cuerig", header.software_version]],
        subject=_subject(session, header.subject_details | dict(subject), started),
    )
    steps = steps_with_traces(session)
    if len(session.trials):
        file.trials = TimeIntervals(
            name="trials", description="One row for each trial", columns=_columns(_trials(session, on))
        )
    for name, (description, table) in _events(session, steps, on).items():
        if len(table):
            file.add_events_table(_events_table(name, description, table, on))
    for series in _lick_signal(session, on):
        file.add_acquisition(series)
    if len(steps):
        module = file.create_processing_module("behavior", "Models that heard the mouse's cues, licks and rewards")
        times: Any = on.to_recorder(steps["onset_s"].to_numpy())
        for name, description in TRACES.items():
            series = TimeSeries(
                name=name, data=steps[name].to_numpy(), unit="n.a.", timestamps=times, description=description
            )
            module.add(series)
            times = series if isinstance(times, np.ndarray) else times
    partial = path.with_suffix(".partial.nwb")
    with writing(path):
        try:
            with NWBHDF5IO(partial, "w") as io:
                io.write(file)
            partial.replace(path)
        finally:
            partial.unlink(missing_ok=True)


def _subject(session: Session, details: dict[str, Any], started: datetime) -> Any:
    born = date.fromisoformat(details["birth_date"]) if details.get("birth_date") else None
    if born and born > started.date():
        raise UserError(f"The birth date {born} is after the session. Give the right one with --birth-date.")
    sex = str(details.get("sex") or "U")[0].upper()
    return Subject(
        subject_id=re.sub(r"[/\\]", "_", session.header.subject),
        description="A virtual mouse" if session.header.simulated else "A head-fixed, water-restricted mouse",
        species="Mus musculus",
        sex=sex if sex in "MF" else "U",
        # An open range is how DANDI writes an age that is not known.
        age=f"P{(started.date() - born).days}D" if born else "P0D/",
        date_of_birth=datetime.combine(born, time(), started.tzinfo) if born else None,
        strain=details.get("strain") or None,
        weight=f"{details['weight_g']:g} g" if details.get("weight_g") else None,
    )


def _trials(session: Session, on: Alignment) -> pd.DataFrame:
    trials, steps = session.trials, session.step_array
    last = np.searchsorted(steps["trial"], trials["trial"], "right") - 1
    step_s = np.array([protocol.step_s for _, protocol in session.rows.protocols])
    stop_s = steps["onset_s"][last] + step_s[protocol_index(session, trials["trial"].to_numpy())]
    table = trials.assign(
        start_time=on.to_recorder(trials["start_s"]),
        stop_time=on.to_recorder(stop_s),
        safe_onset_time=on.to_recorder(trials["safe_onset_s"]),
        lick_time=on.to_recorder(trials["lick_s"]),
        wait_steps=trials["wait_steps"].astype(float),
        stimulation=trials["stimulation"].replace("", "none"),
    )
    return table[[name for name in _COLUMNS if name in table]]


def _events(session: Session, steps: pd.DataFrame, on: Alignment) -> dict[str, tuple[str, pd.DataFrame]]:
    events = session.events.assign(trial=session.events["trial"].fillna(-1).astype(int))

    def of(kind: Kind, **columns: str) -> pd.DataFrame:
        chosen = events[events["kind"] == kind]
        return chosen[["time_s"]].assign(**{name: chosen[source] for name, source in columns.items()})

    cues = steps[["trial", "phase", "theta"]].assign(
        time_s=steps["onset_s"], is_go=steps["cue"] == 1, measured_time=on.to_recorder(steps["measured_onset_s"])
    )
    rest = events[~events["kind"].isin([Kind.VALVE, Kind.SYNC, Kind.STIMULATION])]
    return {
        "licks": ("Onsets of licks, from the sensor's signal after threshold and debounce", session.licks),
        "cues": ("Onset of each step's cue, as predicted for scoring", cues.dropna(axis="columns", how="all")),
        "rewards": (
            "Every opening of the water valve",
            of(Kind.VALVE, trial="trial", route="detail", reward_ul="value"),
        ),
        "sync_pulses": ("Rising edges of the sync train", of(Kind.SYNC)),
        "stimulation": (
            "Start of each pulse train, or of its sham; the protocol has the power and the site",
            of(Kind.STIMULATION, trial="trial", stimulation="detail", duration="value"),
        ),
        "log": (
            "TTL outputs, commands, notes, faults and changes of protocol",
            rest[["time_s", "kind"]].assign(annotation=rest["detail"].replace("", "none")),
        ),
    }


def _events_table(name: str, description: str, table: pd.DataFrame, on: Alignment) -> Any:
    columns = [
        TimestampVectorData(
            name="timestamp", description="When it happened, in s", data=on.to_recorder(table["time_s"].to_numpy())
        )
    ]
    if "duration" in table:
        columns.append(
            DurationVectorData(
                name="duration", description="Length of the train, in s", data=table["duration"].to_numpy()
            )
        )
    columns += _columns(table.drop(columns=["time_s", "duration"], errors="ignore"))
    return EventsTable(name=name, description=description, columns=columns, id=np.arange(len(table)))


def _columns(table: pd.DataFrame) -> list[Any]:
    return [
        VectorData(
            name=name,
            description=_COLUMNS[str(name)],
            data=values.tolist() if values.dtype.kind == "O" else values.to_numpy(),
        )
        for name, values in table.items()
    ]


def _lick_signal(session: Session, on: Alignment) -> Iterator[Any]:
    """A series for each unbroken stretch of samples."""
    with Reader(session.folder) as reader:
        chunks = reader.signal()
    rate_hz = session.header.sample_rate_hz
    first_samples = np.rint([start_s * rate_hz for start_s, _ in chunks])
    breaks = np.flatnonzero(np.diff(first_samples) != [len(volts) for _, volts in chunks[:-1]]) + 1
    for number, stretch in enumerate(np.split(np.arange(len(chunks)), breaks) if chunks else (), 1):
        millivolts = np.rint(np.concatenate([chunks[index][1] for index in stretch]) * 1000).astype("i2")
        yield TimeSeries(
            name="lick_signal" if number == 1 else f"lick_signal_{number}",
            data=H5DataIO(millivolts, compression="gzip", compression_opts=1, shuffle=True),
            unit="volts",
            conversion=0.001,
            starting_time=float(on.to_recorder(chunks[stretch[0]][0])),
            rate=rate_hz / on.slope,
            description="The lick sensor's raw signal",
        )
