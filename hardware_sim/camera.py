"""A camera and a Bonsai workflow: a strobe for each frame, and later a real OSC message on loopback."""

import math
import socket
from collections import deque
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray
from pythonosc.osc_message_builder import OscMessageBuilder

from hardware_sim.sensor import paint

if TYPE_CHECKING:
    from hardware_sim.bench import Bench

_FIRST_FRAME = 48_000  # the camera was running before the session
_PHASE_S = 0.0013
_STROBE_S = 0.002
_LAG_JITTER_S = 0.004


class Camera:
    def __init__(self, bench: "Bench", port: int) -> None:
        self._bench, self._address = bench, ("127.0.0.1", port)
        self._period_s = 1 / bench.settings.camera_hz
        self._socket = socket.socket(socket.AF_INET, socket.SOCK_DGRAM)
        self._frame = 0
        self._on_the_way: deque[tuple[float, bytes]] = deque()
        self.led = ""  # an output whose LED is in view, to calibrate the lag

    def run_until(self, time_s: float) -> None:
        bench = self._bench
        while (taken_s := _PHASE_S + self._frame * self._period_s) <= time_s:
            message = OscMessageBuilder("/cuerig/frame")
            message.add_arg(_FIRST_FRAME + self._frame, "h")
            lit = bool(self.led) and bench.pins.high_at(self.led, taken_s)
            message.add_arg(int(lit or bench.sensor.touched(taken_s)), "i")
            arrives_s = taken_s + bench.settings.camera_lag_s + _LAG_JITTER_S * (bench.jitter() - 0.5)
            self._on_the_way.append((arrives_s, message.build().dgram))
            self._frame += 1
        while self._on_the_way and self._on_the_way[0][0] <= time_s:
            _, datagram = self._on_the_way.popleft()
            if not bench.has("bonsai-silent"):
                self._socket.sendto(datagram, self._address)

    def add_strobe(self, out: NDArray[np.float64], first_s: float, rate_hz: float) -> None:
        first = math.floor((first_s - _PHASE_S) / self._period_s)
        for frame in range(first, first + math.ceil(len(out) / rate_hz / self._period_s) + 1):
            taken_s = _PHASE_S + frame * self._period_s
            paint(out, first_s, rate_hz, taken_s, taken_s + _STROBE_S, 5.0)

    def close(self) -> None:
        self._socket.close()
