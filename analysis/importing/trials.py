"""A lab's earlier trial tables, with columns found by name."""

from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from analysis.behaviour.trials import Selection, mark
from analysis.tables import DateOrder, NoTableError, Table, read_tables
from protocols.errors import UserError, unknown
from protocols.spec import MAX_THETAS, Protocol

_REQUIRED = {"theta": ["θ", "p_go", "go_probability"], "outcome": ["result", "trial_outcome"]}
_OPTIONAL = {
    "subject": ["mouse", "animal", "subject_id", "mouse_id", "animal_id"],
    "date": ["session_date"],
    "session": ["session_id", "session_number", "day"],
    "trial": ["trial_number", "trial_num", "trial_no", "trial_id"],
    "wait_steps": ["consecutive_gos"],
    "wait_s": [],
    "start_s": ["start_time", "trial_start", "trial_start_s"],
    "lick_s": ["lick_time", "lick_time_s"],
    "probe": [],
    "aided": [],
    "stimulation": [],
    "simulated": [],
}
_OUTCOMES = {
    "rewarded": ("rewarded", "reward", "hit", "correct"),
    "premature": ("premature", "early", "early lick", "false alarm", "fa"),
    "miss": ("miss", "missed", "no response", "omission"),
    "aborted": ("aborted", "abort"),
}
_MAP_IT = " Or map it: cuerig import trials FILE --column NAME=HEADING --out FILE"
_FLAGS = {"yes": ("true", "yes", "y", "1", "1.0"), "": ("false", "no", "n", "0", "0.0", "")}
_STIMULATION = {"stim": ("stim", *_FLAGS["yes"]), "sham": ("sham",), "": _FLAGS[""]}
# A longer time from one start to the next was a break, and is no part of a reward rate.
_LONGEST_TRIAL_S = 300


class OldSession(NamedTuple):
    subject: str
    date: str  # empty if the table has none
    trials: pd.DataFrame
    protocol: Protocol


def read_trials(
    path: Path,
    protocol: Protocol,
    columns: Mapping[str, str] = {},
    outcomes: Mapping[str, str] = {},
    subject: str = "",
    dates: DateOrder | None = None,
) -> tuple[pd.DataFrame, list[str]]:
    """The table in cuerig's own columns, and the headings that it did not use.

    `columns` and `outcomes` give the file's word for each of ours.
    """
    for given, valid, what in ((columns, _REQUIRED | _OPTIONAL, "column"), (outcomes, _OUTCOMES, "outcome")):
        for name in given.keys() - valid.keys():
            raise unknown(what, name, valid)
    required = {name: others for name, others in _REQUIRED.items() if name not in columns}
    required |= {heading: [] for heading in columns.values()}
    optional = {name: others for name, others in _OPTIONAL.items() if name not in columns and name not in required}
    tables = read_tables(path, required, optional, _MAP_IT)
    words = _OUTCOMES | {name: (word.lower(),) for name, word in outcomes.items()}
    for table in tables:
        table.cells = table.cells.rename(columns={heading: name for name, heading in columns.items()})
        if len(tables) > 1 and not subject and "subject" not in table:
            raise UserError(
                f"{path} has trials on {len(tables)} sheets, and sheet {table.sheet} does not name its mouse. Add a "
                "subject column. Or, if all are one mouse's: cuerig import trials FILE --subject MOUSE --out FILE"
            )
    trials = _numbered([_trials(table, protocol, words, subject, dates) for table in tables])
    if trials["theta"].nunique() > MAX_THETAS:
        raise UserError(f"{path} has over {MAX_THETAS} values of theta, so that column is not the block's θ.")
    return trials, list(dict.fromkeys(heading for table in tables for heading in table.others.columns if heading))


def _trials(
    table: Table, protocol: Protocol, words: Mapping[str, tuple[str, ...]], subject: str, dates: DateOrder | None
) -> pd.DataFrame:
    remedy = " For your own words: cuerig import trials FILE --outcome rewarded=WORD --out FILE"
    outcome = _choice(table, "outcome", words, remedy)
    theta = table.numbers("theta", required=True).round(6)
    table.refuse("theta", (theta < 0) | (theta > 0.99), "is not a probability from 0 to 0.99. Correct it.")
    licked = np.isin(outcome, ("rewarded", "premature"))
    start_s, lick_s = table.numbers("start_s", "s"), table.numbers("lick_s", "s")
    table.refuse("lick_s", licked & (lick_s < start_s), "is before the trial's start. Give both on one clock.")
    if "subject" in table:
        table.refuse("subject", table.text("subject") == "", "is missing. Fill it in on every row.")
    trials = pd.DataFrame(
        {
            "subject": subject or (table.text("subject") if "subject" in table else table.path.stem),
            "date": table.dates("date", dates, required="date" in table).dt.date,
            "session": table.text("session"),
            "trial": table.numbers("trial", required="trial" in table),
            "theta": theta,
            "outcome": outcome,
            "wait_steps": _waits(table, licked, protocol),
            "start_s": start_s,
            "lick_s": np.where(licked, lick_s, np.nan),
            "probe": _choice(table, "probe", _FLAGS) == "yes",
            "aided": _choice(table, "aided", _FLAGS) == "yes",
            "stimulation": _choice(table, "stimulation", _STIMULATION),
            "simulated": _choice(table, "simulated", _FLAGS) == "yes",
        }
    )
    return _in_sessions(table, trials)


def imported_sessions(path: Path, protocol: Protocol, selection: Selection) -> Iterator[OldSession]:
    """Each session of a table, with the columns that a recorded one has, as far as the table can give them."""
    step_s = protocol.step_s
    for (subject, _), rows in read_trials(path, protocol)[0].groupby(["subject", "session"]):
        length_s = -rows["start_s"].diff(-1)
        to_lick = np.floor((rows["lick_s"] - rows["start_s"]) / step_s + 1e-6) + 1
        usual_miss = protocol.trial.window_steps + round(1 / protocol.trial.hazard_per_step)
        trials = rows.drop(columns=["subject", "session", "date", "simulated"]).assign(
            steps=(length_s / step_s).round().where(length_s.between(step_s, _LONGEST_TRIAL_S)),
            open_steps=to_lick.mask(rows["outcome"] == "miss", usual_miss),
            decided_wait_steps=np.nan,
            protocol=0,
            block=1,
            armed=False,
        )
        day = rows["date"].iloc[0]
        own = protocol.changed(blocks={"thetas": sorted(set(rows["theta"]))})
        yield OldSession(str(subject), "" if pd.isna(day) else str(day), mark(trials, selection), own)


def is_simulated(path: Path) -> bool:
    """Whether the table was exported from a dry run."""
    try:
        tables = read_tables(path, {"simulated": []})
    except NoTableError:
        return False
    flags = {flag for table in tables for flag in _choice(table, "simulated", _FLAGS)}
    if len(flags) > 1:
        raise UserError(f"{path} has both simulated and real trials, which are never pooled. Split it in two.")
    return flags == {"yes"}


def _choice(table: Table, column: str, words: Mapping[str, tuple[str, ...]], remedy: str = "") -> NDArray[np.str_]:
    meaning = {word: name for name, spellings in words.items() for word in spellings}
    chosen = table.text(column).str.lower().str.replace("_", " ").map(meaning)
    valid = ", ".join(spellings[0] for spellings in words.values())
    table.refuse(column, chosen.isna(), f"is not one of: {valid}.{remedy}")
    return chosen.to_numpy(str)


def _waits(table: Table, licked: NDArray[np.bool_], protocol: Protocol) -> NDArray[np.float64]:
    if "wait_steps" in table:
        column, waits = "wait_steps", table.numbers("wait_steps")
        table.refuse(column, licked & (waits % 1 > 0), "is not a count of go cues. If it is seconds, name it wait_s.")
    elif "wait_s" in table:
        # It runs from the onset of the step before the run, so the whole steps in it are the run's length.
        column, waits = "wait_s", np.floor(table.numbers("wait_s", "s") / protocol.step_s + 1e-6)
    else:
        raise UserError(f"{table.path} has no column named wait_steps or wait_s. Give it one of those names.{_MAP_IT}")
    possible = (waits >= 0) & (waits <= 1000)
    table.refuse(column, licked & ~possible, "is not a wait of 0 to 1000 steps, and this trial has a lick. Correct it.")
    return np.where(licked, waits, np.nan)


def _in_sessions(table: Table, trials: pd.DataFrame) -> pd.DataFrame:
    """Gives one sheet's sessions numbers that sort, and its trials theirs."""
    mouse = trials["subject"].str.casefold()
    if "date" not in table and "session" not in table:
        starts_again = trials.groupby(mouse)["trial"].diff() < 0
        trials["session"] = starts_again.groupby(mouse).cumsum()
    # Sessions named by numbers go in their order; any others in the file's.
    numbers = pd.to_numeric(trials["session"], errors="coerce")
    trials["session"] = numbers if numbers.notna().all() else pd.factorize(trials["session"])[0]
    sessions = trials.groupby([mouse, "date", "session"], dropna=False)
    if "trial" not in table:
        trials["trial"] = sessions.cumcount() + 1
    twice = trials.assign(subject=mouse).duplicated(["subject", "date", "session", "trial"])
    table.refuse("trial", twice, "comes twice in a session. Remove it, or add a session column.")
    return trials


def _numbered(sheets: list[pd.DataFrame]) -> pd.DataFrame:
    """Numbers each mouse's sessions in order of time, and sorts the trials. No session spans two sheets."""
    trials = pd.concat(sheets, ignore_index=True)
    sheet = pd.Series(np.repeat(np.arange(len(sheets)), [len(each) for each in sheets]))
    trials["subject"] = trials.groupby(trials["subject"].str.casefold())["subject"].transform("first")
    sessions = trials.groupby(["subject", "date", sheet, "session"], dropna=False)
    trials["session"] = sessions.ngroup().groupby(trials["subject"]).rank("dense").astype(int)
    return trials.astype({"trial": int}).sort_values(["subject", "session", "trial"], ignore_index=True)
