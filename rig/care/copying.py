"""The second copy of finished sessions and of the register. It deletes no data, here or there."""

import hashlib
import json
import os
import shutil
import sys
import tempfile
import time
from contextlib import suppress
from dataclasses import asdict, dataclass, field
from itertools import count
from pathlib import Path
from threading import Thread

from filelock import FileLock, Timeout

from analysis import record
from protocols.errors import UserError
from rig.care import lab, register
from rig.care.history import stamp_of
from rig.care.lab import load_lab
from rig.session.processes import start_detached
from rig.session.running import address_of, running_sessions

SUMS_FILE = "SHA256SUMS"
_STATE_FILE = "copies.json"
_WAIT_FOR_OTHER_COPY_S = 60
_STARTS_WITHIN_S = 60


@dataclass
class _State:
    """Kept on the local disk, so that the window need not touch a drive that may hang. It can be rebuilt."""

    folder: str
    copied: dict[str, tuple[str, str]] = field(default_factory=dict)  # by session: its stamp, and its copy's name
    problem: str = ""


def start_copying(data: Path) -> None:
    """Copies in a process of its own, so that a drive that hangs holds up nothing. What fails is tried again later."""
    with suppress(UserError, OSError):
        if load_lab(data).copy_folder:
            process = start_detached("rig.care.copying")
            Thread(target=process.wait, daemon=True).start()
            assert process.stdin and process.stdout
            with process.stdin, process.stdout:
                process.stdin.write(os.fsencode(data))


def describe_copies(data: Path) -> tuple[str, bool]:
    """A line on the state of the copies, and whether it needs attention."""
    folder = load_lab(data).copy_folder
    if not folder:
        return "Sessions are kept on this PC only. Choose a folder for a second copy in Lab settings.", False
    state = _load_state(data, folder)
    known = {name: stamp for name, (stamp, _) in state.copied.items()}
    due = sum(known.get(name) != stamp for name, stamp in _finished(data).items())
    text = (
        f"Sessions not yet copied to {folder}: {due}."
        if due
        else f"Every finished session has a verified copy in {folder}."
    )
    return f"{text} {state.problem}".strip(), bool(state.problem)


def copy_sessions(data: Path, check: bool = False) -> tuple[list[Path], list[str]]:
    """Copies what is due. Returns the new copies and the problems. With `check`, it reads old copies again too."""
    folder = load_lab(data).copy_folder
    if not folder:
        raise UserError(
            f"No second folder is set. Choose it in Lab settings, or set copy_folder in {data / 'lab.toml'}."
        )
    try:
        with FileLock(data / "copies.lock", timeout=_WAIT_FOR_OTHER_COPY_S):
            state = _load_state(data, folder)
            made, problems = _copy_due(data, state, check)
            state.problem = problems[0] if problems else ""
            draft = data / f"{_STATE_FILE}.new"
            draft.write_text(json.dumps(asdict(state)), encoding="utf-8")
            draft.replace(data / _STATE_FILE)
    except Timeout:
        return [], ["Another copy is still under way."]
    except OSError as error:
        raise UserError(f"Cannot write in {data}: {error.strerror}. Make room on its disk.") from None
    return made, problems


def _copy_due(data: Path, state: _State, check: bool) -> tuple[list[Path], list[str]]:
    root, made, problems = Path(state.folder), list[Path](), list[str]()
    # The folder is never made here: where a drive is missing, that could put the copies on the local disk.
    if not os.path.isdir(root):  # noqa: PTH112 - Path.is_dir raises on some network errors
        return [], [f"{root} cannot be reached. The sessions are safe on this PC, and are copied once it is back."]
    if root.resolve().is_relative_to(data.resolve()):
        return [], [f"{root} is inside the data folder. Choose a second folder on another disk."]
    for name, stamp in _finished(data).items():
        source, target = data / name, root / name
        try:
            copied_stamp, copy_name = state.copied.get(name, ("", ""))
            old = target.with_name(copy_name or target.name)
            if copied_stamp == stamp and (old / SUMS_FILE).exists():
                if not check or _is_intact(old):
                    continue
                problems.append(f"{old} no longer matches its checksums. A new copy is made beside it.")
            state.copied.pop(name, None)
            if _is_starting(source):
                continue
            record.settle(source)
            stamp = stamp_of(source)
            made.append(_copy_session(source, target))
            state.copied[name] = (stamp, made[-1].name)
        except OSError as error:
            problems.append(f"{name} is not copied yet: {error}.")
    try:
        if (data / register.FILE_NAME).exists():
            _copy_register(data, root / "registers")
    except (OSError, UserError) as error:
        problems.append(f"The register is not copied yet: {error}.")
    return made, problems


def _is_starting(session: Path) -> bool:
    """An engine makes its record a moment before it lists itself as running."""
    if abs(time.time() - (session / record.FILE_NAME).stat().st_mtime) > _STARTS_WITHIN_S:
        return False
    with suppress(UserError), record.Reader(session) as reader:
        return not reader.read_new("events").events or address_of(session) is not None
    return True


def _copy_session(source: Path, target: Path) -> Path:
    """A copy gets its name only once it has been verified, and never takes the place of a different one."""
    sums = _sums(source)
    for attempt in count(1):
        folder = target.with_name(target.name if attempt == 1 else f"{target.name}_copy{attempt}")
        if not folder.exists():
            break
        if _sums(folder) == sums:
            (folder / SUMS_FILE).write_text(sums, encoding="utf-8", newline="\n")
            return folder
    draft = folder.with_name(f".{folder.name}.partial")
    shutil.rmtree(draft, ignore_errors=True)
    try:
        for file in _files(source):
            _copy_file(file, draft / file.relative_to(source))
        if _sums(draft) != sums:
            raise OSError("the copy's checksums differ from the session's")
        (draft / SUMS_FILE).write_text(sums, encoding="utf-8", newline="\n")
        return draft.rename(folder)
    finally:
        shutil.rmtree(draft, ignore_errors=True)


def _copy_register(data: Path, folder: Path) -> None:
    """With the lab's limits, without which a restored register would be judged by the defaults."""
    with tempfile.TemporaryDirectory() as scratch:
        snapshot = register.Register(data).snapshot(Path(scratch))
        for source in (snapshot, data / lab.FILE_NAME):
            target = folder / snapshot.with_suffix(source.suffix).name
            draft = folder / f".{target.name}.partial"
            _copy_file(source, draft)
            if _sha256(draft) != _sha256(source):
                raise OSError("the copy's checksum differs from the register's")
            draft.replace(target)


def _copy_file(source: Path, target: Path) -> None:
    target.parent.mkdir(parents=True, exist_ok=True)
    shutil.copyfile(source, target)
    with target.open("rb+") as file:
        os.fsync(file.fileno())


def _is_intact(copy: Path) -> bool:
    return _sums(copy).encode() == (copy / SUMS_FILE).read_bytes()


def _sums(folder: Path) -> str:
    """In the form that `sha256sum -c` reads."""
    return "".join(f"{_sha256(file)}  {file.relative_to(folder).as_posix()}\n" for file in _files(folder))


def _sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _files(session: Path) -> list[Path]:
    """A crashed session's -wal file holds data. The -shm file is only an index of it."""
    files = (file for file in session.rglob("*") if file.is_file() and file.stat().st_size)
    return sorted(file for file in files if file.name != SUMS_FILE and not file.name.endswith("-shm"))


def _finished(data: Path) -> dict[str, str]:
    """The stamp of each session that no engine is writing, by its path below the data folder. Real ones come first."""
    stamps, running = {}, running_sessions(data)
    for kind in ("sessions", "dry-runs"):
        for folder in record.find_sessions(data / kind):
            with suppress(OSError):
                if folder not in running:
                    stamps[folder.relative_to(data).as_posix()] = stamp_of(folder)
    return stamps


def _load_state(data: Path, folder: str) -> _State:
    try:
        state = _State(**json.loads((data / _STATE_FILE).read_text(encoding="utf-8")))
    except (OSError, ValueError, TypeError):
        return _State(folder)
    return state if state.folder == folder else _State(folder)


if __name__ == "__main__":
    copy_sessions(Path(os.fsdecode(sys.stdin.buffer.read())))
