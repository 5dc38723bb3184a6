"""Mice and real (not simulated) session records to test their care on."""

from datetime import date, datetime, time, timedelta

from analysis import record
from protocols.events import Event, Kind, Trial
from protocols.spec import Protocol
from rig.care.register import Register
from rig.care.subject import Subject
from rig.folders import sessions_folder


def ago(days):
    return date.today() - timedelta(days)


def add_mouse(data, name="M1", **details):
    return Register(data).add(Subject(**{"id": name, "baseline_g": 25} | details))


def store_session(
    data,
    name="M1",
    rewards=200,
    misses=0,
    manual_ul=0,
    end="trial limit",
    day=None,
    rig="Box 1",
    simulated=False,
    protocol="mouse",
    at=time(0),
):
    """3 µl for each of `rewards` trials, then `misses`. With no `end`, it is as a crash leaves it."""
    started_at = datetime.combine(day or date.today(), at).astimezone().isoformat()
    header = record.Header(name, 1, simulated, started_at, rig={"name": rig})
    folder = record.create(sessions_folder(data, name, simulated), header, Protocol(name=protocol))
    rows = record.Rows()
    for trial in range(1, rewards + misses + 1):
        won = trial <= rewards
        lick = (trial + 0.5, "rewarded", 2, 0.5, 3.0) if won else (None, "miss", None, None, 0.0)
        rows.trials.append(Trial(trial, 1, 0.1, trial, trial + 0.2, *lick, False, False))
        rows.events += [Event(trial + 0.5, Kind.VALVE, "reward", trial, 3.0)] * won
    rows.events += [Event(1, Kind.VALVE, "manual", None, manual_ul)] * bool(manual_ul)
    rows.events += [Event(9999, Kind.END, end)] * bool(end)
    with record.Writer(folder) as writer:
        writer.append(rows)
    return folder
