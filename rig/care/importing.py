"""Checks the rows of a lab's spreadsheet, and merges them into the register."""

from collections import Counter, defaultdict
from dataclasses import dataclass, field
from datetime import date, timedelta
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from analysis.tables import DateOrder, Table
from protocols.errors import UserError
from protocols.settings import validated
from protocols.words import counted
from rig.care.layouts import read_rows
from rig.care.register import Entry, Logged, Register, key_of, standing
from rig.care.subject import MAX_WEIGHT_G, MIN_WEIGHT_G, Subject, in_words
from rig.care.wording import listed

_MAX_WATER_ML = 15
_FREE_WATER = r"(?i)ad[ .-]*lib(itum|\.)?|free( water)?"
_LONG_AGO_DAYS = 30
_IMPORTED, _REPLACED = "import", "replaced by a later import"


@dataclass
class Imported:
    columns: list[str]
    mice: int = 0
    new_mice: list[str] = field(default_factory=list)
    added: Counter[str] = field(default_factory=Counter)
    known: int = 0
    replaced: int = 0
    remarks: list[str] = field(default_factory=list)

    def __str__(self) -> str:
        added = ", ".join(f"{count} × {kind}" for kind, count in sorted(self.added.items())) or "nothing"
        lines = [f"Read {', '.join(self.columns)} for {counted(self.mice, 'mouse', 'mice')}. Logged {added}."]
        lines += [f"New in the register, on restricted water: {listed(self.new_mice)}."] * bool(self.new_mice)
        lines += [f"Entries that were in the log already: {self.known}."] * bool(self.known)
        lines += [f"Entries of an earlier import that this one replaces: {self.replaced}."] * bool(self.replaced)
        return "\n".join(lines + self.remarks)


def import_sheet(data: Path, path: Path, order: DateOrder | None = None) -> Imported:
    """Takes the whole file or nothing. Importing it again adds only what is new, and replaces what was corrected."""
    table = read_rows(path)
    days = table.dates("date", order)
    values = _values(table, days)
    details = _details(table, order)
    used = values.notna().any(axis=1) | details.notna().any(axis=1)
    table.refuse("mouse", used & (table.text("mouse") == ""), "is missing. Name the mouse on every row.")
    # In a log of days, a row with nothing but a first cell is a heading or a footer, not a mouse.
    names = table.text("mouse")[used | (~table.dated & (table.text("mouse") != ""))]
    keys = names.map(key_of)
    _refuse_two_totals(table, keys, days, values)

    rows = pd.concat([days.dt.date.rename("day"), values], axis=1).loc[keys.index]
    entries: dict[str, dict[tuple[date, Logged], list[Any]]] = defaultdict(lambda: defaultdict(list))
    for kind in values:
        given = rows[kind].notna()
        for key, day, value in zip(keys[given], rows["day"][given], rows[kind][given], strict=True):
            entries[key][day, Logged(str(kind))].append(value)

    register, result = Register(data), Imported(table.titles)
    by_date = details.loc[days.loc[keys.index].sort_values(kind="stable", na_position="first").index]
    latest = _one_value_each(table, keys, by_date)
    without_baseline, last_days, long_gone = [], days.groupby(keys).max(), []
    with register.transaction():
        for key, name in names.groupby(keys).first().items():
            given_details: dict[Any, Any] = latest.loc[[key]].iloc[0].dropna().to_dict() | {"id": name}
            subject = _enrol(register, validated(Subject, given_details, f"{path}, mouse '{name}'"), result)
            _merge(register, subject.id, entries[str(key)], result)
            without_baseline += [subject.id] * (subject.baseline_g is None)
            old = last_days[str(key)] < pd.Timestamp(date.today() - timedelta(_LONG_AGO_DAYS))
            long_gone += [subject.id] * (old and subject.id in result.new_mice)
    for what, columns in (("weight", ["weight"]), ("water", ["water", "water_ul", "top_up", "top_up_ul"])):
        if "date" in table and not any(column in table for column in columns):
            result.remarks.append(f"No {what} was read. If the file has it, name its column {what} and import again.")
    for names_found, remark in (
        (table.unread, "Not read"),
        (without_baseline, "These mice need a baseline weight before they can be run"),
        (long_gone, f"These have no record in the last {_LONG_AGO_DAYS} days, so retire any that have left"),
    ):
        result.remarks += [f"{remark}: {listed(names_found)}."] * bool(names_found)
    return result


def _values(table: Table, days: "pd.Series[pd.Timestamp]") -> pd.DataFrame:
    """A column for each kind of entry."""
    weights_g = table.numbers("weight", "g")
    problem = "is not the weight of a mouse in grams. Correct it, or if it is water, say so in its heading."
    table.refuse("weight", (weights_g < MIN_WEIGHT_G) | (weights_g > MAX_WEIGHT_G), problem)
    free = pd.Series(False, table.cells.index)
    for column in table.cells.columns.intersection(["water", "water_ul", "top_up", "top_up_ul"]):
        free |= (bottle := table.text(column).str.fullmatch(_FREE_WATER))
        table.cells.loc[bottle, column] = ""
    top_ups_ml = _water_ml(table, "top_up")
    values = pd.DataFrame(
        {
            Logged.WEIGHT: weights_g.round(2),
            Logged.DAY_TOTAL: _water_ml(table, "water"),
            Logged.TOP_UP: np.where(top_ups_ml > 0, top_ups_ml, np.nan),
            Logged.FREE_WATER: np.where(free, 1, np.nan),
        },
        table.cells.index,
    )
    measured = values.notna().any(axis=1)
    if "date" in table and not measured.any():
        raise UserError(f"{table.path} has dates but no weights or water. Name those columns weight and water.")
    if "date" not in table and measured.any():
        raise UserError(f"{table.path} has weights or water but no column named date. Give the column that name.")
    table.refuse("date", measured & days.isna(), "is missing. Fill it in or remove the row.")
    future = days.dt.normalize() > pd.Timestamp(date.today())
    table.refuse("date", measured & future, "is in the future. Check the year, and the order of day and month.")
    values[Logged.NOTE] = table.text("note").where((table.text("note") != "") & days.notna() & ~future)
    return values


def _water_ml(table: Table, kind: str) -> NDArray[np.float64]:
    found_ml = []
    for column, unit, per_ml in ((kind, "ml", 1), (f"{kind}_ul", "µl", 1000)):
        found_ml.append(water_ml := table.numbers(column, unit) / per_ml)
        problem = f"is not a mouse's water for a day in {unit}. If the column is in µl, end its name in (µl)."
        table.refuse(column, (water_ml < 0) | (water_ml > _MAX_WATER_ML), problem)
    return np.where(np.isnan(found_ml[0]), found_ml[1], found_ml[0]).round(3)


def _refuse_two_totals(
    table: Table, keys: "pd.Series[str]", days: "pd.Series[pd.Timestamp]", values: pd.DataFrame
) -> None:
    totals = pd.DataFrame({"key": keys, "day": days.dt.normalize(), "ml": values[Logged.DAY_TOTAL]})
    second = totals.dropna().drop_duplicates().duplicated(["key", "day"]).reindex(values.index, fill_value=False)
    problem = "is a second total for that mouse and day. Keep one, or name the column top-up if the amounts add up."
    for column in ("water", "water_ul"):
        table.refuse(column, second & (table.text(column) != ""), problem)


def _details(table: Table, order: DateOrder | None) -> pd.DataFrame:
    details = pd.DataFrame({name: table.text(name) for name in ("sex", "strain", "go_tone")})
    details = details.mask(details == "")
    details["birth_date"] = table.dates("birth_date", order).dt.date
    for name in ("baseline_g", "implant_g"):
        details[name] = table.numbers(name, "g").round(2)
    return details


def _one_value_each(table: Table, keys: "pd.Series[str]", details: pd.DataFrame) -> pd.DataFrame:
    """Each mouse's latest details. Two sexes or birth dates mean that two mice share a name."""
    for name, values in (("sex", details["sex"].str[:1].str.lower()), ("birth_date", details["birth_date"])):
        other = values.notna() & (values != values.groupby(keys).transform("first"))
        problem = "differs from this mouse's other rows. Correct it, or give the two mice different names."
        table.refuse(name, other.reindex(table.cells.index, fill_value=False), problem)
    return details.groupby(keys).last()


def _enrol(register: Register, given: Subject, result: Imported) -> Subject:
    """A file fills in what the register lacks, and changes nothing that it has."""
    result.mice += 1
    known = register.find(given.id)
    if known is None:
        result.new_mice.append(given.id)
        return register.add(given)
    blanks = {}
    for name, (mine, theirs) in known.differences(given).items():
        if name != "id" and name in given.model_fields_set:
            if mine == Subject.model_fields[name].default:
                blanks[name] = theirs
            else:
                (title, kept), (_, other) = in_words(name, mine), in_words(name, theirs)
                result.remarks.append(f"{known.id} keeps its {title} of {kept}; the file has {other}.")
    return register.edit(known.id, "imported", **blanks) if blanks else known


def _merge(register: Register, mouse: str, wanted: dict[tuple[date, Logged], list[Any]], result: Imported) -> None:
    logged, new = register.entries(mouse), []
    # What someone struck out by hand must not come back with the next import.
    replaced = {entry.about for entry in logged if entry.kind == Logged.STRUCK and entry.note == _REPLACED}
    stands = {entry.number for entry in standing(logged)}
    present = defaultdict(list)
    for entry in logged:
        if str(entry.number) not in replaced:
            present[entry.day, entry.kind].append(entry)
    for (day, kind), values in wanted.items():
        lacking = list(values if kind == Logged.TOP_UP else dict.fromkeys(values))
        for entry in present[day, kind]:
            if (value := {Logged.NOTE: entry.note, Logged.FREE_WATER: 1}.get(kind, entry.value)) in lacking:
                lacking.remove(value)
                result.known += 1
            elif entry.about == _IMPORTED and entry.number in stands:
                new.append(Entry(mouse, day, Logged.STRUCK, note=_REPLACED, about=str(entry.number)))
                result.replaced += 1
        for value in lacking:
            number, note = (None, value) if kind == Logged.NOTE else (value, "")
            new.append(Entry(mouse, day, kind, number, note, about=_IMPORTED))
            result.added[kind] += 1
    register.log(new)
