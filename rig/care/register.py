"""The register of mice and the log of their care: one SQLite file. This module alone knows its format."""

import difflib
import json
import re
import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from datetime import date, datetime
from enum import StrEnum
from pathlib import Path
from typing import Any, NamedTuple

from protocols.errors import UserError
from rig.care.subject import Subject, in_words, tidy_name

FORMAT_VERSION = 1
FILE_NAME = "subjects.sqlite"

_SCHEMA = f"""
BEGIN IMMEDIATE;
CREATE TABLE IF NOT EXISTS identity AS SELECT lower(hex(randomblob(4))) AS id;
CREATE TABLE IF NOT EXISTS subjects (key TEXT PRIMARY KEY, json TEXT NOT NULL);
CREATE TABLE IF NOT EXISTS log (
    subject TEXT NOT NULL, day TEXT NOT NULL, kind TEXT NOT NULL, value REAL, note TEXT NOT NULL,
    person TEXT NOT NULL, about TEXT NOT NULL, number INTEGER PRIMARY KEY, written_at TEXT NOT NULL);
CREATE INDEX IF NOT EXISTS log_by_subject ON log (subject, day);
CREATE TABLE IF NOT EXISTS sessions (
    parent TEXT NOT NULL, name TEXT NOT NULL, json TEXT NOT NULL, PRIMARY KEY (parent, name));
PRAGMA user_version = {FORMAT_VERSION};
COMMIT;
"""


class Logged(StrEnum):
    """Kinds of entry, with what `value` and `about` hold. Their names are stored, so they never change."""

    WEIGHT = "weight"  # g, implant included; "import" if it came from a spreadsheet
    TOP_UP = "top-up"  # ml; the same
    DAY_TOTAL = "day total"  # ml by every route, from a spreadsheet
    OVERRIDE = "override"  # the weight in g that it lets run
    TEST_DROP = "test drop"  # about a rig, and of no subject
    WATER_CAME = "water came"  # about a session
    SPOUT_BLOCKED = "spout blocked"  # about a session; or, of no subject, about a rig, and the note is since when
    SESSION_STRUCK = "session struck out"  # about a session that was not this mouse's
    FREE_WATER = "free water"  # for that day alone; it may be logged ahead
    STATUS = "status"  # about is "old>new", and it holds from its day on
    BASELINE = "baseline"  # the same, in g; with no old, it holds for every day
    IMPLANT = "implant"  # the same
    EDIT = "edit"  # the note says what else changed in the register
    NOTE = "note"
    STRUCK = "struck out"  # about is the number of the entry that no longer counts


DATED_FIELDS = {Logged.STATUS: "status", Logged.BASELINE: "baseline_g", Logged.IMPLANT: "implant_g"}


class Entry(NamedTuple):
    subject: str
    day: date
    kind: Logged
    value: float | None = None
    note: str = ""
    person: str = ""
    about: str = ""
    number: int | None = None
    written_at: str = ""


def standing(entries: list[Entry]) -> list[Entry]:
    """The entries that have not been struck out."""
    struck = {entry.about for entry in entries if entry.kind == Logged.STRUCK}
    return [entry for entry in entries if entry.kind != Logged.STRUCK and str(entry.number) not in struck]


def as_on(day: date, subject: Subject, entries: Iterable[Entry]) -> Subject:
    """The mouse with that day's status, baseline and implant. Of two changes, the later written holds."""
    values: dict[str, object] = {}
    for entry in sorted((each for each in entries if each.kind in DATED_FIELDS), key=lambda each: each.number or 0):
        old, new = entry.about.split(">")
        field, read = DATED_FIELDS[entry.kind], str if entry.kind == Logged.STATUS else float
        if entry.day <= day or not old:
            values[field] = read(new)
        else:
            values.setdefault(field, read(old))
    return subject.model_copy(update=values) if values else subject


def key_of(name: str) -> str:
    """Names that differ only in letter case or spacing are one mouse."""
    return tidy_name(name).casefold()


class Register:
    """The log is append-only: a mistake is struck out by a later entry. Several processes may use one register."""

    def __init__(self, data: Path) -> None:
        self.data = data
        self._db: sqlite3.Connection | None = None

    def subjects(self) -> list[Subject]:
        """M2 comes before M10, as on the rack."""
        rows = self._read("SELECT key, json FROM subjects")
        rows.sort(key=lambda row: re.sub(r"\d+", lambda digits: digits[0].zfill(20), row[0]))
        return [Subject.model_validate_json(text) for _, text in rows]

    def find(self, name: str) -> Subject | None:
        rows = self._read("SELECT json FROM subjects WHERE key = ?", key_of(name))
        return Subject.model_validate_json(rows[0][0]) if rows else None

    def subject(self, name: str) -> Subject:
        if found := self.find(name):
            return found
        near = difflib.get_close_matches(name, [subject.id for subject in self.subjects()], n=1, cutoff=0.5)
        guess = f" Did you mean '{near[0]}'?" if near else ""
        raise UserError(
            f"'{name}' is not in the register.{guess} Add a new mouse in the window, or with `cuerig subjects add`."
        )

    def add(self, subject: Subject) -> Subject:
        with self.transaction() as db:
            if known := self.find(subject.id):
                raise UserError(f"'{known.id}' is already in the register. Edit it, or choose another name.")
            if subject.go_tone is None:
                subject = subject.changed(go_tone=self._rarer_tone(subject.sex))
            db.execute("INSERT INTO subjects VALUES (?, ?)", [key_of(subject.id), subject.model_dump_json()])
        return subject

    def edit(self, name: str, person: str = "", reason: str = "", since: date | None = None, **changes: Any) -> Subject:
        """Logs each change. A status, baseline or implant holds from `since`, and earlier days keep theirs."""
        with self.transaction() as db:
            old, since = self.subject(name), since or date.today()
            new, then = old.changed(**changes, id=old.id), as_on(since, old, self.entries(old.id))
            if new.baseline_g is None and old.baseline_g is not None:
                raise UserError(f"Without a baseline {old.id} would have no weight limit. Give one.")
            db.execute("UPDATE subjects SET json = ? WHERE key = ?", [new.model_dump_json(), key_of(name)])
            kinds = {field: kind for kind, field in DATED_FIELDS.items()}
            backdated = {field: pair for field, pair in then.differences(new).items() if field in changes}
            for field, (was, now) in (old.differences(new) | backdated).items():
                (title, before), (_, after) = in_words(field, was), in_words(field, now)
                note = f"{title.capitalize()} changed from {before} to {after}" + f": {reason}" * bool(reason)
                if field in kinds:
                    # No day was judged before there was a baseline, so the first holds for all of them.
                    about = f"{was if old.baseline_g or field == 'status' else ''}>{now}"
                    self.log([Entry(old.id, since, kinds[field], None, note, person, about)])
                else:
                    self.log([Entry(old.id, date.today(), Logged.EDIT, None, note, person)])
        return new

    def log(self, entries: Iterable[Entry]) -> None:
        now = datetime.now().astimezone().isoformat(timespec="seconds")
        rows = [(each.subject, each.day.isoformat(), *each[2:7], None, now) for each in entries]
        with self.transaction() as db:
            db.executemany("INSERT INTO log VALUES (?,?,?,?,?,?,?,?,?)", rows)

    def entries(self, subject: str) -> list[Entry]:
        """A mouse's entries by day, struck out or not. The subject "" has those about rigs."""
        rows = self._read("SELECT * FROM log WHERE subject = ? ORDER BY day, number", subject)
        return [Entry(subject, date.fromisoformat(day), Logged(kind), *rest) for _, day, kind, *rest in rows]

    def session_summaries(self, parent: str) -> dict[str, dict[str, Any]]:
        rows = self._read("SELECT name, json FROM sessions WHERE parent = ?", parent)
        return {name: json.loads(text) for name, text in rows}

    def keep_session_summaries(self, parent: str, summaries: dict[str, dict[str, Any]]) -> None:
        rows = [(parent, name, json.dumps(summary)) for name, summary in summaries.items()]
        with self.transaction() as db:
            db.executemany("INSERT OR REPLACE INTO sessions VALUES (?, ?, ?)", rows)

    def snapshot(self, folder: Path) -> Path:
        """Writes a consistent copy. Its name is this register's own, so a new register never replaces an old one."""
        with self._connected() as db:
            target = folder / f"subjects-{db.execute('SELECT id FROM identity').fetchone()[0]}.sqlite"
            with closing(sqlite3.connect(target)) as copy:
                db.backup(copy)
        return target

    @contextmanager
    def transaction(self) -> Iterator[sqlite3.Connection]:
        """All the writes inside it are made, or none."""
        with self._connected() as db:
            if db.in_transaction:
                yield db
                return
            with db:
                db.execute("BEGIN IMMEDIATE")
                yield db

    def _rarer_tone(self, sex: str) -> str:
        """Balances the go tone within each sex, and then over all mice."""
        query = """SELECT total(sign * (json_extract(json, '$.sex') = ?)), total(sign) FROM
                   (SELECT json, iif(json_extract(json, '$.go_tone') = 'high', 1, -1) AS sign FROM subjects)"""
        within_sex, overall = self._read(query, sex)[0]
        return "low" if (within_sex or overall) > 0 else "high"

    def _read(self, query: str, *values: object) -> list[Any]:
        if self._db is None and not (self.data / FILE_NAME).exists():
            return []
        with self._connected() as db:
            return db.execute(query, values).fetchall()

    @contextmanager
    def _connected(self) -> Iterator[sqlite3.Connection]:
        if self._db is not None:
            yield self._db
            return
        path = self.data / FILE_NAME
        try:
            self.data.mkdir(parents=True, exist_ok=True)
            with closing(sqlite3.connect(path, timeout=10, isolation_level=None)) as self._db:
                (stored,) = self._db.execute("PRAGMA user_version").fetchone()
                if stored > FORMAT_VERSION:
                    raise UserError(f"{path} was written by a newer cuerig (format {stored}). Update cuerig.")
                if not stored:
                    self._db.executescript(_SCHEMA)
                yield self._db
        except (OSError, sqlite3.Error) as error:
            raise UserError(
                f"Cannot use the register {path}: {error}. Check that the disk has room and can be written to. "
                "If the file is damaged, put back its copy from the second folder."
            ) from None
        finally:
            self._db = None
