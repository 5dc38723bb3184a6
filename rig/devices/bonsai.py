"""Licks tracked on video. Bonsai sends one OSC message a frame, which is also its heartbeat."""

import socket
import statistics
from bisect import bisect_left
from contextlib import ExitStack

import numpy as np
from numpy.typing import NDArray
from pythonosc.osc_message import OscMessage, ParseError

from rig.devices import config
from rig.devices.fault import Fault

ADDRESS = "/cuerig/frame"
_SILENT_AFTER_S = 0.7
_FRAMES_TO_MATCH = 40
_KEPT_STROBES = 2_000
_STROBE_V = 1.5
_TONGUE_V = 5.0


class Bonsai:
    """Makes a lick signal on the DAQ's sample grid: each frame's verdict holds until the next frame.

    With a strobe, the lag is used once, to match frame numbers to strobe pulses; from then on a frame has the
    time of its own pulse. Without one, a frame has its time of arrival less the lag.
    """

    def __init__(self, wanted: config.Bonsai, lag_s: float, rate_hz: float, stack: ExitStack) -> None:
        self._wanted, self._lag, self._rate_hz = wanted, lag_s * rate_hz, rate_hz
        self._socket = stack.enter_context(socket.socket(socket.AF_INET, socket.SOCK_DGRAM))
        try:
            self._socket.bind((wanted.host, wanted.port))
        except OSError as error:
            problem = f"Cannot listen for Bonsai on {wanted.host}:{wanted.port} ({error.strerror})"
            raise Fault("bonsai", f"{problem}. Give each box its own bonsai.port.") from None
        self._socket.setblocking(False)
        self.ready, self.frames = False, 0
        self.start_s = 0.0  # the session's time at the input's start
        self._frame, self._volts = -1, 0.0
        self._given = self._heard_at = 0
        self._looked_at = 0.0
        self._first: tuple[int, float] | None = None  # the first frame, and when it came
        self._strobes: list[int] = []
        self._strobe_high, self._dropped_strobes = True, 0
        self._offsets: list[int] = []
        self._offset: int | None = None  # frame number less strobe number
        self._waiting: list[tuple[int, float]] = []

    @property
    def timing_arrivals(self) -> bool:
        """While frames are being matched to pulses, or the lag is being measured."""
        return not (self.ready and self._lag)

    def signal(self, strobe: NDArray[np.float64] | None, samples_read: int, now: float) -> NDArray[np.float64]:
        """The signal that the newest frames add. `samples_read` and `now` count samples from the input's start."""
        if strobe is not None:
            self._note_strobes(strobe, samples_read)
        frames, waited = self._receive(), now - self._looked_at
        self._looked_at = now
        if not frames:
            if samples_read - self._heard_at > _SILENT_AFTER_S * self._rate_hz:
                remedy = f"Start its workflow, sending {ADDRESS} to port {self._wanted.port}, then resume."
                raise self._blind(f"Bonsai has gone silent. {remedy}")
            if not self._waiting:
                return np.empty(0)
        else:
            self._heard_at = max(samples_read, round(now))
            self._first = self._first or (self._frame, now)
        period = (now - self._first[1]) / max(self._frame - self._first[0], 1) if self._first else 0.0
        # The newest frame came at some time since the last look. Older ones, held up by a stall, go by their numbers.
        newest = now - min(waited, period) / 2 - self._lag
        if strobe is None:
            timed = [(round(newest - (self._frame - frame) * period), volts) for frame, volts in frames]
        else:
            timed = self._by_strobe(frames, newest, samples_read)
        pieces = [np.empty(0)]
        for sample, volts in timed:
            self.ready = True
            pieces.append(np.append(np.full(max(sample - self._given, 0), self._volts), volts))
            self._given += len(pieces[-1])
            self._volts = volts
        return np.concatenate(pieces)

    def _blind(self, message: str) -> Fault:
        """A trial that ended after the last good frame may have had a lick that nobody saw."""
        return Fault("bonsai", message, self.start_s + self._given / self._rate_hz)

    def _receive(self) -> list[tuple[int, float]]:
        frames: list[tuple[int, float]] = []
        while True:
            try:
                message = OscMessage(self._socket.recv(512))
            except BlockingIOError:
                return frames
            except (ParseError, OSError, ValueError):
                continue
            match message.address == ADDRESS and message.params:
                case [int(frame), int(tongue)] if frame > self._frame:
                    self._frame = frame
                    self.frames += 1
                    frames.append((frame, _TONGUE_V * bool(tongue)))

    def _note_strobes(self, volts: NDArray[np.float64], samples_read: int) -> None:
        high = np.append(self._strobe_high, volts > _STROBE_V)
        self._strobe_high = bool(high[-1])
        self._strobes += (np.flatnonzero(high[1:] > high[:-1]) + samples_read - len(volts)).tolist()
        if len(self._strobes) > 2 * _KEPT_STROBES:
            del self._strobes[:_KEPT_STROBES]
            self._dropped_strobes += _KEPT_STROBES

    def _by_strobe(self, frames: list[tuple[int, float]], newest: float, samples_read: int) -> list[tuple[int, float]]:
        """`newest` is when the newest frame was taken, going by its arrival."""
        strobes, caught_up = self._strobes, newest < samples_read
        if frames and samples_read - (strobes[-1] if strobes else 0) > _SILENT_AFTER_S * self._rate_hz:
            raise self._blind(f"The camera's strobe does not reach {self._wanted.strobe}. Check that wire.")
        if self._offset is None:
            if frames and caught_up and len(strobes) > 1 and newest > strobes[0]:
                half_frame = (strobes[-1] - strobes[0]) / (len(strobes) - 1) / 2
                self._offsets.append(self._frame - bisect_left(strobes, newest - half_frame) - self._dropped_strobes)
            if len(self._offsets) >= _FRAMES_TO_MATCH:
                self._offset = round(statistics.fmean(self._offsets))
            return []
        first = self._offset + self._dropped_strobes
        frames, end = self._waiting + frames, first + len(strobes)
        self._waiting = [each for each in frames if each[0] >= end]
        timed = [(strobes[frame - first], volts) for frame, volts in frames if first <= frame < end]
        frames_ahead = caught_up and len(self._waiting) > _FRAMES_TO_MATCH
        if frames_ahead or (timed and samples_read - timed[-1][0] > 2 * self._rate_hz):
            raise self._blind("Frames and strobe pulses no longer match. Send the camera's own frame number.")
        return timed
