"""A session as CSV files."""

from pathlib import Path

from analysis.models.catalog import make_agent
from analysis.models.play import YokedPlayer
from analysis.session import Session
from analysis.tables import write_table

_STEPS = ["step", "trial", "onset_s", "phase", "cue", "theta", "bayes_p_safe", "bayes_theta", "lstm_p_lick"]


def write_csv(session: Session, folder: Path) -> None:
    bayes = YokedPlayer(make_agent("bayes", session.protocol)).hear(session.step_array, session.rows.protocols)
    steps = session.steps.assign(bayes_p_safe=bayes["p_safe"], bayes_theta=bayes["theta"], lstm_p_lick=float("nan"))
    tables = {"trials": session.trials, "steps": steps[_STEPS], "licks": session.licks, "events": session.events}
    for name, table in tables.items():
        write_table(table.round(9), folder / f"{name}.csv")
