"""The spout: turns touches into a voltage, with noise and contact bounce."""

import math
from bisect import insort
from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

CONTACT_S = 0.04
_BOUNCE_S = 0.0006
_NOISE_V = 0.02
_NOISE_SAMPLES = 1 << 16


class Noise:
    """A loop of Gaussian noise: drawing it afresh would cost more than the rest of a read."""

    def __init__(self, random: np.random.Generator, volts: float, mean_v: float = 0.0) -> None:
        self._loop = np.tile(random.normal(mean_v, volts, _NOISE_SAMPLES), 2)

    def at(self, first: int, samples: int) -> NDArray[np.float64]:
        start = first % _NOISE_SAMPLES
        return self._loop[start : start + samples]


def paint(out: NDArray[np.float64], first_s: float, rate_hz: float, start_s: float, end_s: float, volts: float) -> None:
    """Sets the samples of `out` that are taken in [start_s, end_s)."""
    start = math.ceil((start_s - first_s) * rate_hz - 1e-4)
    end = math.ceil(min((end_s - first_s) * rate_hz, len(out)) - 1e-4)
    out[max(start, 0) : max(end, 0)] = volts


class Sensor:
    def __init__(self, rest_v: float, touch_v: float, random: np.random.Generator) -> None:
        self.rest_v, self.touch_v = rest_v, touch_v
        self._noise = Noise(random, _NOISE_V)
        self._at_rest = Noise(random, _NOISE_V, rest_v)
        self._contacts: list[tuple[float, float]] = []  # latest first, so that old ones pop off the end

    def hold(self, start_s: float, end_s: float) -> None:
        insort(self._contacts, (start_s, end_s), key=lambda contact: -contact[0])

    def touch(self, start_s: float, duration_s: float = CONTACT_S) -> None:
        """One lick, which bounces as it makes and as it breaks."""
        end_s = start_s + duration_s
        self.hold(start_s, start_s + _BOUNCE_S)
        self.hold(start_s + 2 * _BOUNCE_S, end_s - 2 * _BOUNCE_S)
        self.hold(end_s - _BOUNCE_S, end_s)

    def touch_at(self, times_s: Iterable[float]) -> None:
        """A lick at each time, cut short where the next follows closely."""
        next_s = math.inf
        for time_s in sorted(set(times_s), reverse=True):
            self.touch(time_s, min(CONTACT_S, (next_s - time_s) / 2))
            next_s = time_s

    def touched(self, time_s: float) -> bool:
        """As a camera sees it, without the bounce."""
        return bool(self._between(time_s - _BOUNCE_S, time_s))

    def sample(self, out: NDArray[np.float64], first_s: float, rate_hz: float) -> None:
        first, samples = int(first_s * rate_hz), len(out)
        contacts = self._between(first_s, first_s + samples / rate_hz)
        if not contacts:
            out[:] = self._at_rest.at(first, samples)
            return
        out[:] = self.rest_v
        for start_s, end_s in contacts:
            paint(out, first_s, rate_hz, start_s, end_s, self.touch_v)
        out += self._noise.at(first, samples)

    def _between(self, from_s: float, to_s: float) -> list[tuple[float, float]]:
        contacts, found = self._contacts, []
        while contacts and contacts[-1][1] < from_s:
            contacts.pop()
        for contact in reversed(contacts):
            if contact[0] > to_s:
                break
            found.append(contact)
        return found
