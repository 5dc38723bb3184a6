"""Proposes a mouse's next session from its stored ones."""

from pathlib import Path
from typing import NamedTuple

from analysis.record import Reader
from protocols.curriculum import MIN_TRIALS, Curriculum, Move, Performance, load_curriculum
from protocols.errors import UserError
from protocols.spec import Protocol
from rig.care.history import History, Run
from rig.care.lab import load_lab
from rig.care.register import Register


class Proposal(NamedTuple):
    protocol: Protocol  # its name is the stage's
    move: Move
    reason: str
    position_spout: bool = False


def lab_curriculum(data: Path) -> Curriculum:
    chosen = load_lab(data).curriculum
    return load_curriculum(data / chosen if Path(chosen).suffix else chosen)


def propose(data: Path, subject: str, simulated: bool = False) -> Proposal:
    """Dry runs have a history of their own, and need no registered mouse."""
    register, curriculum = Register(data), lab_curriculum(data)
    known = None if simulated else register.find(subject)
    history = History(register, known.id if known else subject, simulated)
    runs = [run for run in history.runs if run.trials >= MIN_TRIALS]
    if runs and not curriculum.has(runs[-1].protocol) and (own := _protocol_of(history.folder / runs[-1].name)):
        return Proposal(own, "stay", f"As on {runs[-1].day}. This protocol is outside the curriculum.")
    stage, move, reason = curriculum.advise([_performance(run) for run in runs])
    return Proposal(curriculum.protocol_of(stage), move, reason, stage.position_spout)


def _performance(run: Run) -> Performance:
    effect, p = run.cue_use or (None, None)
    return Performance(run.protocol, run.trials, run.answered, effect, p, run.complete)


def _protocol_of(session: Path) -> Protocol | None:
    try:
        with Reader(session) as reader:
            return reader.read_new().protocols[0][1]
    except UserError:
        return None
