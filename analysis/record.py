"""The session record: one folder, one append-only SQLite file. This module alone knows its format."""

import json
import re
import sqlite3
from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager, suppress
from dataclasses import asdict, dataclass, field, fields
from datetime import datetime
from functools import partial
from importlib.metadata import version
from itertools import count
from pathlib import Path
from typing import Any, Self
from urllib.parse import quote

import numpy as np
from numpy.typing import NDArray

from protocols.errors import UserError
from protocols.events import Event, Kind, Step, Trial
from protocols.spec import Protocol

FORMAT_VERSION = 1
FILE_NAME = "session.sqlite"
WEIGHTS_FILE = "lstm.npz"

_SCHEMA = """
CREATE TABLE header (json TEXT NOT NULL);
CREATE TABLE protocols (from_trial INTEGER NOT NULL, json TEXT NOT NULL);
CREATE TABLE steps (
    step INTEGER NOT NULL, trial INTEGER NOT NULL, block INTEGER NOT NULL, onset_s REAL NOT NULL,
    phase INTEGER NOT NULL, cue INTEGER NOT NULL, theta REAL NOT NULL, follows INTEGER NOT NULL,
    kept INTEGER NOT NULL);
CREATE TABLE onsets (step INTEGER NOT NULL, measured_s REAL NOT NULL);
CREATE TABLE trials (
    trial INTEGER NOT NULL, block INTEGER NOT NULL, theta REAL NOT NULL, start_s REAL NOT NULL,
    safe_onset_s REAL, lick_s REAL, outcome TEXT NOT NULL, wait_steps INTEGER, wait_s REAL,
    reward_ul REAL NOT NULL, probe INTEGER NOT NULL, aided INTEGER NOT NULL);
CREATE TABLE licks (time_s REAL NOT NULL);
CREATE TABLE events (time_s REAL NOT NULL, kind TEXT NOT NULL, detail TEXT NOT NULL, trial INTEGER, value REAL);
CREATE TABLE signal (start_s REAL NOT NULL, millivolts BLOB NOT NULL);
CREATE INDEX signal_by_time ON signal (start_s);
"""
STEP_DTYPE = np.dtype([(name, "f8" if kind is float else "i8") for name, kind in Step.__annotations__.items()])


@dataclass(frozen=True)
class Header:
    subject: str
    seed: int
    simulated: bool
    started_at: str = field(default_factory=lambda: datetime.now().astimezone().isoformat())
    software_version: str = field(default_factory=lambda: version("cuerig"))
    sample_rate_hz: float = 0.0  # of the raw lick signal; 0 where there is none
    lick_threshold_v: float | None = None
    rig: dict[str, Any] = field(default_factory=dict)
    calibrations: dict[str, Any] = field(default_factory=dict)
    weights_sha256: str = ""
    weights_note: str = ""  # how the protocol differs from the one that the network was trained on
    virtual_mouse: str = ""
    subject_details: dict[str, Any] = field(default_factory=dict)  # from the register, on the day


@dataclass
class Rows:
    """Rows of the record: those to append in one transaction, or those read since the last read."""

    protocols: list[tuple[int, Protocol]] = field(default_factory=list)  # each with its first trial
    steps: list[Step] = field(default_factory=list)
    onsets: list[tuple[int, float]] = field(default_factory=list)  # (step, measured onset in s)
    trials: list[Trial] = field(default_factory=list)
    licks: list[float] = field(default_factory=list)
    events: list[Event] = field(default_factory=list)
    signal: list[tuple[float, NDArray[np.float64]]] = field(default_factory=list)  # (start in s, volts)

    @property
    def water_ul(self) -> float:
        """By every route, voided trials included."""
        return sum(event.value or 0.0 for event in self.events if event.kind == Kind.VALVE)

    @property
    def voided(self) -> set[int | None]:
        return {event.trial for event in self.events if event.kind == Kind.VOID}

    @property
    def scored(self) -> int:
        """Trials that were neither aborted nor voided."""
        voided = self.voided
        return sum(trial.outcome != "aborted" and trial.trial not in voided for trial in self.trials)

    def extend(self, later: "Rows") -> None:
        for name, rows in vars(later).items():
            getattr(self, name).extend(rows)


def steps_array(steps: list[Step]) -> NDArray[np.void]:
    return np.fromiter(steps, STEP_DTYPE, len(steps))


def folder_name(text: str) -> str:
    """`text` as one harmless path component, on Windows too."""
    name = re.sub(r"[^\w-]+", "_", text).strip("_")[:60] or "unnamed"
    return f"{name}_" if re.fullmatch(r"(?i)con|prn|aux|nul|com\d|lpt\d", name) else name


def create(parent: Path, header: Header, protocol: Protocol, files: Mapping[str, bytes] = {}) -> Path:
    """Makes a new session folder under `parent`, with `files` in it. It never reuses a folder."""
    stem = f"{datetime.fromisoformat(header.started_at):%Y-%m-%d_%H%M%S}{'_simulated' * header.simulated}"
    try:
        parent.mkdir(parents=True, exist_ok=True)
        for attempt in count(1):
            folder = parent / (stem if attempt == 1 else f"{stem}_{attempt}")
            try:
                folder.mkdir()
                break
            except FileExistsError:
                continue
        for name, content in files.items():
            (folder / name).write_bytes(content)
        with Writer(folder) as writer:
            writer.initialise(header, protocol)
    except (OSError, sqlite3.Error) as error:
        raise UserError(f"Cannot store a session in {parent}: {error}. Choose another data folder.") from None
    return folder


class _Database:
    _db: sqlite3.Connection

    def close(self) -> None:
        self._db.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


class Writer(_Database):
    def __init__(self, folder: Path) -> None:
        self._db = sqlite3.connect(folder / FILE_NAME, check_same_thread=False)
        self._db.execute("PRAGMA journal_mode = WAL")
        self._db.execute("PRAGMA synchronous = NORMAL")
        self._db.execute("PRAGMA wal_autocheckpoint = 20000")  # an append must not wait for one

    def initialise(self, header: Header, protocol: Protocol) -> None:
        self._db.executescript(f"BEGIN; {_SCHEMA} PRAGMA user_version = {FORMAT_VERSION};")
        self._db.execute("INSERT INTO header VALUES (?)", [json.dumps(asdict(header))])
        self.append(Rows(protocols=[(0, protocol)]))

    def append(self, rows: Rows) -> None:
        """Writes all of `rows` or none of them."""
        tables: dict[str, list[Any]] = vars(rows) | {
            "protocols": [(first, protocol.model_dump_json()) for first, protocol in rows.protocols],
            "licks": [(time_s,) for time_s in rows.licks],
            "signal": [(start_s, np.rint(volts * 1000).astype("<i2").tobytes()) for start_s, volts in rows.signal],
        }
        with self._db:
            for name, values in tables.items():
                if values:
                    self._db.executemany(f"INSERT INTO {name} VALUES ({','.join('?' * len(values[0]))})", values)

    def checkpoint(self) -> None:
        """Forces what is written onto the disk itself, so that it outlasts a power cut."""
        self._db.execute("PRAGMA wal_checkpoint(PASSIVE)")


class Reader(_Database):
    """Reads a record, finished, cut short or still being written."""

    def __init__(self, session: Path | str) -> None:
        session = Path(session)
        self.folder = session.parent if session.name == FILE_NAME else session
        path = (self.folder / FILE_NAME).absolute()
        if not path.is_file():
            raise UserError(f"{session} is not a session: it has no {FILE_NAME}. Give a session's folder.")
        self._read = dict.fromkeys((each.name for each in fields(Rows) if each.name != "signal"), 0)
        with self._naming_damage():
            self._db = _open_to_read(path)
            try:
                self.header = self._read_header()
            except BaseException:
                self.close()
                raise

    def read_new(self, *only: str) -> Rows:
        """Everything but the raw signal that was appended since the last call, as of one instant; or `only` tables."""
        with self._naming_damage(), self._db:
            self._db.execute("BEGIN")
            new = {
                name: self._db.execute(f"SELECT * FROM {name} WHERE rowid > ? ORDER BY rowid", [read]).fetchall()
                if name in (only or self._read)
                else []
                for name, read in self._read.items()
            }
            for name, rows in new.items():
                self._read[name] += len(rows)
            return Rows(
                protocols=[(first, Protocol.model_validate_json(text)) for first, text in new["protocols"]],
                steps=list(map(Step._make, new["steps"])),
                onsets=new["onsets"],
                trials=list(map(Trial._make, new["trials"])),
                licks=[time_s for (time_s,) in new["licks"]],
                events=list(map(Event._make, new["events"])),
            )

    def signal(self, start_s: float = 0, end_s: float = np.inf) -> list[tuple[float, NDArray[np.float32]]]:
        """The chunks of the raw lick signal that overlap the interval, each as (start in s, volts)."""
        query = """SELECT start_s, millivolts FROM signal WHERE start_s < ?2
                   AND start_s >= ifnull((SELECT max(start_s) FROM signal WHERE start_s <= ?1), 0) ORDER BY 1"""
        with self._naming_damage():
            chunks = self._db.execute(query, [start_s, end_s]).fetchall()
            return [(first_s, np.frombuffer(data, "<i2") / np.float32(1000)) for first_s, data in chunks]

    def signal_end_s(self) -> float:
        """The time up to which the raw signal is recorded; 0 where there is none."""
        query = "SELECT start_s, length(millivolts) / 2 FROM signal ORDER BY start_s DESC LIMIT 1"
        with self._naming_damage():
            last = self._db.execute(query).fetchone()
        return float(last[0] + last[1] / self.header.sample_rate_hz) if last else 0.0

    def _read_header(self) -> Header:
        self._db.execute("PRAGMA query_only = ON")
        (stored,) = self._db.execute("PRAGMA user_version").fetchone()
        if stored > FORMAT_VERSION:
            raise UserError(f"{self.folder} was written by a newer cuerig (format {stored}). Update cuerig.")
        return Header(**json.loads(self._db.execute("SELECT json FROM header").fetchone()[0]))

    @contextmanager
    def _naming_damage(self) -> Iterator[None]:
        try:
            yield
        except (sqlite3.Error, ValueError, TypeError) as error:
            raise UserError(
                f"{self.folder / FILE_NAME} is damaged or empty ({error}). "
                "Copy the whole session folder again, with its -wal file, to a folder that you can write to."
            ) from None


def _open_to_read(path: Path) -> sqlite3.Connection:
    """WAL mode needs to write beside the file, which an archive forbids. With no -wal file, the main one is whole."""
    connect = partial(sqlite3.connect, check_same_thread=False, isolation_level=None)
    db = connect(path)
    try:
        db.execute("PRAGMA user_version")
    except sqlite3.Error as error:
        db.close()
        log = path.with_name(f"{FILE_NAME}-wal")
        forbidden = error.sqlite_errorname.startswith(("SQLITE_READONLY", "SQLITE_CANTOPEN"))
        if not forbidden or (log.exists() and log.stat().st_size):
            raise
        # `Path.as_uri` would make a Windows share's server the URI's host, which SQLite refuses.
        return connect(f"file:///{quote(path.as_posix().removeprefix('/'))}?immutable=1", uri=True)
    return db


def settle(folder: Path) -> None:
    """Moves what is in the -wal file into the main one, so that a reader's closing no longer changes the files."""
    with suppress(sqlite3.Error), closing(sqlite3.connect(folder / FILE_NAME)) as db:
        db.execute("PRAGMA wal_checkpoint(TRUNCATE)")


def find_sessions(path: Path) -> list[Path]:
    """The session folders at or below `path`, in order of subject and time."""
    if path.name == FILE_NAME:
        return [path.parent]
    return sorted(found.parent for found in path.rglob(FILE_NAME))
