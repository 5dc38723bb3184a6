"""The last seconds of sound as it really leaves the output, for the mouse's ear and the loopback wire."""

import numpy as np
from numpy.typing import NDArray

from protocols.kernels import kernel

FULL_SCALE_DB = 95.0
_LINE_LEVEL_V = 1.4
_KEPT_BLOCKS = 1024


class Speaker:
    """Frame f sounds at `origin_s` + f / `rate_hz`, the true rate. Channel 0 is the speaker, 1 the loopback."""

    def __init__(self, origin_s: float, nominal_hz: float, rate_hz: float, channels: int, block: int) -> None:
        self.origin_s, self.nominal_hz, self.rate_hz = origin_s, nominal_hz, rate_hz
        self.frames = 0
        self._ring = np.zeros((block * _KEPT_BLOCKS, channels), np.float32)

    def time_s(self, frame: float) -> float:
        return self.origin_s + frame / self.rate_hz

    def next_block(self, frames: int) -> NDArray[np.float32]:
        """The space for the next frames, for the caller to fill. All blocks have one size."""
        start = self.frames % len(self._ring)
        self.frames += frames
        return self._ring[start : start + frames]

    def cut(self, time_s: float) -> None:
        """What was queued for after `time_s` never sounds."""
        self.frames = min(self.frames, max(0, round((time_s - self.origin_s) * self.rate_hz)))

    def sound(self, first: int, frames: int) -> NDArray[np.float32]:
        if first + frames > self.frames:
            return np.zeros(frames, np.float32)
        start = first % len(self._ring)
        piece = self._ring[start : start + frames, 0]
        return piece if len(piece) == frames else np.concatenate([piece, self._ring[: frames - len(piece), 0]])

    def add_loopback(self, out: NDArray[np.float64], first_s: float, rate_hz: float) -> None:
        if self._ring.shape[1] > 1:
            _resample(self._ring, self.frames, (first_s - self.origin_s) * self.rate_hz, self.rate_hz / rate_hz, out)


@kernel
def _resample(ring: NDArray[np.float32], frames: int, first: float, stride: float, out: NDArray[np.float64]) -> None:
    for index in range(len(out)):
        at = first + index * stride
        if 0 <= at < frames - 1:
            frame = int(at)
            before, after = ring[frame % len(ring), 1], ring[(frame + 1) % len(ring), 1]
            out[index] += _LINE_LEVEL_V * (before + (at - frame) * (after - before))


def compile_kernels() -> None:
    Speaker(0.0, 1.0, 1.0, 2, 1).add_loopback(np.zeros(1), 0.0, 1.0)
