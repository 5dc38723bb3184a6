"""Things that the operator should know and that do not stop the session."""

from collections.abc import Callable

from protocols.events import STOPPED_EARLY, Event, Kind
from protocols.scoring import Scorer
from rig.devices.fault import Fault
from rig.engine.setup import Setup
from rig.engine.status import OK

_EARLY_MISSES = 5
_EARLY_UL = 500.0
_CLOCK_STEP_S = 2.0
_SLOW_DISK = "The disk is slow. The session goes on, and its data is held in memory meanwhile."


class Warnings:
    """Each is logged as it appears."""

    def __init__(self, setup: Setup, log: Callable[[Event], None]) -> None:
        self._host, self._log = setup.host, log
        self._lasting = list(setup.warnings)
        self._current: list[str] = []
        self._calendar_offset_s = self._host.calendar_s() - self._host.now_s()
        self._devices = [*setup.rig.devices(), "sound", "lick sensor"]

    def update(self, time_s: float, scorer: Scorer, sensor: Fault | None, slow_disk: bool) -> None:
        offset_s = self._host.calendar_s() - self._host.now_s()
        if abs(step_s := offset_s - self._calendar_offset_s) > _CLOCK_STEP_S:
            self._lasting.append(f"The PC's clock jumped by {step_s:+.0f} s. Session times do not depend on it.")
        self._calendar_offset_s = offset_s
        now = self._lasting.copy()
        if sensor:
            now.append(str(sensor))
        if slow_disk:
            now.append(_SLOW_DISK)
        if scorer.water_ul < _EARLY_UL and scorer.task["misses"] >= _EARLY_MISSES:
            now.append(STOPPED_EARLY)
        if now != self._current:
            for text in now:
                if text not in self._current and text != str(sensor):
                    self._log(Event(time_s, Kind.WARNING, text))
                    if text == STOPPED_EARLY:
                        self._log(Event(time_s, Kind.STOPPED_EARLY))
            self._current = now

    def current(self) -> list[str]:
        return self._current

    def health(self, fault: Fault | None, devices_open: bool) -> dict[str, str]:
        health = dict.fromkeys(self._devices, OK if devices_open else "off")
        health["disk"] = "slow" if _SLOW_DISK in self._current else OK
        if fault and fault.device in health:
            health[fault.device] = "fault"
        return health
