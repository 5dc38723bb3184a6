"""Finds licks in the sensor's samples."""

import math
from collections import deque

import numpy as np
from numpy.typing import NDArray

from protocols.kernels import Record, kernel
from rig.devices.config import Lick
from rig.devices.fault import Fault

# No mouse licks at 15 Hz for three seconds; mains hum does.
_CHATTER_LICKS, _CHATTER_S = 45, 3.0
_NEVER = -(2**40)
_STATE = np.dtype(
    [(name, "f8") for name in ("sign", "on", "off")]
    + [(name, "i8") for name in ("debounce", "release", "sample", "contact", "released", "last_lick")]
)


class LickDetector:
    """A lick is the first sample of a contact that begins at least the debounce after the last lick."""

    def __init__(self, settings: Lick, rate_hz: float, first_sample: int = 0) -> None:
        self._settings, self._rate_hz = settings, rate_hz
        sign = 1 if settings.polarity == "rising" else -1
        on_v = sign * settings.threshold_v
        debounce, release = (math.ceil(each * rate_hz - 1e-6) for each in (settings.debounce_s, settings.release_s))
        # A touch that is there from the first sample has no onset, so detection begins as if in a contact.
        start = (sign, on_v, on_v - settings.hysteresis_v, debounce, max(release, 1), first_sample, first_sample)
        self._state = np.array([(*start, release, _NEVER)], _STATE)[0]
        self._found = np.zeros(4096, np.int64)
        self._recent_s: deque[float] = deque(maxlen=_CHATTER_LICKS)

    def detect(self, volts: NDArray[np.float64]) -> list[float]:
        """The times of the licks that begin in the next samples."""
        count = _detect(volts, self._state, self._found)
        if not count:
            return []
        times_s = [sample / self._rate_hz for sample in self._found[:count].tolist()]
        self._recent_s.extend(times_s)
        return times_s

    @property
    def samples(self) -> int:
        return int(self._state["sample"])

    @property
    def in_contact(self) -> bool:
        return bool(self._state["contact"] != _NEVER)

    def trouble(self) -> Fault | None:
        now_s, recent_s = self.samples / self._rate_hz, self._recent_s
        if self.in_contact and now_s - (since_s := self._state["contact"] / self._rate_hz) > self._settings.stuck_s:
            remedy = "Dry the spout and move it clear of the mouse, then resume."
            return Fault("lick sensor", f"The lick sensor is stuck. {remedy}", float(since_s))
        if len(recent_s) == _CHATTER_LICKS and now_s - recent_s[0] < _CHATTER_S:
            remedy = "Check its ground wire and threshold, then resume."
            return Fault("lick sensor", f"The lick sensor chatters faster than a mouse licks. {remedy}", recent_s[0])
        return None


@kernel
def _detect(volts: NDArray[np.float64], state: Record, found: NDArray[np.int64]) -> int:
    count = 0
    for index in range(len(volts)):
        level, sample = state.sign * volts[index], state.sample + index
        if state.contact != _NEVER:
            state.released = state.released + 1 if level < state.off else 0
            if state.released >= state.release:
                state.contact = _NEVER
        elif level >= state.on:
            state.contact, state.released = sample, 0
            if sample - state.last_lick >= state.debounce and count < len(found):
                state.last_lick = found[count] = sample
                count += 1
    state.sample += len(volts)
    return count
