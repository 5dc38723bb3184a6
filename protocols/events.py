"""The things that happen in a session. Their numbers and names are stored in records, so they never change."""

from enum import IntEnum, StrEnum
from typing import NamedTuple

NOGO, GO = 0, 1
STOPPED_EARLY = "The mouse has stopped licking early. Check the spout with a drop, and that the sensor responds."


class Phase(IntEnum):
    UNSAFE = 0
    SAFE = 1
    TIMEOUT = 2
    ITI = 3


class Outcome(IntEnum):
    OPEN = 0
    REWARDED = 1
    PREMATURE = 2
    MISS = 3
    ABORTED = 4


class Follows(IntEnum):
    """What came just before a step, as far as a player can know it."""

    NOTHING = 0
    REWARD = 1
    PREMATURE = 2
    GAP = 3  # the session's start, or a resume


class Kind(StrEnum):
    """Kinds of event, with what `detail` and `value` hold."""

    VALVE = "valve"  # reward, auto or manual; µl
    COMMAND = "command"  # its name
    NOTE = "note"  # the operator's text
    FAULT = "fault"  # cause and remedy
    WARNING = "warning"  # cause
    STOPPED_EARLY = "stopped_early"  # beside that warning; the session's water is in doubt
    INTERRUPT = "interrupt"  # why the steps stopped at this time
    VOID = "void"  # why `trial` no longer counts
    CHANGE = "change"  # the parameters that change from `trial` on
    SYNC = "sync"  # a rising edge of the sync train
    TTL = "ttl"  # trial or reward
    STIMULATION = "stimulation"  # stim or sham; the train's length in s
    TRAIN_CUT = "train_cut"  # `trial`'s train was ended early; how long it ran, in s
    LATE_LICK = "late_lick"  # a lick that came too late to be scored; its lag in s
    BASELINE = "baseline"  # before or after; its length in s
    END = "end"  # why the session ended


class Step(NamedTuple):
    step: int
    trial: int
    block: int
    onset_s: float
    phase: int
    cue: int
    theta: float
    follows: int
    kept: bool  # its sound was committed before a lick changed the plan, so its cue is no evidence


class Trial(NamedTuple):
    trial: int
    block: int
    theta: float
    start_s: float
    safe_onset_s: float | None
    lick_s: float | None
    outcome: str
    wait_steps: int | None
    wait_s: float | None
    reward_ul: float
    probe: bool
    aided: bool


class Event(NamedTuple):
    time_s: float
    kind: str
    detail: str = ""
    trial: int | None = None
    value: float | None = None
