"""A session as CSV files."""

from pathlib import Path

from analysis.export.traces import steps_with_traces
from analysis.session import Session
from analysis.sync import Alignment
from analysis.tables import write_table

_TIMES = ("time_s", "onset_s", "start_s", "safe_onset_s", "lick_s")


def write_csv(session: Session, folder: Path, clock: Alignment | None = None) -> None:
    """With `clock`, each column of times gets a twin on the recorder's clock, such as `recorder_lick_s`."""
    steps, trials = steps_with_traces(session), session.trials.assign(simulated=session.header.simulated)
    for name, table in {
        "trials": trials,
        "steps": steps,
        "licks": session.licks,
        "events": session.events,
    }.items():
        twins = {
            f"recorder_{column}": clock.to_recorder(table[column]) for column in _TIMES if clock and column in table
        }
        write_table(table.assign(**twins).round(9), folder / f"{name}.csv")
