"""Which sessions an analysis is given, and which of them it must skip."""

from collections import defaultdict
from collections.abc import Iterable
from datetime import datetime
from pathlib import Path
from typing import NamedTuple

from analysis.importing.trials import is_simulated
from analysis.record import FILE_NAME, Header, Reader, find_sessions
from analysis.session import Session, load_session
from protocols.errors import UserError


class Skipped(NamedTuple):
    path: str
    reason: str


class Catalogue(NamedTuple):
    sessions: dict[Path, Header]  # in order of time
    tables: list[Path]
    skipped: list[Skipped]
    simulated: bool


def catalogue(paths: Iterable[Path | str], simulated: bool = False) -> Catalogue:
    """Folders are searched for sessions; files are trial tables. Dry runs count only if alone or asked for."""
    folders, tables, skipped = list[Path](), list[Path](), list[Skipped]()
    for path in map(Path, paths):
        if not path.exists():
            raise UserError(f"{path} does not exist. Give a session's folder, a folder of sessions or a trial table.")
        if path.is_file() and path.name != FILE_NAME:
            tables.append(path.resolve())
        elif found := find_sessions(path):
            folders += [folder.resolve() for folder in found]
        else:
            skipped.append(Skipped(str(path), f"There is no {FILE_NAME} in or below this folder."))
    headers: dict[Path, Header] = {}
    copies = defaultdict(list)
    for folder in dict.fromkeys(folders):
        try:
            with Reader(folder) as reader:
                headers[folder] = header = reader.header
            copies[header.subject, header.started_at, header.seed].append(folder)
        except UserError as error:
            skipped.append(Skipped(str(folder), str(error)))
    for same in (each for each in copies.values() if len(each) > 1):
        fullest, *spare = sorted(same, key=_rows_held, reverse=True)
        for folder in spare:
            del headers[folder]
            skipped.append(Skipped(str(folder), f"It is a copy of {fullest}."))
    is_dry = {folder: header.simulated for folder, header in headers.items()} | {
        each: is_simulated(each) for each in tables
    }
    simulated = simulated or all(is_dry.values())
    reason = "It is real, and --simulated was given." if simulated else "It is simulated, and others are real."
    others = {path for path in is_dry if is_dry[path] != simulated}
    skipped += [Skipped(str(path), f"{reason} The two are never pooled.") for path in sorted(others)]
    in_order = sorted(headers.items(), key=lambda item: datetime.fromisoformat(item[1].started_at))
    sessions = {folder: header for folder, header in in_order if folder not in others}
    return Catalogue(sessions, [each for each in dict.fromkeys(tables) if each not in others], skipped, simulated)


def _rows_held(folder: Path) -> int:
    """A copy may have been made while the session ran, or without its -wal file, or have broken off."""
    try:
        with Reader(folder) as reader:
            rows = reader.read_new("trials", "events")
    except UserError:
        return -1
    return len(rows.trials) + len(rows.events)


def load_scored(folder: Path) -> Session | Skipped:
    try:
        session = load_session(folder)
    except UserError as error:
        return Skipped(str(folder), str(error))
    if (session.trials["outcome"] == "aborted").all():
        return Skipped(str(folder), "It is empty: no trial was scored.")
    return session


def nothing_left(skipped: list[Skipped]) -> UserError:
    return UserError("\n".join(["There is no session to analyse.", *(f"{path}: {why}" for path, why in skipped)]))
