"""The whole simulated bench: devices, wires and mouse on one clock. It also stands in for the host PC."""

import math
import os
import signal
import time
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from itertools import cycle
from types import SimpleNamespace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from hardware_sim.card import Card
from hardware_sim.clock import Clock
from hardware_sim.daq import Daq
from hardware_sim.faults import Faults, Injection
from hardware_sim.mice import MouseKind
from hardware_sim.mouse import Mouse
from hardware_sim.pins import Pins
from hardware_sim.sensor import Noise, Sensor, paint
from hardware_sim.settings import Simulation, Wiring
from hardware_sim.speaker import Speaker, compile_kernels
from protocols.spec import Protocol

_HOST_EPOCH_S = 1_000.0
_MAINS_HZ = 50
_NOISE, _JITTER, _MOUSE = range(3)


def valve_volume_ul(open_s: float) -> float:
    """The simulated valve. Like a real one, it gives nothing for the first few milliseconds."""
    return max(0.0, 120 * (open_s - 0.005))


class Bench:
    def __init__(
        self,
        wiring: Wiring,
        settings: Simulation,
        seed: int = 0,
        speed: float = math.inf,
        faults: Sequence[Injection] = (),
    ) -> None:
        self.wiring, self.settings, self._seed = wiring, settings, seed
        self.clock, self.faults = Clock(speed), Faults(list(faults))
        self.clock.on_advance = self._run_until
        self.pins = Pins(self.clock)
        self.pins.on_change = self._output_changed
        noise = np.random.default_rng([seed, _NOISE])
        self.sensor, self._wire_noise = Sensor(wiring.rest_v, wiring.touch_v, noise), Noise(noise, 0.001)
        self.jitter = cycle(np.random.default_rng([seed, _JITTER]).random(10_007).tolist()).__next__
        self.daq, self.card = Daq(self), Card(self)
        self.camera: Any = None
        self.speaker: Speaker | None = None
        self.mouse: Mouse | None = None
        self.lick_times_s: Sequence[float] = ()  # on the session's clock
        self.origin_s: float | None = None  # the bench's time at the session's first sample
        self._host_rate = 1 + settings.host_drift_ppm * 1e-6
        self._valve_opened_s: float | None = None
        self.valve_openings_s: list[float] = []  # the length of each
        self._touches = 0
        self._spoil_sensor()

    @contextmanager
    def installed(self) -> Iterator["Bench"]:
        """While this is open, `nidaqmx` and pyserial reach the simulated devices."""
        with ExitStack() as stack:
            stack.enter_context(self.daq.installed())
            if self.wiring.board_id:
                import serial

                from hardware_sim.protocol_cuerig import Serial

                Serial.bench = self
                serial.protocol_handler_packages.append(__package__)
                stack.callback(serial.protocol_handler_packages.remove, __package__)
            if self.wiring.bonsai_port:
                from hardware_sim.camera import Camera

                self.camera = Camera(self, self.wiring.bonsai_port)
                stack.callback(self.camera.close)
            if self.wiring.loopback:
                compile_kernels()
            yield self

    def add_mouse(self, kind: MouseKind, protocol: Protocol) -> None:
        if kind.mind:
            random = np.random.default_rng([self._seed, _MOUSE])
            self.mouse = Mouse(kind.mind(protocol), kind.traits, self.sensor, random)

    def touch_spout(self) -> None:
        """A person's lick. Any thread may call this."""
        self._touches += 1

    # The host PC, as the drivers see it

    def now_s(self) -> float:
        return _HOST_EPOCH_S + self.clock.now_s * self._host_rate

    def wait_until(self, host_s: float) -> None:
        self.clock.wait_until((host_s - _HOST_EPOCH_S) / self._host_rate)

    def calendar_s(self) -> float:
        return self.now_s() + 3600 * self.has("clock-step")

    def sounddevice(self) -> Card:
        return self.card

    def serial_ports(self) -> list[Any]:
        from hardware_sim.protocol_cuerig import URL

        if not self.wiring.board_id or self.has("serial-unplug"):
            return []
        vendor, product, number = self.wiring.board_id
        return [SimpleNamespace(device=URL, vid=vendor, pid=product, serial_number=number)]

    def before_disk_write(self) -> None:
        """Called on the thread that writes the record."""
        if self.has("disk-full"):
            # Deleting the engine's reserve frees enough for the rest.
            if self.faults.fires("disk-full", self.clock.now_s):
                raise OSError("database or disk is full")
        elif stall := self.faults.fires("disk-stall", self.clock.now_s):
            time.sleep((stall.end_s - stall.start_s) / self.clock.speed)

    # The wires, as the simulated devices see them

    def has(self, fault: str) -> bool:
        return bool(self.faults.injections) and self.faults.active(fault, self.clock.now_s)

    def plug_in(self, speaker: Speaker) -> None:
        self.speaker = speaker
        if self.mouse:
            self.mouse.plug_in(speaker)

    def sampling_began(self) -> None:
        if self.origin_s is None:
            self.origin_s = origin_s = self.clock.now_s
            self.sensor.touch_at(origin_s + time_s for time_s in self.lick_times_s)

    def sample(self, terminal: str, out: NDArray[np.float64], first_s: float, rate_hz: float) -> None:
        wiring = self.wiring
        if terminal == wiring.lick:
            self.sensor.sample(out, first_s, rate_hz)
            return
        out[:] = self._wire_noise.at(int(first_s * rate_hz), len(out))
        if terminal == wiring.loopback and self.speaker:
            self.speaker.add_loopback(out, first_s, rate_hz)
        elif terminal == wiring.strobe and self.camera:
            self.camera.add_strobe(out, first_s, rate_hz)
        elif terminal == wiring.valve_echo and self.pins.pulses[wiring.valve]:
            rise_s, fall_s = self.pins.pulses[wiring.valve][-1]
            paint(out, first_s, rate_hz, rise_s, fall_s, 5.0)

    def _run_until(self, time_s: float) -> None:
        if self._touches:
            self._touches = 0
            self.sensor.touch(self.clock.now_s)
        if self.card.stream:
            self.card.stream.run_until(time_s)
        if self.mouse:
            self.mouse.live_until(time_s)
        if self.camera:
            self.camera.run_until(time_s)
        if self.faults.injections:
            self.daq.inject_faults(time_s)
            if self.faults.fires("ctrl-c", time_s):
                signal.raise_signal(signal.SIGINT)

    def _output_changed(self, name: str, time_s: float, high: bool) -> None:
        if name != self.wiring.valve:
            return
        opened_s = self._valve_opened_s
        self._valve_opened_s = time_s if high == self.wiring.valve_active_high else None
        if self._valve_opened_s is not None and self.has("engine-kill"):
            os.kill(os.getpid(), getattr(signal, "SIGKILL", signal.SIGTERM))
        if high and (fall_s := self.pins.pulses[name][-1][1]) < math.inf:
            opened_s, time_s, self._valve_opened_s = time_s, fall_s, None
        if opened_s is not None:
            self.valve_openings_s.append(time_s - opened_s)
            if self.mouse:
                self.mouse.drink(opened_s, valve_volume_ul(time_s - opened_s))

    def _spoil_sensor(self) -> None:
        for name, start_s, end_s in self.faults.injections:
            if name == "lick-stuck":
                self.sensor.hold(start_s, end_s)
            elif name == "lick-chatter":
                self.sensor.touch_at(np.arange(start_s, min(end_s, start_s + 600), 1 / _MAINS_HZ).tolist())
