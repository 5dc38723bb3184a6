"""What a protocol file may say. A key that is left out takes the value of the `mouse` protocol."""

from pathlib import Path
from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from protocols.settings import Settings, load_named, names_in

BUILT_IN = Path(__file__).parent / "builtin"
MAX_THETAS = 128
MAX_PROBE_CUES = 32
MAX_LEVEL_DB = 85.0
MAX_STIMULATION_S = 5.0
MAX_DUTY_CYCLE = 0.5

Theta = Annotated[float, Field(ge=0, le=0.99)]


def _ordered(table: Settings, low: str, high: str) -> None:
    least, most = getattr(table, low), getattr(table, high)
    if least > most:
        raise ValueError(f"{low} = {least} is above {high} = {most}. The nearest valid value is {most}.")


class Blocks(Settings):
    thetas: tuple[Theta, ...] = Field(
        (0.1, 0.4, 0.7), min_length=1, max_length=MAX_THETAS, description="Chance of a go cue outside safe"
    )
    min_trials: int = Field(30, ge=1, le=100_000, description="Shortest block")
    max_trials: int = Field(50, ge=1, le=100_000, description="Longest block")
    repeats: bool = Field(False, description="A block may have the θ of the one before")

    @model_validator(mode="after")
    def _possible(self) -> Self:
        _ordered(self, "min_trials", "max_trials")
        if len(set(self.thetas)) < len(self.thetas):
            raise ValueError("thetas lists a value twice. List each once.")
        return self


class TrialTiming(Settings):
    hazard_per_step: float = Field(0.1, ge=0.01, le=1, description="λ, the chance that unsafe ends at a step")
    min_unsafe_steps: int = Field(1, ge=0, le=100, description="Shortest unsafe phase; at 0 it may be skipped")
    window_steps: int = Field(35, ge=1, le=500, description="Length of the safe phase")
    timeout_s: float = Field(7.0, ge=0, le=60, description="Time-out after a premature lick")
    drinking_s: float = Field(2.0, ge=0, le=30, description="Added to the ITI after a reward")
    iti_min_steps: int = Field(5, ge=1, le=500, description="Shortest ITI")
    iti_max_steps: int = Field(25, ge=1, le=500, description="Longest ITI")
    forced_nogo: bool = Field(True, description="The last cue of an ITI is nogo")
    lick_free_s: float = Field(0.0, ge=0, le=30, description="Time without a lick needed before a trial")
    reward_ul: float = Field(3.0, ge=0.5, le=20, description="Water for a lick in safe")

    @model_validator(mode="after")
    def _possible(self) -> Self:
        _ordered(self, "iti_min_steps", "iti_max_steps")
        return self


class Probes(Settings):
    share: float = Field(0.0, ge=0, le=1, description="Share of trials that open with the planted cues")
    cues: tuple[Annotated[int, Field(ge=0, le=1)], ...] = Field(
        (0, 1, 1, 1, 1, 0), min_length=1, max_length=MAX_PROBE_CUES, description="1 is go, 0 is nogo"
    )


class Sound(Settings):
    kind: Literal["tone", "noise", "silence"] = Field("tone", description="What is played")
    frequency_hz: float = Field(12_000, ge=500, le=80_000, description="Pitch of a tone")
    level_db: float = Field(65, ge=20, le=MAX_LEVEL_DB, description="dB SPL at the mouse's ear")

    def sounds_like(self, other: "Sound") -> bool:
        return self.kind == other.kind and (self.kind != "tone" or self.frequency_hz == other.frequency_hz)


class Sounds(Settings):
    duration_s: float = Field(0.15, ge=0.02, le=2, description="Length of a cue")
    ramp_s: float = Field(0.005, ge=0.001, le=0.1, description="Rise and fall of a cue")
    go: Sound = Sound()
    nogo: Sound = Sound(frequency_hz=6_000)
    timeout: Sound = Sound(kind="silence", frequency_hz=3_000)

    @model_validator(mode="before")
    @classmethod
    def _keep_own_defaults(cls, given: object) -> object:
        """`[sounds.nogo]` with a level alone keeps nogo's pitch, not go's."""
        if not isinstance(given, dict):
            return given
        table = dict(given)
        for name, sound in given.items():
            if name.lower() in ("nogo", "timeout") and isinstance(sound, dict):
                typed = {key.lower().replace("-", "_") for key in sound}
                default = cls.model_fields[name.lower()].default.model_dump(exclude=typed)
                table[name] = default | sound
        return table

    @model_validator(mode="after")
    def _possible(self) -> Self:
        if self.go.sounds_like(self.nogo):
            raise ValueError("go and nogo are the same sound. Change the kind or frequency_hz of one.")
        if 2 * self.ramp_s > self.duration_s:
            raise ValueError(f"ramp_s does not fit the cue. The nearest valid value is {self.duration_s / 2}.")
        return self


class Aids(Settings):
    warmup_trials: int = Field(0, ge=0, le=200, description="Trials at warmup_theta before the first block")
    warmup_theta: Theta = Field(0.0, description="θ of the warm-up trials")
    auto_water_share: float = Field(0.0, ge=0, le=1, description="Share of trials with automatic water")
    auto_water_after_misses: int = Field(
        0, ge=0, le=100, description="Automatic water after this many misses in a row; 0 is never"
    )
    auto_water_step: int = Field(3, ge=1, le=500, description="The safe step at which automatic water comes")


class Limits(Settings):
    trials: int = Field(600, ge=1, le=100_000, description="Scored trials in a session")
    time_s: float = Field(5_400, ge=1, le=86_400, description="Length of a session")
    water_ul: float = Field(1_500, ge=1, le=100_000, description="Water in a session, by every route")
    satiation_misses: int = Field(
        15, ge=0, le=1_000, description="The session ends after this many misses in a row; 0 is never"
    )


class Stimulation(Settings):
    share: float = Field(0.0, ge=0, le=1, description="Share of trials with a trigger; half of them are sham")
    trigger: Literal["trial_start", "safe_onset", "reward", "premature", "belief"] = Field(
        "trial_start", description="What starts the pulses"
    )
    belief_level: float = Field(0.5, ge=0.01, le=0.999, description="The yoked P(safe) that triggers")
    delay_s: float = Field(0.02, ge=0, le=2, description="From the trigger to the first pulse")
    pulse_s: float = Field(0.005, ge=0.0005, le=2, description="Length of one pulse")
    pulses: int = Field(10, ge=1, le=500, description="Pulses in a train")
    rate_hz: float = Field(20, ge=0.5, le=200, description="Pulses a second")
    power_mw: float = Field(0.0, ge=0, le=100, description="Light power, for the record")
    site: str = Field("", max_length=200, description="Where the light goes, for the record")

    @property
    def train_s(self) -> float:
        return (self.pulses - 1) / self.rate_hz + self.pulse_s

    @model_validator(mode="after")
    def _within_caps(self) -> Self:
        if self.pulses > 1 and self.pulse_s * self.rate_hz > MAX_DUTY_CYCLE:
            raise ValueError(
                f"pulse_s makes the duty cycle over {MAX_DUTY_CYCLE:.0%}. "
                f"The nearest valid value is {MAX_DUTY_CYCLE / self.rate_hz:g}."
            )
        if self.train_s > MAX_STIMULATION_S:
            most = int((MAX_STIMULATION_S - self.pulse_s) * self.rate_hz) + 1
            raise ValueError(
                f"pulses makes the train longer than {MAX_STIMULATION_S:g} s. The nearest valid value is {most}."
            )
        if self.share and not (self.power_mw and self.site.strip()):
            raise ValueError("power_mw and site are missing. Give both, so that the record holds them.")
        return self


class Protocol(Settings):
    name: str = Field("mouse", min_length=1, max_length=100)
    description: str = Field("", max_length=2_000)
    step_s: float = Field(0.2, ge=0.05, le=2, description="Time from one cue to the next")
    blocks: Blocks = Blocks()
    trial: TrialTiming = TrialTiming()
    probes: Probes = Probes()
    sounds: Sounds = Sounds()
    aids: Aids = Aids()
    limits: Limits = Limits()
    stimulation: Stimulation = Stimulation()

    @model_validator(mode="after")
    def _possible(self) -> Self:
        if self.sounds.duration_s > self.step_s:
            raise ValueError(f"sounds.duration_s is above step_s. The nearest valid value is {self.step_s}.")
        if self.limits.water_ul < self.trial.reward_ul:
            raise ValueError(f"limits.water_ul is below one reward. The nearest valid value is {self.trial.reward_ul}.")
        automatic = self.aids.auto_water_share or self.aids.auto_water_after_misses
        if automatic and self.aids.auto_water_step > self.trial.window_steps:
            raise ValueError(
                f"aids.auto_water_step is past the window. The nearest valid value is {self.trial.window_steps}."
            )
        return self

    def steps(self, duration_s: float) -> int:
        return int(duration_s / self.step_s + 0.5 + 1e-9)

    @property
    def timeout_steps(self) -> int:
        return self.steps(self.trial.timeout_s)

    @property
    def drinking_steps(self) -> int:
        return self.steps(self.trial.drinking_s)

    @property
    def mean_iti_steps(self) -> float:
        return (self.trial.iti_min_steps + self.trial.iti_max_steps) / 2


def load_protocol(name_or_file: str | Path = "mouse") -> Protocol:
    return load_named(Protocol, "protocol", name_or_file, BUILT_IN)


def built_in_protocols() -> list[str]:
    return names_in(BUILT_IN)
