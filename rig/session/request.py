"""What a user asks for when starting a session."""

import secrets
from pathlib import Path
from typing import Any, Self

from pydantic import BaseModel, ConfigDict, Field, model_validator

from protocols.errors import UserError
from protocols.spec import Protocol
from rig.devices.config import Rig


class DryRun(BaseModel):
    """These apply to a simulated rig alone."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    speed: float | None = 1.0  # None is as fast as possible
    mouse: str = "bayes"
    lick_times_s: tuple[float, ...] | None = None  # replaces the mouse
    faults: tuple[str, ...] = ()  # each NAME@SECONDS
    audible: bool = False  # in real time, plays the cues on the PC's own speakers


class SessionRequest(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    subject: str
    protocol: Protocol
    rig: Rig
    data: Path
    seed: int = Field(default_factory=lambda: secrets.randbits(31))
    wait_for_start: bool = False  # the devices run and water can be given, but no trial begins until `start`
    weights: Path | None = None  # of the LSTM; by default, the shipped ones
    subject_details: dict[str, Any] = Field(default_factory=dict)
    dry_run: DryRun = DryRun()

    @model_validator(mode="after")
    def _possible(self) -> Self:
        if not self.rig.simulated and self.dry_run != DryRun(audible=self.dry_run.audible):
            raise UserError(
                f"{self.rig.name} is a real rig, and --speed, --mouse, --lick-times and --fault are for dry runs. "
                "Leave them out, or add --dry-run."
            )
        return self
