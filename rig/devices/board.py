"""An Arduino-class board that samples the lick sensor and times the valve. docs/rig.md has its protocol."""

import re
from contextlib import ExitStack, suppress
from functools import reduce
from operator import xor

import numpy as np
import serial
from numpy.typing import NDArray

from rig.devices import config
from rig.devices.fault import Fault
from rig.devices.host import Host

_BAUD = 500_000
_BOOTS_WITHIN_S = 4.0
_ANSWERS_WITHIN_S = 0.5
_BETWEEN_DROPS_S = 0.02
_LONGEST_LINE = 80
_VOLTS_A_COUNT = 5 / 1023
_LINE = re.compile(rb"(H cuerig 1 [1-9]\d*|V [0-9A-F]{1,8}|S [0-9A-F]{1,8} (?:[0-9A-F]{6})+)\*([0-9A-F]{2})\r?")


def framed(body: str) -> bytes:
    return f"{body}*{reduce(xor, body.encode(), 0):02X}\n".encode()


class LineParser:
    """Splits bytes, however they arrive, into the fields of whole lines. A line that is spoilt gives None."""

    def __init__(self) -> None:
        self._unfinished = b""

    def feed(self, data: bytes) -> list[list[str] | None]:
        *lines, self._unfinished = (self._unfinished + data).split(b"\n")
        if len(self._unfinished) > _LONGEST_LINE:
            lines.append(self._unfinished)
            self._unfinished = b""
        found = map(_LINE.fullmatch, lines)
        return [
            each[1].decode().split() if each and reduce(xor, each[1]) == int(each[2], 16) else None for each in found
        ]


def find_port(host: Host, wanted: config.Board) -> str:
    if wanted.port:
        return wanted.port
    ports = [port for port in host.serial_ports() if port.vid is not None]
    found = [
        port
        for port in ports
        if (port.vid, port.pid) == (wanted.vid, wanted.pid) and wanted.serial_number in ("", port.serial_number)
    ]
    if len(found) == 1:
        return str(found[0].device)
    listed = "; ".join(
        f"vid {port.vid:#06x}, pid {port.pid:#06x}, serial_number {port.serial_number} on {port.device}"
        for port in ports
    )
    problem = "Several boards match [board]" if found else "The board is not connected"
    raise Fault("board", f"{problem}. {f'Choose from: {listed}.' if ports else 'Plug it in.'}")


class Board:
    """Both an input, whose sample counter is the session's clock, and a valve."""

    def __init__(self, wanted: config.Board, host: Host, stack: ExitStack) -> None:
        self.rows = {"lick.channel": 0, "sound.loopback": 1}
        self.opened_at_sample: int | None = None  # by the board's own count, of the latest drop
        self._host, self._parser = host, LineParser()
        self._next_sample = 0
        self.free_at_s = 0.0
        self._answer_due_s: float | None = None
        try:
            self._port = serial.serial_for_url(
                find_port(host, wanted), _BAUD, timeout=0.1, write_timeout=0.1, exclusive=True
            )
        except OSError as error:
            raise Fault("board", f"Cannot open the board: {error}. Plug it in, and close the Arduino IDE.") from None
        stack.callback(self._close)
        self.rate_hz = self._greet()

    def start(self) -> None:
        self._send("G")

    def read(self) -> NDArray[np.float64]:
        counts: list[int] = []
        gives_up_s = self._host.now_s() + _ANSWERS_WITHIN_S
        while not counts:
            if self._host.now_s() > min(gives_up_s, self._answer_due_s or gives_up_s):
                raise Fault("board", "The board stopped answering. Check its cable, then resume.")
            for fields in self._receive():
                if fields is None or (fields[0] == "S" and int(fields[1], 16) != self._next_sample):
                    raise Fault(
                        "board", "The board's data is garbled, so licks were lost. Check its cable, then resume."
                    )
                if fields[0] == "V":
                    self.opened_at_sample, self._answer_due_s = int(fields[1], 16), None
                elif fields[0] == "S":
                    counts += [int(fields[2][at : at + 3], 16) for at in range(0, len(fields[2]), 3)]
                    self._next_sample += len(fields[2]) // 6
        return np.asarray(np.multiply([counts[::2], counts[1::2]], _VOLTS_A_COUNT), float)

    def arm(self, duration_s: float) -> None:
        """The board is always ready."""

    def open(self, duration_s: float) -> None:
        self._host.wait_until(self.free_at_s)
        self._send(f"V {round(duration_s * 1e6)}")
        now_s = self._host.now_s()
        self.free_at_s, self._answer_due_s = now_s + duration_s + _BETWEEN_DROPS_S, now_s + 2 * _ANSWERS_WITHIN_S

    def finish(self) -> None:
        """The board closes the valve."""

    def _greet(self) -> float:
        # Opening the port resets some boards and not others, so ask until it answers.
        gives_up_s = self._host.now_s() + _BOOTS_WITHIN_S
        while self._host.now_s() < gives_up_s:
            self._send("X", "?")
            for fields in self._receive():
                if fields and fields[0] == "H":
                    return float(fields[3])
        raise Fault("board", "The board does not answer. Upload cuerig's sketch to it.")

    def _send(self, *bodies: str) -> None:
        try:
            self._port.write(b"".join(map(framed, bodies)))
        except OSError as error:
            raise self._unplugged(error) from None

    def _receive(self) -> list[list[str] | None]:
        try:
            first = self._port.read(1)
            return self._parser.feed(first + self._port.read(self._port.in_waiting))
        except OSError as error:
            raise self._unplugged(error) from None

    def _close(self) -> None:
        self._host.wait_until(self.free_at_s)
        with suppress(Fault):
            self._send("X")
        with suppress(OSError):
            self._port.close()

    @staticmethod
    def _unplugged(error: OSError) -> Fault:
        return Fault("board", f"The board was unplugged ({error}). Plug it in, then resume.")
