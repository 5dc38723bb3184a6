"""Shaping: the stages from a naive mouse to the full task, and which of them a mouse should do next."""

from collections.abc import Sequence
from itertools import takewhile
from pathlib import Path
from typing import Any, Literal, NamedTuple, Self

from pydantic import Field, field_validator, model_validator

from protocols.errors import UserError, unknown
from protocols.settings import Settings, load_named
from protocols.spec import Protocol, load_protocol

BUILT_IN = Path(__file__).parent / "curricula"
MIN_TRIALS = 10  # a shorter session, such as one opened for a test drop, says nothing about the mouse
SIGNIFICANCE = 0.01

Move = Literal["start", "stay", "on", "back"]


class Performance(NamedTuple):
    """What one session shows. There is no hit rate: a deaf mouse that licks every 9 s wins most trials."""

    stage: str  # the protocol's name
    trials: int
    answered: int  # trials that ended in a lick
    cue_use: float | None  # above the cue-blind null; None where it cannot be measured
    cue_use_p: float | None
    complete: bool  # False after a fault or a crash


class Criteria(Settings):
    sessions: int = Field(1, ge=1, le=30, description="Sessions in a row")
    answered: int = Field(0, ge=0, le=100_000, description="Trials with a lick, in each session")
    cue_use: float | None = Field(None, ge=0, le=1, description="Cue use above the cue-blind null, in each session")

    @model_validator(mode="after")
    def _says_something(self) -> Self:
        if not self.answered and self.cue_use is None:
            raise ValueError("there is no criterion. Give answered, cue_use or both.")
        return self

    def shortfall(self, shown: Performance) -> str:
        """Why the session does not meet the criteria; empty if it does."""
        if shown.answered < self.answered:
            return f"{shown.answered} trials with a lick, under {self.answered}"
        if self.cue_use is None:
            return ""
        if shown.cue_use is None or shown.cue_use_p is None:
            return "its cue use is unknown"
        if shown.cue_use_p > SIGNIFICANCE:
            return f"a deaf mouse could have timed its licks as well (p = {shown.cue_use_p:.2f})"
        if shown.cue_use < self.cue_use:
            return f"cue use {shown.cue_use:.2f}, under {self.cue_use:.2f}"
        return ""

    def __str__(self) -> str:
        parts = [f"{self.answered} trials with a lick"] if self.answered else []
        if self.cue_use is not None:
            parts.append(f"cue use {self.cue_use:.2f} above the cue-blind null")
        return " and ".join(parts)


class Stage(Settings):
    name: str = Field(min_length=1, max_length=100)
    goal: str = Field("", max_length=2_000)
    position_spout: bool = Field(False, description="The window shows the lick trace and waits for Start")
    changes: dict[str, Any] = Field({}, description="How the stage differs from the curriculum's protocol")
    move_on: Criteria | None = Field(None, description="Met in that many sessions in a row")
    move_back: Criteria | None = Field(None, description="Missed in that many sessions in a row")

    @field_validator("changes")
    @classmethod
    def _own_spelling(cls, table: dict[str, Any]) -> dict[str, Any]:
        """So that `Timeout-S` replaces the protocol's `timeout_s`."""
        return {
            "_".join(key.lower().replace("-", " ").split()): cls._own_spelling(value)
            if isinstance(value, dict)
            else value
            for key, value in table.items()
        }


class Advice(NamedTuple):
    stage: Stage
    move: Move
    reason: str


class Curriculum(Settings):
    name: str = Field(min_length=1, max_length=100)
    protocol: str = Field("mouse", description="The full task: a built-in protocol, or a file beside this one")
    stages: tuple[Stage, ...] = Field(min_length=1, max_length=100)

    @model_validator(mode="after")
    def _possible(self) -> Self:
        names = [stage.name.casefold() for stage in self.stages]
        for stage in self.stages:
            if names.count(stage.name.casefold()) > 1:
                raise ValueError(f"two stages are named '{stage.name}'. Rename one.")
            if stage.move_on is None and stage is not self.stages[-1]:
                raise ValueError(f"stage '{stage.name}' has no move_on, so no mouse could leave it. Add one.")
        return self

    @property
    def memory_sessions(self) -> int:
        """The most sessions that a criterion looks back over."""
        return max(
            (each.sessions for stage in self.stages for each in (stage.move_on, stage.move_back) if each), default=0
        )

    def has(self, name: str) -> bool:
        return any(stage.name.casefold() == name.casefold() for stage in self.stages)

    def stage(self, name: str) -> Stage:
        for stage in self.stages:
            if stage.name.casefold() == name.casefold():
                return stage
        raise unknown("stage", name, [stage.name for stage in self.stages])

    def protocol_of(self, stage: Stage) -> Protocol:
        """It bears the stage's name, by which a stored session tells its stage."""
        changed = load_protocol(self.protocol).changed(**stage.changes)
        return changed.changed(name=stage.name, description=stage.goal)

    def advise(self, history: Sequence[Performance]) -> Advice:
        """The next stage, from a mouse's sessions in order. A stage that was chosen by hand counts like any other."""
        history = [shown for shown in history if shown.trials >= MIN_TRIALS and self.has(shown.stage)]
        if not history:
            return Advice(self.stages[0], "start", "No shaping session yet.")
        stage = self.stage(history[-1].stage)
        index, on, back = self.stages.index(stage), stage.move_on, stage.move_back
        here = takewhile(lambda shown: shown.stage == history[-1].stage, reversed(history))
        # A fault is not the mouse's doing, so a session that it cut short can only count in the mouse's favour.
        recent = [shown for shown in here if shown.complete or (on and not on.shortfall(shown))]
        last = stage is self.stages[-1]
        met = len(list(takewhile(lambda shown: on and not on.shortfall(shown), recent)))
        missed = len(list(takewhile(lambda shown: back and back.shortfall(shown), recent)))
        if on and not last and met >= on.sessions:
            return Advice(self.stages[index + 1], "on", f"Reached {on} in {_sessions(on.sessions)} of {stage.name}.")
        if back and index and missed >= back.sessions:
            reason = f"Fell short in {_sessions(back.sessions)} of {stage.name}. Last: {back.shortfall(recent[0])}."
            return Advice(self.stages[index - 1], "back", reason)
        if last or on is None:
            return Advice(stage, "stay", "This is the last stage.")
        if not recent:
            return Advice(stage, "stay", "Its last session was cut short.")
        so_far = f"It has {met} so far." if met else f"Last session: {on.shortfall(recent[0])}."
        return Advice(stage, "stay", f"Needs {on} in {_sessions(on.sessions)}. {so_far}")


def _sessions(count: int) -> str:
    return "one session" if count == 1 else f"{count} sessions in a row"


def load_curriculum(name_or_file: str | Path = "shaping") -> Curriculum:
    """Also builds every stage's protocol, so that a mistake shows now and not weeks into a mouse's training."""
    curriculum = load_named(Curriculum, "curriculum", name_or_file, BUILT_IN)
    if Path(curriculum.protocol).suffix:
        curriculum = curriculum.changed(protocol=str(Path(name_or_file).parent / curriculum.protocol))
    for stage in curriculum.stages:
        try:
            curriculum.protocol_of(stage)
        except UserError as error:
            raise UserError(f"{name_or_file}, stage '{stage.name}': {error}") from None
    return curriculum
