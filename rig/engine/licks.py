"""Finds licks in the sensor's samples."""

import math
from collections import deque

import numpy as np
from numpy.typing import NDArray

from protocols.kernels import Record, kernel
from rig.devices.config import Lick
from rig.devices.fault import Fault

# No mouse keeps up 15 licks a second. Hum is told by its unbroken burst of contacts, since a long debounce hides it.
_CHATTER_LICKS, _CHATTER_S = 45, 3.0
_BURST_GAP_S, _BURST_S = 0.06, 2.0
_NEVER = -(2**40)
_STATE = np.dtype(
    [(name, "f8") for name in ("sign", "on", "off")]
    + [(name, "i8") for name in ("debounce", "release", "burst_gap", "sample", "contact", "released")]
    + [(name, "i8") for name in ("last_lick", "last_contact", "burst")]
)


class LickDetector:
    """A lick is the first sample of a contact that begins at least the debounce after the last lick."""

    def __init__(self, settings: Lick, rate_hz: float, first_sample: int = 0) -> None:
        self._settings, self._rate_hz = settings, rate_hz
        sign = 1 if settings.polarity == "rising" else -1
        on_v = sign * settings.threshold_v
        debounce, release = (math.ceil(each * rate_hz - 1e-6) for each in (settings.debounce_s, settings.release_s))
        # A touch that is there from the first sample has no onset, so detection begins as if in a contact.
        levels = (sign, on_v, on_v - settings.hysteresis_v)
        counts = (debounce, max(release, 1), round(_BURST_GAP_S * rate_hz), first_sample, first_sample, release)
        self._state = np.array([(*levels, *counts, _NEVER, _NEVER, _NEVER)], _STATE)[0]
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
        burst_s, last_contact_s = (int(self._state[name]) / self._rate_hz for name in ("burst", "last_contact"))
        if last_contact_s - burst_s > _BURST_S and now_s - last_contact_s < _BURST_GAP_S:
            since_s = burst_s
        elif len(recent_s) == _CHATTER_LICKS and now_s - recent_s[0] < _CHATTER_S:
            since_s = recent_s[0] - 2 * _BURST_GAP_S  # a few licks may have passed since the last look
        else:
            return None
        remedy = "Check its ground wire and threshold, then resume."
        return Fault("lick sensor", f"The lick sensor chatters faster than a mouse licks. {remedy}", since_s)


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
            if sample - state.last_contact > state.burst_gap:
                state.burst = sample
            state.contact, state.last_contact, state.released = sample, sample, 0
            if sample - state.last_lick >= state.debounce and count < len(found):
                state.last_lick = found[count] = sample
                count += 1
    state.sample += len(volts)
    return count
