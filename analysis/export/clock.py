"""Another recorder's clock."""

from typing import Any, NamedTuple


class Clock(NamedTuple):
    offset_s: float = 0.0
    slope: float = 1.0

    def __call__(self, session_s: Any) -> Any:
        return self.offset_s + self.slope * session_s
