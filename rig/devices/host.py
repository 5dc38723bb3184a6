"""What drivers need from the PC. In a dry run the simulated bench provides it."""

import os
import time
from typing import Any, Protocol

from rig.devices.fault import Fault

_SPINS_FOR_S = 0.0015  # a sleep may overshoot by this much on Windows


class Host(Protocol):
    def now_s(self) -> float: ...
    def wait_until(self, host_s: float) -> None: ...
    def calendar_s(self) -> float: ...
    def sounddevice(self) -> Any: ...
    def serial_ports(self) -> list[Any]: ...
    def before_disk_write(self) -> None: ...


class ThisPc:
    now_s = staticmethod(time.perf_counter)
    calendar_s = staticmethod(time.time)

    def wait_until(self, host_s: float) -> None:
        while (left_s := host_s - time.perf_counter()) > 0:
            time.sleep(max(0.0, left_s - _SPINS_FOR_S))

    def sounddevice(self) -> Any:
        os.environ.setdefault("SD_ENABLE_ASIO", "1")
        try:
            import sounddevice
        except OSError:
            raise Fault("sound", "PortAudio is not installed. On Debian or Ubuntu, install libportaudio2.") from None
        return sounddevice

    def serial_ports(self) -> list[Any]:
        from serial.tools.list_ports import comports

        return list(comports())

    def before_disk_write(self) -> None:
        """A real disk fails without help."""
