"""The DAQ's outputs. Opening them makes them safe, and so does closing them."""

from collections.abc import Callable
from contextlib import ExitStack, suppress

from nidaqmx.constants import AcquisitionType, Level, TaskMode
from nidaqmx.error_codes import DAQmxErrors
from nidaqmx.errors import DaqError
from nidaqmx.errors import Error as NiError
from nidaqmx.stream_writers import DigitalSingleChannelWriter
from nidaqmx.system.watchdog import WatchdogTask
from nidaqmx.types import DOExpirationState

from protocols.spec import Stimulation
from rig.devices.config import MAX_VALVE_S, Daq, Laser, Rig
from rig.devices.fault import Fault
from rig.devices.host import Host
from rig.devices.ni_errors import as_fault, ni_faults, owned

# A counter may use its low time in place of its initial delay on later pulses, so both are tiny.
_TINY_S = 1e-5
_BETWEEN_DROPS_S = 0.02
_WATCHDOG_S = 3.0


class Line:
    """A digital line keeps its level when its task ends, so it is written at both ends of its life."""

    def __init__(self, device: str, name: str, stack: ExitStack, active_high: bool = True) -> None:
        self._active_high = active_high
        task = owned(stack)
        task.do_channels.add_do_chan(f"{device}/{name}")
        self._writer = DigitalSingleChannelWriter(task.out_stream)
        self._writer.verify_array_shape = False
        self.set(False)
        task.start()
        stack.callback(self._release)

    def set(self, active: bool) -> None:
        try:
            self._writer.write_one_sample_one_line(active == self._active_high)
        except NiError as error:
            raise as_fault(error) from None

    def _release(self) -> None:
        with suppress(Fault):
            self.set(False)


class Counter:
    """Pulses that the device times and ends."""

    def __init__(self, device: str, name: str, terminal: str, stack: ExitStack, active_high: bool = True) -> None:
        self.task = owned(stack)
        self.channel = self.task.co_channels.add_co_pulse_chan_time(
            f"{device}/{name}",
            idle_state=Level.LOW if active_high else Level.HIGH,
            initial_delay=_TINY_S,
            low_time=_TINY_S,
            high_time=_TINY_S,
        )
        if terminal:
            self.channel.co_pulse_term = f"/{device}/{terminal.upper()}"
        self.task.control(TaskMode.TASK_COMMIT)


class CounterValve:
    def __init__(self, rig: Rig, daq: Daq, host: Host, stack: ExitStack) -> None:
        self._active_high = rig.valve.active == "high"
        self._counter = Counter(daq.device, rig.valve.output, rig.valve.terminal, stack, self._active_high)
        self._host, self._task = host, self._counter.task
        self._armed_s: float | None = None
        self._started, self.free_at_s = False, 0.0
        stack.callback(self._let_finish)

    def arm(self, duration_s: float) -> None:
        """Gets ready between drops, so that opening is a single call to the device."""
        if self._host.now_s() < self.free_at_s or (self._armed_s == duration_s and not self._started):
            return
        with ni_faults():
            if self._started:
                self._task.wait_until_done(2 * MAX_VALVE_S)
                self._task.stop()
                self._started = False
            if self._armed_s != duration_s:
                active_time = "co_pulse_high_time" if self._active_high else "co_pulse_low_time"
                setattr(self._counter.channel, active_time, duration_s)
                self._task.control(TaskMode.TASK_COMMIT)
        self._armed_s = duration_s

    def open(self, duration_s: float) -> None:
        if self._started or self._armed_s != duration_s:
            self._let_finish()
            self.arm(duration_s)
        try:
            self._task.start()
        except NiError as error:
            raise as_fault(error) from None
        self._started, self.free_at_s = True, self._host.now_s() + duration_s + _BETWEEN_DROPS_S

    def finish(self) -> None:
        """The counter closes the valve."""

    def _let_finish(self) -> None:
        if self._started:
            self._host.wait_until(self.free_at_s + 1e-6)


class LineValve:
    """For devices with no counter. `on_change` tells the supervisor while the valve is open."""

    def __init__(self, rig: Rig, daq: Daq, host: Host, stack: ExitStack, on_change: Callable[[bool], None]) -> None:
        self._line = Line(daq.device, rig.valve.output, stack, rig.valve.active == "high")
        self._host, self._on_change = host, on_change
        self._closes_s: float | None = None
        self.free_at_s = 0.0
        stack.callback(on_change, False)

    def arm(self, duration_s: float) -> None:
        """A line is always ready."""

    def open(self, duration_s: float) -> None:
        self.finish()
        self._host.wait_until(self.free_at_s)
        self._on_change(True)
        # Timed from before the write, because the closing write takes as long as this one.
        self._closes_s = self._host.now_s() + duration_s
        self._line.set(True)
        self.free_at_s = self._closes_s + _BETWEEN_DROPS_S

    def finish(self) -> None:
        """Blocks for the rest of the drop: a read could return tens of milliseconds late, and double it."""
        if self._closes_s is not None:
            self._host.wait_until(self._closes_s)
            self._closes_s = None
            self._line.set(False)
            self._on_change(False)


class PulseTrain:
    def __init__(self, laser: Laser, daq: Daq, stack: ExitStack) -> None:
        self._counter = Counter(daq.device, laser.output, laser.terminal, stack)

    def arm(self, train: Stimulation) -> None:
        task, channel = self._counter.task, self._counter.channel
        with ni_faults():
            task.stop()
            channel.co_pulse_high_time = train.pulse_s
            channel.co_pulse_low_time = 1 / train.rate_hz - train.pulse_s if train.pulses > 1 else _TINY_S
            task.timing.cfg_implicit_timing(AcquisitionType.FINITE, train.pulses)
            try:
                task.control(TaskMode.TASK_COMMIT)
            except DaqError as error:
                if error.error_code != DAQmxErrors.PAL_RESOURCE_RESERVED:
                    raise
                remedy = "Move the valve to a line, or set stimulation.pulses = 1."
                raise Fault(
                    "daq", f"A pulse train needs a second counter on this DAQ, and it is in use. {remedy}"
                ) from None

    def start(self, delay_s: float) -> None:
        with ni_faults():
            self._counter.channel.co_pulse_time_initial_delay = max(delay_s, _TINY_S)
            self._counter.task.start()

    def stop(self) -> None:
        with ni_faults():
            self._counter.task.stop()


class DaqOutputs:
    """`lines` holds the TTL and masking lines by their setting."""

    def __init__(
        self, rig: Rig, daq: Daq, host: Host, stack: ExitStack, on_valve: Callable[[bool], None] = lambda _: None
    ) -> None:
        self._rig, self._daq, self._stack = rig, daq, stack
        self._watchdog: WatchdogTask | None = None
        self.valve: CounterValve | LineValve | None = None
        with ni_faults():
            self._clear_watchdog()
            if rig.valve_is_line:
                self.valve = LineValve(rig, daq, host, stack, on_valve)
            elif rig.valve_on_daq:
                self.valve = CounterValve(rig, daq, host, stack)
            self.laser = PulseTrain(rig.laser, daq, stack) if rig.laser else None
            wanted = rig.output_lines().items()
            self.lines = {key: Line(daq.device, name, stack) for key, name in wanted if key != "valve.output"}

    def start_watchdog(self) -> None:
        """Where the device has one, it makes the lines safe if `feed_watchdog` is not called for 3 s."""
        if not self._has_watchdog:
            return
        rig, device = self._rig, self._daq.device
        inverted = rig.valve.output if rig.valve.active == "low" else ""
        lines = rig.output_lines().values()
        states = [
            DOExpirationState(f"{device}/{line}", Level.HIGH if line == inverted else Level.LOW) for line in lines
        ]
        with ni_faults():
            watchdog = owned(self._stack, WatchdogTask(device, timeout=_WATCHDOG_S))
            watchdog.cfg_watchdog_do_expir_states(states)
            watchdog.start()
        self._watchdog = watchdog

    def feed_watchdog(self) -> None:
        if self._watchdog:
            try:
                self._watchdog.reset_timer()
            except NiError as error:
                raise as_fault(error) from None

    def _clear_watchdog(self) -> None:
        """One that expired when an earlier engine died still locks the lines."""
        self._has_watchdog = False
        if self._rig.output_lines():
            with suppress(DaqError), WatchdogTask(self._daq.device) as watchdog:
                self._has_watchdog = True
                watchdog.clear_expiration()
