"""What a mouse's stored sessions say about its care. The records are the truth; the register keeps their gist."""

from contextlib import suppress
from dataclasses import asdict, dataclass
from datetime import date
from itertools import takewhile
from pathlib import Path

from analysis import record
from protocols.errors import UserError
from protocols.events import Kind
from rig.care.register import Logged, Register, key_of, standing
from rig.folders import sessions_folder

STOPPED_AFTER_MISSES = 5


@dataclass(frozen=True)
class Run:
    """The gist of one session. The register stores these fields, so a new one needs a default."""

    name: str  # of its folder
    subject: str
    started_at: str
    rig: str
    protocol: str
    trials: int
    answered: int
    task_ul: float  # rewards and automatic water
    manual_ul: float
    stopped_licking: bool
    complete: bool
    stamp: str
    alarmed: bool = False  # the engine warned of an early stop in licking, even if the mouse went on
    cue_use: list[float] | None = None  # the effect and its p, once shaping has asked for them

    @property
    def day(self) -> date:
        """A session that passes midnight belongs to the day on which it began."""
        return date.fromisoformat(self.started_at[:10])

    @property
    def water_ml(self) -> float:
        return (self.task_ul + self.manual_ul) / 1000


class History:
    """A mouse's sessions in order, running and crashed ones included; or its dry runs.

    A real session still counts after its folder is archived or damaged, if it was read before. One that was
    struck out is left out.
    """

    def __init__(self, register: Register, subject: str, simulated: bool = False) -> None:
        self.folder = sessions_folder(register.data, subject, simulated)
        self.unreadable: list[Path] = []
        self._register = register
        self._parent = self.folder.relative_to(register.data).as_posix()
        runs = {name: Run(**kept) for name, kept in register.session_summaries(self._parent).items()}
        present = {folder.name: folder for folder in self.folder.glob("*/")}
        fresh = []
        for name, folder in present.items():
            try:
                stamp = stamp_of(folder)
                if name not in runs or runs[name].stamp != stamp:
                    runs[name] = _read(folder, stamp, simulated)
                    fresh.append(runs[name])
            except (UserError, OSError):
                self.unreadable += [] if name in runs else [folder]
        self.keep(fresh)
        entries = [] if simulated else standing(register.entries(subject))
        struck = {entry.about for entry in entries if entry.kind == Logged.SESSION_STRUCK}
        self.verdicts = {
            entry.about: entry.kind for entry in entries if entry.kind in (Logged.WATER_CAME, Logged.SPOUT_BLOCKED)
        }
        own = (run for run in runs.values() if key_of(run.subject) == key_of(subject) and run.name not in struck)
        self.runs = sorted(
            (run for run in own if not simulated or run.name in present), key=lambda run: (run.started_at, run.name)
        )

    def keep(self, runs: list[Run]) -> None:
        if runs:
            with suppress(UserError):  # a register that cannot be written can still be read
                self._register.keep_session_summaries(self._parent, {run.name: asdict(run) for run in runs})


def stamp_of(session: Path) -> str:
    """Changes whenever the record does. A reader leaves an empty -wal file for a while, which is no change."""
    main, log = session / record.FILE_NAME, session / f"{record.FILE_NAME}-wal"
    files = [main.stat()]
    with suppress(FileNotFoundError):
        files.append(log.stat())
    return " ".join(f"{file.st_size}@{file.st_mtime_ns}" for file in files if file.st_size)


def _read(folder: Path, stamp: str, simulated: bool) -> Run:
    with record.Reader(folder) as reader:
        header, rows = reader.header, reader.read_new("protocols", "trials", "events")
    if not rows.protocols or header.simulated != simulated:
        raise UserError(f"{folder} does not belong here.")
    voided = rows.voided
    missed = [each.outcome == "miss" for each in rows.trials if each.outcome != "aborted" and each.trial not in voided]
    drops = [(event.detail == "manual", event.value or 0.0) for event in rows.events if event.kind == Kind.VALVE]
    kinds = {event.kind for event in rows.events}
    sated = any(event.kind == Kind.END and event.detail == "satiation" for event in rows.events)
    return Run(
        name=folder.name,
        subject=header.subject,
        started_at=header.started_at,
        rig=str(header.rig.get("name", "")),
        protocol=rows.protocols[0][1].name,
        trials=len(missed),
        answered=missed.count(False),
        task_ul=sum(volume_ul for manual, volume_ul in drops if not manual),
        manual_ul=sum(volume_ul for manual, volume_ul in drops if manual),
        stopped_licking=sated or sum(takewhile(bool, reversed(missed))) >= STOPPED_AFTER_MISSES,
        complete=Kind.END in kinds and Kind.FAULT not in kinds,
        stamp=stamp,
        alarmed=Kind.STOPPED_EARLY in kinds,
    )
