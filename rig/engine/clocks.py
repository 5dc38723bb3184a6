"""Maps the PC's clock and the sound card's onto the session's, which is the input's sample counter."""

import math

import numpy as np
from numpy.typing import NDArray

from rig.devices.cue_stream import MARKER_RISE_S, MARKER_S

_MEMORY_S = 20.0
_POINTS_TO_LOCK = 4
_READS_A_POINT_S = 0.2
_MARKER_SLIP_S = 0.003
_STAMP_SLIP_S = 0.012
_MOST_DRIFT = 0.01  # a board's ceramic resonator may be 0.5% out
_LATE_READ_S = 0.004


class Drift:
    """The offset between two clocks: a line through recent points, by exponentially weighted least squares.

    `stiffness_s2` holds the slope near zero while the points are too few to tell it from their noise.
    """

    def __init__(self, stiffness_s2: float) -> None:
        self.points = 0
        self._stiffness_s2 = stiffness_s2
        self._weight = self._last_s = self._mean_s = self._mean_offset_s = self._spread = self._covariance = 0.0
        self._slope = 0.0

    def add(self, time_s: float, offset_s: float) -> None:
        keep = math.exp(min(0.0, self._last_s - time_s) / _MEMORY_S)
        self._weight, self._last_s = keep * self._weight + 1, time_s
        ahead_s = time_s - self._mean_s
        self._mean_s += ahead_s / self._weight
        self._mean_offset_s += (offset_s - self._mean_offset_s) / self._weight
        self._spread = keep * self._spread + ahead_s * (time_s - self._mean_s)
        self._covariance = keep * self._covariance + ahead_s * (offset_s - self._mean_offset_s)
        self._slope = self._covariance / (self._spread + self._stiffness_s2)
        self.points += 1

    def at(self, time_s: float) -> float:
        return self._mean_offset_s + self._slope * (time_s - self._mean_s)


class HostClock:
    """No sample arrives early, so the quickest read of each moment tells the offset best."""

    def __init__(self, host_s: float, session_s: float) -> None:
        self._drift, self._first_offset_s = Drift(0.1), session_s - host_s
        self._since_s, self._best_s, self._best_at_s, self._skipped = host_s, -math.inf, host_s, 0

    @property
    def locked(self) -> bool:
        return self._drift.points >= _POINTS_TO_LOCK

    def session_s(self, host_s: float) -> float:
        return host_s + (self._drift.at(host_s) if self._drift.points else self._first_offset_s)

    def read_returned(self, host_s: float, last_sample_s: float) -> None:
        if last_sample_s - host_s > self._best_s:
            self._best_s, self._best_at_s = last_sample_s - host_s, host_s
        if host_s - self._since_s < _READS_A_POINT_S:
            return
        stalled = self.locked and self._best_s < self._drift.at(self._best_at_s) - _LATE_READ_S
        self._skipped = self._skipped + 1 if stalled else 0
        if not 0 < self._skipped < 10:
            self._drift.add(self._best_at_s, self._best_s)
        self._since_s, self._best_s = host_s, -math.inf


class SoundClock:
    """When each slot of the cue stream sounds. After a slip it is not `locked` until it has learnt afresh."""

    def __init__(self, host_clock: HostClock, slot_s: float, offset_s: float, first_marked_slot: int | None) -> None:
        """`offset_s` is how much later than its stamps the card sounds. With no loopback, no slot is marked."""
        self._host_clock, self._slot_s, self._offset_s = host_clock, slot_s, offset_s
        self.has_loopback, self._awaited_slot = first_marked_slot is not None, first_marked_slot
        self._offset_measured = False
        self.sure_until_s = 0.0  # the latest onset that was where it was expected
        self.reset()

    def reset(self) -> None:
        self._forget_stamps()
        self._markers, self._odd_markers = Drift(0.001), 0

    def _forget_stamps(self) -> None:
        self._stamps, self._odd_stamps = Drift(0.3), 0

    @property
    def locked(self) -> bool:
        return (
            self._host_clock.locked and (self._markers if self.has_loopback else self._stamps).points >= _POINTS_TO_LOCK
        )

    def onset_s(self, slot: int) -> float:
        if self._markers.points:
            return slot * self._slot_s + self._markers.at(slot * self._slot_s)
        return self.stamped_onset_s(slot) + self._offset_s

    def stamped_onset_s(self, slot: int) -> float:
        return self._host_clock.session_s(slot * self._slot_s + self._stamps.at(slot * self._slot_s))

    def stamp(self, slot: int, host_s: float) -> None:
        nominal_s = slot * self._slot_s
        odd = self._stamps.points and abs(host_s - nominal_s - self._stamps.at(nominal_s)) > _STAMP_SLIP_S
        self._odd_stamps = self._odd_stamps + 1 if odd else 0
        if not odd:
            self._stamps.add(nominal_s, host_s - nominal_s)
            if not self.has_loopback:
                self.sure_until_s = self.onset_s(slot)
        elif self._odd_stamps >= 3:
            self._forget_stamps()

    def marker(self, time_s: float, latest_slot: int) -> int | None:
        """Takes in a marker that the loopback carried, and returns its slot."""
        if self._awaited_slot is not None:
            slot, self._awaited_slot = self._awaited_slot, None
        elif self._markers.points or (self._stamps.points and self._host_clock.locked):
            # A card is later than it says far more often than earlier.
            slot = latest_slot + math.floor((time_s - self.onset_s(latest_slot)) / self._slot_s + 0.25)
        else:
            return None
        unlearnt_s = 0 if self.locked else _MOST_DRIFT * self._slot_s
        if self._markers.points and abs(time_s - self.onset_s(slot)) > _MARKER_SLIP_S + unlearnt_s:
            # One is interference on the wire. Two with no true marker between them are the markers themselves.
            self._odd_markers += 1
            if self._odd_markers == 2:
                self.reset()
            return None
        self._odd_markers, self.sure_until_s = 0, time_s
        self._markers.add(slot * self._slot_s, time_s - slot * self._slot_s)
        if not self._offset_measured and self.locked and self._stamps.points and not self._odd_stamps:
            # To know the slots again after a slip.
            self._offset_s, self._offset_measured = time_s - self.stamped_onset_s(slot), True
        return slot


class SharedClock(SoundClock):
    """For sound that starts with the input and runs on the same crystal."""

    def __init__(self, host_clock: HostClock, slot_s: float, start_s: float) -> None:
        super().__init__(host_clock, slot_s, start_s, None)

    def stamped_onset_s(self, slot: int) -> float:
        return slot * self._slot_s

    def stamp(self, slot: int, host_s: float) -> None:
        self._stamps.points += 1


class MarkerFinder:
    """Times each loopback marker to a fraction of a sample, from where its rise is half-way."""

    def __init__(self, threshold_v: float, rate_hz: float) -> None:
        self._threshold_v, self._rate_hz = threshold_v, rate_hz
        self._before, self._after = math.ceil(MARKER_RISE_S * rate_hz) + 1, math.ceil(MARKER_S / 2 * rate_hz)
        self._tail = np.empty(0)
        self._quiet_from = 0

    def find(self, volts: NDArray[np.float64], first_sample: int) -> list[float]:
        first_sample -= len(self._tail)
        volts = np.concatenate([self._tail, volts])
        self._tail = volts[-(self._before + self._after) :]
        onsets_s = []
        for at in np.flatnonzero(np.abs(volts[self._before : -self._after]) > self._threshold_v).tolist():
            if first_sample + at < self._quiet_from:
                continue
            around = volts[at : at + self._before + self._after].tolist()
            rise = [abs(each - around[0]) for each in around]
            half = max(rise) / 2
            # Neither a spike, nor the slow tail that a card's output capacitor leaves after a marker.
            is_brief = sum(each >= half for each in rise) < MARKER_RISE_S * self._rate_hz
            if is_brief or abs(around[0]) > self._threshold_v or 2 * half < self._threshold_v:
                continue
            self._quiet_from = first_sample + at + 2 * math.ceil(MARKER_S * self._rate_hz)
            above = next(index for index, each in enumerate(rise) if each >= half)
            crossing = above - (rise[above] - half) / (rise[above] - rise[above - 1])
            onsets_s.append((first_sample + at + crossing) / self._rate_hz - MARKER_RISE_S / 2)
        return onsets_s
