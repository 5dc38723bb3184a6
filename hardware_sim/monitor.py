"""Plays a dry run's cues on the PC's own speakers."""

from collections import deque
from typing import Any

import numpy as np
from numpy.typing import NDArray

from hardware_sim.card import BLOCK_FRAMES

_MOST_QUEUED_BLOCKS = 8


class Monitor:
    """Raises OSError where the PC has no sound output."""

    def __init__(self, rate_hz: float) -> None:
        import sounddevice

        self._blocks: deque[NDArray[np.float32]] = deque(maxlen=_MOST_QUEUED_BLOCKS)
        try:
            self._stream = sounddevice.OutputStream(
                samplerate=rate_hz, blocksize=BLOCK_FRAMES, channels=1, latency="low", callback=self._play
            )
            self._stream.start()
        except sounddevice.PortAudioError as error:
            raise OSError(str(error)) from None

    def hear(self, block: NDArray[np.float32]) -> None:
        self._blocks.append(block[:, :1].copy())

    def close(self) -> None:
        self._stream.close()

    def _play(self, out: NDArray[np.float32], *_: Any) -> None:
        out[:] = self._blocks.popleft() if self._blocks else 0
