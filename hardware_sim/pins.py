"""The levels on the simulated outputs. Kept in a file, they outlive a killed engine as real ones do."""

import math
import time
from collections import defaultdict, deque
from collections.abc import Callable
from pathlib import Path

import numpy as np

from hardware_sim.clock import Clock

BOARD_VALVE = "board"
_NAMES = [
    "watchdog",
    BOARD_VALVE,
    *(f"ctr{number}" for number in range(4)),
    *(f"port{port}/line{line}" for port in range(3) for line in range(8)),
]
_SLOTS = {name: slot for slot, name in enumerate(_NAMES)}
_KEPT_PULSES = 10_000


class Pins:
    def __init__(self, clock: Clock) -> None:
        self._clock = clock
        # By `perf_counter`: when each output falls by itself, and when the watchdog expires (0 if there is none).
        self._until = np.zeros(len(_NAMES))
        # By the bench's clock: [rise, fall] of the latest pulses. A line that is still high falls at infinity.
        self.pulses: dict[str, deque[list[float]]] = defaultdict(lambda: deque(maxlen=_KEPT_PULSES))
        self.on_change: Callable[[str, float, bool], None] = lambda *_: None

    def keep_in(self, file: Path) -> None:
        """Shares the levels with other processes. A file that exists holds the levels that an engine left."""
        if not file.exists():
            self._until.tofile(file)
        self._until = np.asarray(np.memmap(file, float, "r+"))

    def write(self, name: str, high: bool, time_s: float) -> None:
        pulses = self.pulses[name]
        was_high = bool(pulses) and pulses[-1][1] > time_s
        self._until[_SLOTS[name]] = math.inf if high else 0.0
        if high == was_high:
            return
        if high:
            pulses.append([time_s, math.inf])
        else:
            while pulses and pulses[-1][0] > time_s:
                pulses.pop()
            if pulses:
                pulses[-1][1] = min(pulses[-1][1], time_s)
        self.on_change(name, time_s, high)

    def pulse(self, name: str, rises_s: list[float], high_s: float) -> None:
        """Pulses that end by themselves."""
        self.pulses[name].extend([rise_s, rise_s + high_s] for rise_s in rises_s)
        self._until[_SLOTS[name]] = self._clock.wall_s(rises_s[-1] + high_s)
        self.on_change(name, rises_s[0], True)

    def lose_power(self, time_s: float) -> None:
        for name in list(self.pulses):
            self.write(name, False, time_s)

    def arm_watchdog(self, expires_s: float | None) -> None:
        self._until[_SLOTS["watchdog"]] = 0.0 if expires_s is None else self._clock.wall_s(expires_s)

    def high_at(self, name: str, time_s: float) -> bool:
        for rise_s, fall_s in reversed(self.pulses[name]):
            if rise_s <= time_s:
                return time_s < fall_s
        return False


def high_outputs(file: Path) -> list[str]:
    """The outputs that are high at this moment in a real-time dry run, whether or not its engine lives."""
    watchdog_s, *until_s = np.fromfile(file)
    now_s = time.perf_counter()
    expired = 0 < watchdog_s < now_s
    outputs = zip(_NAMES[1:], until_s, strict=True)
    return [name for name, falls_s in outputs if now_s < falls_s and not (expired and name.startswith("port"))]
