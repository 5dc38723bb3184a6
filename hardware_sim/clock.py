"""The bench's time. It moves only when a driver blocks, so a seed fixes a session at any speed."""

import math
import time
from collections.abc import Callable


class Clock:
    def __init__(self, speed: float) -> None:
        self.now_s = 0.0
        self.speed = speed
        self.real_time = speed == 1
        self.on_advance: Callable[[float], None] = lambda _: None
        self._wall_origin_s: float | None = None

    def wall_s(self, time_s: float) -> float:
        """When `time_s` is due by `perf_counter`."""
        if self._wall_origin_s is None:
            self._wall_origin_s = time.perf_counter() - self.now_s / self.speed
        return self._wall_origin_s + time_s / self.speed

    def late_s(self, time_s: float) -> float:
        """How far the wall clock is past `time_s`. Only real time has deadlines."""
        return time.perf_counter() - self.wall_s(time_s) if self.real_time else 0.0

    def catch_up(self) -> None:
        """Lets the time pass that went by while no device was running."""
        if self._wall_origin_s is not None:
            self.run_until(self.now_s + self.late_s(self.now_s))

    def run_until(self, time_s: float) -> None:
        """Does at once all that happens up to `time_s`. Call `pace` before returning to a driver."""
        if time_s > self.now_s:
            self.on_advance(time_s)
            self.now_s = max(self.now_s, time_s)

    def pace(self) -> None:
        if self.speed != math.inf and (early_s := self.wall_s(self.now_s) - time.perf_counter()) > 0:
            time.sleep(early_s)

    def wait_until(self, time_s: float) -> None:
        self.run_until(time_s)
        self.pace()
