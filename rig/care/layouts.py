"""Turns the layouts in which labs keep their spreadsheets into one: a row for each mouse and day, or for each mouse."""

import re
import unicodedata
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from analysis.tables import NoTableError, Table, read_tables
from protocols.errors import UserError
from rig.care.register import key_of

MAX_ROWS = 500_000


def _spellings(names: str, endings: str) -> list[str]:
    return [f"{name} {ending}" for name in names.split(", ") for ending in endings.split(",")]


_WATER = "total water, water total, daily water, water, water intake, water given"
_TOP_UP = "top up, supplement, supplemental water, extra water"
_WEIGHT = "body weight, avg weight, weight, weights, mass, wt, bw"
_MOUSE = {"mouse": [*_spellings("mouse, subject, animal", "nickname,id,name,,number"), "nickname", "id", "name"]}
_DATE = {"date": ["session date", "weighing date", "weigh date", "date time", "timestamp", "day"]}
_VALUES = {
    "weight": _spellings(_WEIGHT, "g,,grams,in g"),
    "water": _spellings(_WATER, "ml,"),
    "water_ul": _spellings(_WATER, "ul"),
    "top_up": _spellings(_TOP_UP, "ml,"),
    "top_up_ul": _spellings(_TOP_UP, "ul"),
}
_DETAILS = {
    "sex": ["subject sex", "gender"],
    "birth_date": ["subject birth date", "date of birth", "dob", "born", "birthday"],
    "strain": ["subject strain", "background", "genotype", "line"],
    "baseline_g": _spellings("baseline, baseline weight, reference weight, initial weight, start weight", "g,"),
    "implant_g": _spellings("implant, implant weight, headplate weight, headbar weight", "g,"),
    "go_tone": [],
}
_OPTIONAL = _VALUES | {"note": ["notes", "comment", "comments", "remarks"]} | _DETAILS
_DATE_LIKE = r"\d{1,4}[-/. ]+(\d\d?|[A-Za-z]{3,9})([-/. ]+\d{2,4}.*)?"
_WHOLE_DATE = r"\d{4}-\d\d-\d\d.*|\d\d?[-/.]\d\d?[-/.]\d{4}"
_NO_MOUSE = r"(?i).*%.*|((week)?day|week|time|age|mean|average|avg|sd|sem|total|(room )?temp\w*|humidity|notes?)\b.*|"
_OTHER_LAYOUTS = " Where each mouse has a column of its own, name the column of dates date."


@dataclass
class Rows(Table):
    """The rows of every sheet, numbered afresh. `_line`, `_sheet` and `_of` say where each one came from."""

    unread: list[str] = field(default_factory=list)

    @property
    def dated(self) -> "pd.Series[bool]":
        """Whether a row's own sheet has dates."""
        return self.cells["_dated"].astype(bool)

    @property
    def titles(self) -> list[str]:
        names = (name for name in (*_DATE, *_OPTIONAL) if name in self)
        return list(dict.fromkeys(re.sub("_(g|ul)$", "", name).replace("_", " ") for name in names)) or ["names"]

    def refuse(self, column: str, bad: "pd.Series[bool] | NDArray[np.bool_]", problem: str) -> None:
        if np.any(bad):
            row = self.cells[np.asarray(bad)].head(1)
            sheet, whose = row["_sheet"].iloc[0], row["_of"].iloc[0]
            Table(self.path, row.set_index("_line"), sheet).refuse(column, np.array([True]), f"{whose}{problem}")


def read_rows(path: Path) -> Rows:
    tables, unread, parts = _tables(path), list[str](), list[pd.DataFrame]()
    own_sheets = [table for table in tables if "mouse" not in table and _has(table, _VALUES)]
    for table in tables:
        days = [heading for heading in table.others if re.fullmatch(_DATE_LIKE, str(heading))]
        found: list[pd.DataFrame] = []
        if "mouse" not in table and not _has(table, _VALUES):
            found = _a_column_each(table, unread)
        elif "mouse" not in table:
            # One such sheet is more likely a log whose column of names was not recognised.
            if len(own_sheets) == 1:
                raise UserError(f"{path} has no column named mouse. Add one, or give the column of names that name.")
            _refuse_repeated_days(table)
            found = [table.cells.assign(mouse=table.sheet)]
        elif days and "date" not in table:
            found = [table.cells, *(_one_day(table, str(day)) for day in days)]
        elif len(tables) == 1 or _has(table, _VALUES if "date" in table else _DETAILS):
            found = [table.cells]
        if not found:
            unread.append(f"sheet {table.sheet}")
        elif "mouse" in table or _has(table, _VALUES):
            unread += [str(heading) for heading in table.others if heading and heading not in days]
        for part in found:
            whose = part.get("_of", "")
            parts.append(part.assign(_line=part.index, _sheet=table.sheet, _of=whose, _dated="date" in part))
    if not parts:
        raise UserError(f"{path} has no weights or water. Name its columns mouse, date, weight and water.")
    if sum(map(len, parts)) > MAX_ROWS:
        raise UserError(f"{path} has over {MAX_ROWS:,} rows of a mouse and a day. Split it into smaller files.")
    return Rows(path, pd.concat(parts, ignore_index=True).fillna(""), unread=list(dict.fromkeys(unread)))


def _tables(path: Path) -> list[Table]:
    """A table for each sheet that names mice or dates."""
    tables, missing = {}, None
    try:
        tables = {table.sheet: table for table in read_tables(path, _MOUSE, _DATE | _OPTIONAL, _OTHER_LAYOUTS)}
    except NoTableError as error:
        missing = error
    # A title such as "Mouse, M1" above the dates passes for a header, but has no other known column.
    sure = {sheet for sheet, table in tables.items() if _has(table, _DATE | _DETAILS)}
    if "" not in sure:
        with suppress(NoTableError):
            tables |= {table.sheet: table for table in read_tables(path, _DATE, _OPTIONAL) if table.sheet not in sure}
    if missing and not tables:
        raise missing
    for table in tables.values():
        # "Mouse" in the corner may head the row of names, with the dates below it.
        if "date" not in table and table.text("mouse").str.fullmatch(_WHOLE_DATE).mean() > 0.5:
            table.cells = table.cells.rename(columns={"mouse": "date"})
    return list(tables.values())


def _a_column_each(table: Table, unread: list[str]) -> list[pd.DataFrame]:
    """A row for each day, and perhaps rows such as "baseline"; a column for each mouse, or for its water."""
    labels = table.text("date")
    is_day = (labels == "") | (labels.str.contains(r"\d") & ~labels.str.contains("%"))
    filled = (table.others != "").any(axis="columns")
    _refuse_repeated_days(replace(table, cells=table.cells[is_day & filled]))
    details = labels[~is_day & filled].map(_detail)
    unread += [f"row {label}" for label in labels[~is_day & filled][details == ""]]
    parts, seen = [], set()
    for heading, cells in table.others.items():
        mouse, kind = _heading(str(heading), _heading(table.sheet)[1])
        if re.fullmatch(_NO_MOUSE, mouse) or not cells.str.contains(r"\d").any():
            unread += [str(heading) or "a column with no heading"] * bool((cells != "").any())
            continue
        if (key_of(mouse), kind) in seen:
            raise UserError(f"{table.path} has two columns for the {kind} of {mouse}. Rename or remove one.")
        seen.add((key_of(mouse), kind))
        own = [pd.DataFrame({"date": labels, kind: cells})[is_day & (cells != "")]]
        if kind == "weight":
            own += [cells.loc[details.index[details == each]].to_frame(each) for each in details.unique() if each]
        parts += [part.assign(mouse=mouse, _of=f"of {mouse} ") for part in own]
    unread += [name for name in _OPTIONAL if name in table]
    return parts


def _one_day(table: Table, day: str) -> pd.DataFrame:
    """One of the columns of a sheet with a row for each mouse."""
    if list(table.others).count(day) > 1:
        raise UserError(f"{table.path} has two columns named '{day}'. Rename or remove one.")
    cells = table.others[day]
    part = pd.DataFrame({"mouse": table.cells["mouse"], "date": day, _heading(table.sheet)[1]: cells})
    return part[cells != ""].assign(_of=f"under {day} ")


def _heading(text: str, kind: str = "weight") -> tuple[str, str]:
    """The mouse and the measure in a heading such as "M1", "M1 (g)" or "Water M1 (µl)"."""
    named, unit, text = "", "", unicodedata.normalize("NFKC", text)
    if found := re.search(r"(?i)[(\[](g|ml|[uμ]l)[)\]]", text):
        text, unit = text.replace(found[0], ""), found[1].lower()
    for each, words in (("top_up", _TOP_UP), ("water", _WATER), ("weight", _WEIGHT)):
        spellings = sorted((word.replace(" ", "[ _-]?") for word in words.split(", ")), key=len, reverse=True)
        # Without brackets a unit must follow its measure: "Cage 1 G" is a mouse.
        measure = rf"(?i)(?<![^\W_])(?:{'|'.join(spellings)})(?:[ _](?:in )?(g|ml|[uμ]l))?(?![^\W_])"
        if found := re.search(measure, text):
            named, unit, text = each, (found[1] or unit).lower(), text.replace(found[0], "")
            break
    kind = named or ("weight" if unit == "g" else "water" if unit and kind == "weight" else kind)
    if unit and kind != "weight":
        kind = kind.removesuffix("_ul") + "_ul" * (unit != "ml")
    return text.strip(" _-:,"), kind


def _detail(label: str) -> str:
    """The detail that a row's label names, if any."""
    words = re.findall(r"[^\W_]+", label.lower())
    named = (
        name for name, others in _DETAILS.items() for each in (name.replace("_", " "), *others) if each.split() == words
    )
    return next(named, "")


def _has(table: Table, columns: dict[str, list[str]]) -> bool:
    return any(name in table for name in columns)


def _refuse_repeated_days(table: Table) -> None:
    days = table.text("date")
    problem = "comes twice. Correct it; or, if each row is one mouse's, name the column of names mouse."
    table.refuse("date", days.duplicated() & (days != ""), problem)
