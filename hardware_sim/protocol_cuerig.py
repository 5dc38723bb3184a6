"""The Arduino board as a pyserial URL handler: pyserial finds this module by its name, for `cuerig://`."""

from functools import reduce
from operator import xor
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np
from serial import SerialException
from serial.serialutil import SerialBase

from hardware_sim.pins import BOARD_VALVE

if TYPE_CHECKING:
    from hardware_sim.bench import Bench

URL = "cuerig://board"
_RATE_HZ = 1000
_SAMPLES_A_LINE = 5
_BOOT_S = 1.5


class Serial(SerialBase):
    bench: ClassVar["Bench"]

    def open(self) -> None:
        self._check()
        self.bench.clock.catch_up()
        self.is_open = True
        self._booted_s = self.bench.clock.now_s + _BOOT_S
        self._started_s: float | None = None
        self._sent = 0
        self._received = bytearray()

    def close(self) -> None:
        self.is_open = False

    def _reconfigure_port(self, *_: Any) -> None:
        """The simulated line works at any setting."""

    @property
    def in_waiting(self) -> int:
        self._check()
        return len(self._received)

    def read(self, size: int = 1) -> bytes:
        clock, settings = self.bench.clock, self.bench.settings
        gives_up_s = clock.now_s + (self.timeout or 0)
        while len(self._received) < size and self._started_s is not None:
            first_s = self._started_s + self._sent / _RATE_HZ
            ready_s = first_s + (_SAMPLES_A_LINE - 1) / _RATE_HZ + settings.input_latency_s
            clock.run_until(ready_s + settings.input_jitter_s * self.bench.jitter())
            self._send_samples(first_s)
        clock.wait_until(gives_up_s if len(self._received) < size else clock.now_s)
        self._check()
        taken = bytes(self._received[:size])
        del self._received[:size]
        return taken

    def write(self, data: Any) -> int:
        self._check()
        now_s = self.bench.clock.now_s + self.bench.settings.output_latency_s
        for line in bytes(data).decode().splitlines() if now_s >= self._booted_s else ():
            body = line.partition("*")[0]
            if line != _framed(body).decode().strip():
                continue
            if body == "?":
                self._received += _framed(f"H cuerig 1 {_RATE_HZ}")
            elif body == "G":
                self._started_s, self._sent = now_s, 0
                self.bench.sampling_began()
            elif body == "X":
                self._started_s = None
                self.bench.pins.write(BOARD_VALVE, False, now_s)
            elif body.startswith("V ") and self._started_s is not None:
                self.bench.pins.pulse(BOARD_VALVE, [now_s], int(body[2:]) / 1e6)
                self._received += _framed(f"V {round((now_s - self._started_s) * _RATE_HZ):X}")
        return len(data)

    def _send_samples(self, first_s: float) -> None:
        volts = np.empty((2, _SAMPLES_A_LINE))
        self.bench.sample(self.bench.wiring.lick, volts[0], first_s, _RATE_HZ)
        self.bench.sample(self.bench.wiring.loopback, volts[1], first_s, _RATE_HZ)
        counts = np.rint(volts.T.ravel() * 1023 / 5).clip(0, 1023).astype(int).tolist()
        line = _framed(f"S {self._sent:X} " + "".join(f"{count:03X}" for count in counts))
        if self.bench.has("serial-garble"):
            line = line[:7] + b"\xfe" + line[9:]
        self._received += line
        self._sent += _SAMPLES_A_LINE

    def _check(self) -> None:
        if self.bench.has("serial-unplug"):
            self.bench.pins.write(BOARD_VALVE, False, self.bench.clock.now_s)
            raise SerialException("device disconnected")


def _framed(body: str) -> bytes:
    return f"{body}*{reduce(xor, body.encode(), 0):02X}\n".encode()
