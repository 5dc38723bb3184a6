"""Reads tables as people save them (CSV, TSV, Excel), and writes tables that are safe to open in a spreadsheet."""

import csv
import io
import re
import zipfile
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path
from typing import Literal

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from analysis.output import writing
from protocols.errors import UserError

MAX_BYTES = 100_000_000
DateOrder = Literal["day-first", "month-first"]
_Rows = Iterator[tuple[int, list[str]]]

_HEADER_WITHIN_ROWS = 50
_MISSING = ["", "na", "n/a", "#n/a", "nan", "null", "none", "-", "–", "—"]
_FORMULA = r"^(?=\s*[=+\-@]|[\t\r])"


@dataclass
class Table:
    """The wanted columns of a file, as trimmed text. The index of `cells` is each row's line in the file."""

    path: Path
    cells: pd.DataFrame
    sheet: str = ""  # its name in a workbook
    others: pd.DataFrame = field(default_factory=pd.DataFrame)  # the columns not asked for, under their own headings

    def __contains__(self, column: str) -> bool:
        return column in self.cells

    def __len__(self) -> int:
        return len(self.cells)

    def text(self, column: str) -> "pd.Series[str]":
        """A column that the file lacks reads as empty cells."""
        if column not in self:
            return pd.Series("", self.cells.index, dtype="str")
        return self.cells[column].str.replace(r"^'(?=[=+\-@])", "", regex=True)  # undoes `write_table`

    def refuse(self, column: str, bad: "pd.Series[bool] | NDArray[np.bool_]", problem: str) -> None:
        """Raises a UserError at the first `bad` row, if any. `problem` follows the value and gives the remedy."""
        for line, value in islice(self.text(column)[np.asarray(bad)].items(), 1):
            raise UserError(f"{_place(self.path, self.sheet, line)}: {column} '{value[:60]}' {problem}")

    def numbers(self, column: str, unit: str = "", required: bool = False) -> NDArray[np.float64]:
        """NaN where a cell is empty. A cell may end in `unit`, and may have a decimal comma or digit groups."""
        text = self._filled(column, required)
        values = pd.to_numeric(text, errors="coerce")
        if values.count() < text.count():
            text = text.str.replace(rf"(?i)\s*{re.escape(unit)}$|(?<=\d)[\s'’](?=\d{{3}})", "", regex=True)
            values = pd.to_numeric(self._with_points(column, text.str.replace("−", "-")), errors="coerce")
        self.refuse(column, text.notna() & ~np.isfinite(values), "is not a number. Correct it or remove the row.")
        return values.to_numpy(float)

    def dates(self, column: str, order: DateOrder | None = None, required: bool = False) -> "pd.Series[pd.Timestamp]":
        """Dates and times as the wall clock showed them; NaT where a cell is empty.

        01/02/2024 takes its order from the column's other dates, or else from `order`.
        """
        text = self._filled(column, required).str.replace(
            r"(:\d\d(?:\.\d+)?)\s*(?:Z|UTC|[+-]\d\d:?\d\d)$", r"\1", regex=True
        )
        parts = text.str.extract(r"^(\d\d?)([-/.]) ?(\d\d?)\2 ?(\d{4}|\d\d)\b(.*)")
        first, second = parts[0].astype(float), parts[2].astype(float)
        day_first, month_first = (first > 12) | (parts[1] == "."), second > 12
        if day_first.any():
            self.refuse(column, month_first, "has the month first, and other rows the day. Write dates as 2024-02-13.")
        elif not month_first.any() and order is None:
            problem = "may have the day or the month first. Write dates as 2024-02-13."
            self.refuse(column, first.notna() & (first != second), problem)
        day, month = (0, 2) if day_first.any() or (order == "day-first" and not month_first.any()) else (2, 0)
        year = parts[3].where(parts[3].str.len() != 2, "20" + parts[3])
        text = text.where(first.isna(), year + "-" + parts[month] + "-" + parts[day] + parts[4])
        # Without a year, the parser would take "3" or "May" for a date.
        dated = text.where(text.str.contains(r"\d{4}|\d[- ][A-Za-z]{3}[- ]\d\d", na=False) & (text.str.len() > 7))
        dates = pd.to_datetime(dated, errors="coerce", format="mixed", utc=True).dt.tz_localize(None)
        serial = text.where(text.str.fullmatch(r"[3-6]\d{4}(\.\d+)?", na=False)).astype(float)
        dates = dates.where(serial.isna(), pd.to_datetime(serial, unit="D", origin="1899-12-30").dt.round("s"))
        self.refuse(column, text.notna() & dates.isna(), "is not a date. Write it as 2024-02-13.")
        return dates

    def _filled(self, column: str, required: bool) -> "pd.Series[str]":
        text = self.text(column)
        missing = text.str.lower().isin(_MISSING)
        self.refuse(column, missing & required, "is missing. Fill it in or remove the row.")
        return text.mask(missing)

    def _with_points(self, column: str, text: "pd.Series[str]") -> "pd.Series[str]":
        """The column's own values tell whether a comma is its decimal mark or groups its digits."""
        either = text.str.fullmatch(r"[+-]?[1-9]\d{0,2}[.,]\d{3}", na=False)
        comma = ~either & text.str.fullmatch(r"[+-]?[\d.]*,\d+([eE].*)?", na=False)
        point = ~either & text.str.fullmatch(r"[+-]?[\d,]*\.\d+([eE].*)?", na=False)
        group = "." if comma.any() and not point.any() else ","
        problem = "may be a decimal or thousands. Write the column with decimal points and no digit groups."
        self.refuse(column, either & text.str.contains(group, regex=False, na=False), problem)
        grouped = text.str.fullmatch(rf"[+-]?[1-9]\d{{0,2}}([{group}]\d{{3}})+([.,]\d+)?", na=False)
        return text.mask(grouped, text.str.replace(group, "")).str.replace(",", ".")


class NoTableError(UserError):
    """No header has the required columns, or no rows stand under it."""


def read_tables(
    path: Path, required: Mapping[str, Sequence[str]], optional: Mapping[str, Sequence[str]] = {}, or_else: str = ""
) -> list[Table]:
    """The one table of a text file, or one for each sheet that has the required columns and some rows.

    A header is the first row, with any separator, that has those columns. Case, spaces and punctuation are ignored.
    Each mapping gives a column's name and its other names, best first. `or_else` is a remedy for a missing one.
    """
    names = {name: [_plain(each) for each in (name, *others)] for name, others in {**required, **optional}.items()}
    closest: tuple[int, list[str], list[str]] = (-1, list(required), [])
    tables = []
    for sheet, rows in _readings(path):
        for _, header in islice(rows, _HEADER_WITHIN_ROWS):
            plain = [_plain(cell) for cell in header]
            found = {name: plain.index(each) for name in names for each in names[name][::-1] if each in plain}
            lacking = [name for name in required if name not in found]
            if not lacking:
                for index in found.values():
                    if plain.count(plain[index]) > 1:
                        raise UserError(f"{path} has two columns named '{header[index]}'. Rename or remove one.")
                tables.append(_body(path, sheet, rows, header, found))
                break
            closest = max(closest, (len(found) * 1000 + len(header), lacking, header), key=lambda each: each[0])
        if tables and not sheet:
            break
    if filled := [table for table in tables if len(table)]:
        return filled
    if tables:
        raise NoTableError(f"{path} has no rows under its header. Choose another file.")
    _, lacking, header = closest
    wanted = "; ".join(" or ".join((name, *required[name][:3])) for name in lacking)
    has = f" It has: {', '.join(header)[:300]}." if header else ""
    raise NoTableError(f"{path} has no column named {wanted}.{has} Give the column that name in a header row.{or_else}")


def read_table(path: Path, required: Mapping[str, Sequence[str]], optional: Mapping[str, Sequence[str]] = {}) -> Table:
    table, *more = read_tables(path, required, optional)
    if more:
        raise UserError(
            f"{path} has such a table on both sheet {table.sheet} and sheet {more[0].sheet}. "
            "Save the one to use as a file of its own."
        )
    return table


def read_numbers(path: Path, unit: str = "") -> NDArray[np.float64]:
    """One number a line, with or without a title or a heading above them."""
    rows = [(line, [cell for cell in row if cell]) for line, row in next(_readings(path, ";"))[1]]
    cells = pd.Series({line: ";".join(row).rstrip(",") for line, row in rows}, dtype="str")
    number = rf"[-+−]?[.,]?\d[^a-z]*(e[-+]?\d+)?\s*({re.escape(unit)})?"
    spoilt = r"\S+ \d+[.,]\d+|#\S+[!?]|nan|inf|#?n/a"  # a first value that must not pass for a heading
    labelled = cells.str.fullmatch(r"[-+−]?\d*[.,]\d+\s*[,;\t]\s*[^\d\s].*")
    started = (labelled | cells.str.fullmatch(f"{number}|{spoilt}", case=False)).cummax()
    if not started.any():
        raise UserError(f"{path} has no numbers in it. Give a file with one number on each line.")
    table = Table(path, cells[started & (cells != "")].to_frame("value"))
    # It may say which lines count, as in "5.2,lick" and "6.0,reward".
    table.refuse("value", labelled[table.cells.index], "has a second column. Keep only the numbers that you want read.")
    return table.numbers("value", unit, required=True)


def read_text(path: Path) -> str:
    try:
        _check_size(path, path.stat().st_size)
        return path.read_text(encoding="utf-8-sig")
    except OSError as error:
        raise UserError(f"Cannot read {path}: {error.strerror}. Check the path.") from None
    except UnicodeDecodeError:
        raise UserError(f"{path} is not UTF-8 text. Save it again as 'CSV UTF-8' or as .xlsx.") from None


def write_table(table: pd.DataFrame, path: Path) -> None:
    """Writes CSV. Text that a spreadsheet would run as a formula gets an apostrophe in front."""
    safe = table.copy(deep=False)
    for name, column in table.items():
        if column.dtype.kind == "O":
            safe[name] = column.astype("string").str.replace(_FORMULA, "'", regex=True)
    # Excel needs a byte-order mark to read θ or µ; other programs are better off without one.
    text = safe.to_csv(index=False, lineterminator="\r\n")
    with writing(path):
        path.write_text(text, encoding="utf-8" if text.isascii() else "utf-8-sig", newline="")


def _place(path: Path, sheet: str, line: object) -> str:
    return f"{path}, sheet {sheet}, line {line}" if sheet else f"{path}, line {line}"


def _plain(name: str) -> str:
    return re.sub(r"[\W_]+", "", name.casefold()).replace("μ", "u")


def _check_size(path: Path, size_bytes: int) -> None:
    if size_bytes > MAX_BYTES:
        raise UserError(f"{path} holds over {MAX_BYTES // 1_000_000} MB. Split it into smaller files.")


def _readings(path: Path, separators: str = ",;\t| ") -> Iterator[tuple[str, _Rows]]:
    """The ways to take a file as rows: one for each sheet, with its name, or for each separator."""
    if path.suffix.lower() in (".xlsx", ".xlsm"):
        yield from ((name, _filled_rows(rows)) for name, rows in _sheets(path).items())
        return
    text = read_text(path)
    for separator in separators:
        yield "", _filled_rows(_split(path, text, separator))


def _split(path: Path, text: str, separator: str) -> _Rows:
    reader = csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True)
    try:
        for row in reader:
            yield reader.line_num, row
    except csv.Error as error:
        raise UserError(f"{path}, line {reader.line_num}: {error}. Save it again as CSV.") from None


def _sheets(path: Path) -> dict[str, _Rows]:
    try:
        with zipfile.ZipFile(path) as archive:
            _check_size(path, sum(part.file_size for part in archive.infolist()))
        sheets = pd.read_excel(path, sheet_name=None, header=None, dtype=str, na_filter=False, engine="openpyxl")
    except (OSError, zipfile.BadZipFile, ValueError, KeyError, SyntaxError) as error:
        raise UserError(f"Cannot read {path} as an Excel file: {error}. Check the path, or save it again.") from None
    return {name: enumerate(sheet.fillna("#ERROR!").to_numpy().tolist(), 1) for name, sheet in sheets.items()}


def _filled_rows(rows: _Rows) -> _Rows:
    for line, row in rows:
        cells = [cell.strip() for cell in row]
        is_comment = cells and cells[0].startswith("# ")
        if any(cells) and not is_comment:
            yield line, cells


def _body(path: Path, sheet: str, rows: _Rows, header: list[str], columns: dict[str, int]) -> Table:
    kept = {}
    for line, row in rows:
        if any(row[len(header) :]):
            raise UserError(
                f"{_place(path, sheet, line)} has {len(row)} cells under {len(header)} headings. "
                "Put quotes round a cell that has the separator in it, or add the heading."
            )
        if row != header:
            kept[line] = row[: len(header)] + [""] * (len(header) - len(row))
    cells = pd.DataFrame(list(kept.values()), index=list(kept), columns=range(len(header)), dtype="str")
    others = [index for index in range(len(header)) if index not in columns.values()]
    return Table(
        path,
        cells[list(columns.values())].set_axis(list(columns), axis="columns"),
        sheet,
        cells[others].set_axis([header[index] for index in others], axis="columns"),
    )
