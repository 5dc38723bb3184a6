"""What an engine says of itself."""

from dataclasses import dataclass, field
from typing import Literal

# `lost` is an engine that is gone without having ended its session.
State = Literal["starting", "ready", "baseline", "running", "paused", "fault", "ended", "lost"]
OK = "ok"


@dataclass(frozen=True)
class Status:
    state: State
    time_s: float = 0.0
    trial: int = 0
    scored: int = 0
    theta: float | None = None
    water_ul: float = 0.0
    message: str = ""  # a fault's cause and remedy, or why the session ended
    faulted: bool = False  # it is in a fault, or was ended by one
    warnings: list[str] = field(default_factory=list)
    health: dict[str, str] = field(default_factory=dict)  # by device: ok, slow, off or fault

    @property
    def over(self) -> bool:
        return self.state in ("ended", "lost")
