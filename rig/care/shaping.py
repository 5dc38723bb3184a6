"""Proposes a mouse's next session from its stored ones."""

from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from analysis.record import Reader
from protocols.curriculum import MIN_TRIALS, Curriculum, Move, Performance, load_curriculum
from protocols.errors import UserError
from protocols.spec import Protocol
from rig.care.history import History, Run
from rig.care.lab import Lab, load_lab
from rig.care.register import Logged, Register


class Proposal(NamedTuple):
    protocol: Protocol  # its name is the stage's
    move: Move
    reason: str
    position_spout: bool = False

    @property
    def title(self) -> str:
        verb = {"start": "Start at", "stay": "Stay at", "on": "Move on to", "back": "Move back to"}[self.move]
        return f"{verb} {self.protocol.name}"


def lab_curriculum(data: Path) -> Curriculum:
    return curriculum_of(data, load_lab(data))


def curriculum_of(data: Path, lab: Lab) -> Curriculum:
    return load_curriculum(data / lab.curriculum if Path(lab.curriculum).suffix else lab.curriculum)


def propose(data: Path, subject: str, simulated: bool = False) -> Proposal:
    """Dry runs have a history of their own, and need no registered mouse."""
    register, curriculum = Register(data), lab_curriculum(data)
    known = None if simulated else register.find(subject)
    history = History(register, known.id if known else subject, simulated)
    runs = [run for run in history.runs if run.trials >= MIN_TRIALS]
    if runs and not curriculum.has(runs[-1].protocol) and (own := _protocol_of(history.folder / runs[-1].name)):
        return Proposal(own, "stay", f"As on {runs[-1].day}. This protocol is outside the curriculum.")
    # Only the last few sessions can decide anything, so older ones are never loaded.
    complete = 0
    for index in reversed(range(len(runs))):
        if complete < curriculum.memory_sessions and runs[index].cue_use is None:
            runs[index] = _with_cue_use(history, runs[index])
        if history.verdicts.get(runs[index].name) == Logged.SPOUT_BLOCKED:
            runs[index] = replace(runs[index], complete=False)  # like a fault, it is not the mouse's doing
        complete += runs[index].complete
    stage, move, reason = curriculum.advise([_performance(run) for run in runs])
    return Proposal(curriculum.protocol_of(stage), move, reason, stage.position_spout)


def _with_cue_use(history: History, run: Run) -> Run:
    from analysis.behaviour.cue_use import cue_use
    from analysis.session import load_session

    try:
        found = cue_use(load_session(history.folder / run.name))
    except UserError:
        return replace(run, complete=False)  # a lost record is not held against the mouse
    run = replace(run, cue_use=[found.effect, found.p_value])
    history.keep([run])
    return run


def _performance(run: Run) -> Performance:
    effect, p = run.cue_use or (None, None)
    return Performance(run.protocol, run.trials, run.answered, effect, p, run.complete)


def _protocol_of(session: Path) -> Protocol | None:
    try:
        with Reader(session) as reader:
            return reader.read_new("protocols").protocols[0][1]
    except UserError:
        return None
