"""Reads the input: licks at once, and the rest in chunks."""

import random
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from rig.devices.config import Rig
from rig.devices.host import Host
from rig.devices.wired import Devices
from rig.engine.clocks import HostClock
from rig.engine.licks import LickDetector

_JUST_AFTER_S = 1e-9


class Chunk(NamedTuple):
    first_sample: int
    rows: NDArray[np.float64]  # as the input's `rows` names them
    lick_first_sample: int
    lick_volts: NDArray[np.float64]


class Senses:
    """Make it just as the devices start. `start_s` is the session's time then."""

    def __init__(self, rig: Rig, devices: Devices, host: Host, start_s: float) -> None:
        self._input, self._video, self._host = devices.input, devices.video, host
        self.rate_hz, self.rows = devices.input.rate_hz, devices.input.rows
        self._first = self._samples = self._chunk_first = self._lick_first = round(start_s * self.rate_hz)
        self.start_s = self.read_s = self.heard_s = self._first / self.rate_hz
        if self._video:
            self._video.start_s = self.start_s
        self.clock = HostClock(host.now_s(), self.start_s)
        self.detector = LickDetector(rig.lick, self.rate_hz, self._first)
        self._lick_row = self.rows.get("lick.channel", 0)
        self._longest_lag_s = rig.bonsai.longest_lag_s
        self._random = random.Random(0)
        self._blocks: list[NDArray[np.float64]] = []
        self._video_volts: list[NDArray[np.float64]] = [np.empty(0)]
        self._video_ahead = np.empty(0)

    @property
    def settled(self) -> bool:
        return self.clock.locked and not self.detector.in_contact and (self._video is None or self._video.ready)

    def now_s(self) -> float:
        return self.clock.session_s(self._host.now_s())

    def read(self) -> list[float]:
        """Blocks for the next samples and returns the licks in them. Act on those, then call `keep`."""
        self._block = block = self._input.read()
        self._samples += block.shape[1]
        self.read_s, self._returned_s = (self._samples - 1) / self.rate_hz, self._host.now_s()
        if self._video is None:
            return self.detector.detect(block[self._lick_row])
        if self._video.timing_arrivals:
            # Reads and frames can keep step with each other, which would bias the lag by up to half a frame.
            self._host.wait_until(self._host.now_s() + self._random.random() * block.shape[1] / self.rate_hz)
        strobe = block[self.rows["bonsai.strobe"]] if "bonsai.strobe" in self.rows else None
        volts = self._video.signal(strobe, self._samples - self._first, self.now_s() * self.rate_hz - self._first)
        # After a stall the frames are ahead of the reads, and so of the steps that their licks belong to.
        volts, self._video_ahead = np.split(
            np.append(self._video_ahead, volts), [self._samples - self.detector.samples]
        )
        self._video_volts.append(volts)
        return self.detector.detect(volts)

    def keep(self) -> None:
        self.clock.read_returned(self._returned_s, self.read_s)
        self._blocks.append(self._block.copy())
        heard_s = self.read_s
        if self._video:
            heard_s = min(heard_s, max((self.detector.samples - 1) / self.rate_hz, heard_s - self._longest_lag_s))
        self.heard_s = heard_s + _JUST_AFTER_S

    def take_chunk(self) -> Chunk | None:
        """All that was kept since the last call."""
        if not self._blocks:
            return None
        rows = np.concatenate(self._blocks, axis=1)
        volts = np.concatenate(self._video_volts) if self._video else rows[self._lick_row]
        chunk = Chunk(self._chunk_first, rows, self._lick_first, volts)
        self._chunk_first += rows.shape[1]
        self._lick_first += len(volts)
        self._blocks.clear()
        del self._video_volts[1:]
        return chunk
