"""A simulated NI device beneath the real `nidaqmx` package. It refuses what the real device refuses.

`nidaqmx` sends every call to an interpreter object; this class is one. The numbers are NI's own.
"""

import math
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import count
from typing import TYPE_CHECKING, Any
from unittest.mock import patch

import numpy as np
from nidaqmx.constants import ChannelType, PowerUpStates, TaskMode, WDTTaskAction
from nidaqmx.errors import DaqError, DaqReadError
from numpy.typing import NDArray

from hardware_sim.daq_models import MODELS
from hardware_sim.daq_tasks import Task, queue_sound, read

if TYPE_CHECKING:
    from hardware_sim.bench import Bench

_TIMEBASE_HZ = 20e6
_HIGH_TIME, _LOW_TIME, _INITIAL_DELAY, _TIMEOUT = 0x18BA, 0x18BB, 0x18BC, 0x21A9
_TERMINAL_LISTS = {0x231E: "ai", 0x231F: "ao", 0x2325: "co", 0x2320: "di", 0x2322: "do"}
_CHANNEL_TYPES = {"do": ChannelType.DIGITAL_OUTPUT, "ao": ChannelType.ANALOG_OUTPUT}


class Daq:
    def __init__(self, bench: "Bench") -> None:
        self._bench, self._name, self.model = bench, bench.wiring.device, MODELS[bench.wiring.model]
        self._tasks: list[Task] = []
        self._numbers = count()
        self._watchdog: Task | None = None
        self.power_up_states: dict[str, PowerUpStates] = {}

    @contextmanager
    def installed(self) -> Iterator[None]:
        with patch("nidaqmx.utils._select_interpreter", lambda *_: self):
            yield

    def inject_faults(self, time_s: float) -> None:
        faults = self._bench.faults
        if faults.fires("daq-unplug", time_s):
            self._break(self._tasks, DaqError("The device is no longer present in the system.", -88709))
            self._bench.pins.lose_power(time_s)
        if faults.fires("second-program", time_s):
            self._break(self._tasks, DaqError("The specified resource is reserved.", -50103))
            self._bench.pins.lose_power(time_s)
        if faults.fires("daq-overflow", time_s):
            inputs = [task for task in self._tasks if task.kind == "ai"]
            self._break(inputs, DaqReadError("Onboard device memory overflow.", -200361, 0))

    # Devices

    def get_system_info_attribute_string(self, _: int) -> str:
        return "" if self._bench.has("daq-unplug") else self._name

    def get_device_attribute_string(self, device: str, attribute: int) -> str:
        self._find(device)
        if attribute in _TERMINAL_LISTS:
            return ", ".join(f"{device}/{name}" for name in self.model.terminals(_TERMINAL_LISTS[attribute]))
        return self.model.product

    def get_device_attribute_double(self, device: str, attribute: int) -> float:
        self._find(device)
        rate_hz = {0x298D: self.model.input_rate_hz, 0x2997: self.model.clocked_output_hz}[attribute]
        if not rate_hz:
            raise DaqError("Device does not support this property.", -200197)
        return rate_hz

    def get_physical_chan_attribute_bool(self, channel: str, _: int) -> bool:
        return channel.partition("/")[2] in self.model.clocked_lines

    def get_digital_power_up_states(self, _: str, channels: list[str]) -> list[int]:
        if not self.model.watchdog:
            raise DaqError("Device does not support this property.", -200197)
        return [self.power_up_states.get(name.partition("/")[2], PowerUpStates.TRISTATE).value for name in channels]

    # Setting a task up

    def create_task(self, name: str) -> tuple[Task, bool]:
        self._tasks.append(Task(name or f"_unnamedTask<{next(self._numbers)}>"))
        return self._tasks[-1], True

    def create_watchdog_timer_task_ex(self, device: str, name: str, timeout_s: float) -> tuple[Task, bool]:
        self._find(device)
        if not self.model.watchdog:
            raise DaqError("Watchdog timer is not supported by this device.", -200662)
        task, _ = self.create_task(name)
        task.kind, task.settings[_TIMEOUT] = "watchdog", timeout_s
        return task, True

    def cfg_watchdog_do_expir_states(self, task: Task, *_: Any) -> None:
        self._check(task)

    def internal_get_last_created_chan(self) -> str:
        raise NotImplementedError

    def create_ai_voltage_chan(self, task: Task, channel: str, *_: Any) -> None:
        self._add(task, "ai", channel)

    def create_ao_voltage_chan(self, task: Task, channel: str, *_: Any) -> None:
        self._add(task, "ao", channel)

    def create_di_chan(self, task: Task, channel: str, *_: Any) -> None:
        self._add(task, "di", channel)

    def create_do_chan(self, task: Task, channel: str, *_: Any) -> None:
        self._add(task, "do", channel)

    def create_co_pulse_chan_time(self, task: Task, channel: str, *settings: Any) -> None:
        self._add(task, "co", channel)
        task.settings.update(zip((_INITIAL_DELAY, _LOW_TIME, _HIGH_TIME), settings[3:6], strict=True))

    def cfg_samp_clk_timing(self, task: Task, rate_hz: float, source: str, _: int, __: int, samples: int) -> None:
        most_hz = self.model.clocked_output_hz if task.kind == "ao" else self.model.input_rate_hz / len(task.channels)
        unclocked = task.kind in ("di", "do") and not set(task.channels) <= set(self.model.clocked_lines)
        if rate_hz > most_hz or unclocked:
            raise DaqError("Requested value is not a supported value for this property.", -200077)
        divisor = round(_TIMEBASE_HZ / rate_hz) if task.kind == "ao" else math.floor(_TIMEBASE_HZ / rate_hz + 1e-9)
        task.rate_hz, task.samples, task.follows_input = _TIMEBASE_HZ / divisor, samples, bool(source)

    def cfg_implicit_timing(self, task: Task, _: int, pulses: int) -> None:
        task.samples = pulses

    def cfg_dig_edge_start_trig(self, task: Task, *_: Any) -> None:
        task.follows_input = True

    def set_chan_attribute_double(self, task: Task, _: str, attribute: int, value: Any) -> None:
        if self._check(task).running:
            raise DaqError("Specified property cannot be set while the task is running.", -200557)
        task.settings[attribute] = value

    set_chan_attribute_string = set_chan_attribute_double

    def set_write_attribute_int32(self, task: Task, attribute: int, value: int) -> None:
        task.settings[attribute] = value

    set_buffer_attribute_uint32 = set_write_attribute_int32

    def get_task_attribute_string(self, task: Task, attribute: int) -> str:
        return task.name if attribute == 0x1276 else ", ".join(f"{self._name}/{name}" for name in task.channels)

    def get_chan_attribute_int32(self, task: Task, *_: Any) -> int:
        return int(_CHANNEL_TYPES[task.kind].value)

    def get_read_attribute_uint32(self, task: Task, attribute: int) -> int:
        return 1 if attribute == 0x217F else len(task.channels)

    get_write_attribute_uint32 = get_read_attribute_uint32

    def get_timing_attribute_double(self, task: Task, _: int) -> float:
        return task.rate_hz

    # Running a task

    def task_control(self, task: Task, action: int) -> None:
        if action != TaskMode.TASK_COMMIT.value:
            raise NotImplementedError(TaskMode(action))
        self._reserve(task)
        task.committed = True
        self._idle(task)

    def start_task(self, task: Task) -> None:
        if self._check(task).running:
            raise DaqError("Specified operation cannot be performed while the task is running.", -200479)
        if not task.committed:
            self._reserve(task)
        task.running, task.position = True, 0
        if task.kind == "co":
            settings, first_s = task.settings, self._pin_time_s() + task.settings[_INITIAL_DELAY]
            period_s = settings[_HIGH_TIME] + settings[_LOW_TIME]
            rises_s = [first_s + number * period_s for number in range(task.samples)]
            task.ends_s = rises_s[-1] + settings[_HIGH_TIME]
            self._bench.pins.pulse(task.channels[0], rises_s, settings[_HIGH_TIME])
        elif task.kind == "watchdog":
            self._watchdog, task.ends_s = task, math.inf
            self.control_watchdog_task(task, WDTTaskAction.RESET_TIMER.value)
        elif task.kind == "ai":
            self._start_input(task)
        elif task.kind == "ao" and task.rate_hz and task.speaker is None:
            raise DaqError("Generation cannot be started, because the output buffer is empty.", -200462)

    def stop_task(self, task: Task) -> None:
        self._check(task).running = False
        self._idle(task)

    def clear_task(self, task: Task) -> None:
        self._idle(task)
        self._tasks.remove(task)
        if task is self._watchdog:
            self._watchdog = None
            self._bench.pins.arm_watchdog(None)

    def wait_until_task_done(self, task: Task, _: float) -> None:
        self._bench.clock.wait_until(self._check(task).ends_s)

    def is_task_done(self, task: Task) -> bool:
        return self._bench.clock.now_s >= self._check(task).ends_s

    def control_watchdog_task(self, task: Task, action: int) -> None:
        self._check(task)
        if action == WDTTaskAction.RESET_TIMER.value:
            self._check_watchdog()
            task.ends_s = self._bench.clock.now_s + task.settings[_TIMEOUT]
            self._bench.pins.arm_watchdog(task.ends_s)

    def read_analog_f64(self, task: Task, samples: int, timeout_s: float, _: int, out: Any) -> tuple[Any, int]:
        if out.dtype != np.float64 or not out.flags.c_contiguous or out.size != samples * len(task.channels):
            raise TypeError("The array must be C-contiguous float64, shaped (channels, samples).")
        read(self._bench, self._check(task), samples, timeout_s, out.reshape(-1, samples))
        return out, samples

    def read_digital_u32(self, task: Task, samples: int, timeout_s: float, _: int, out: Any) -> tuple[Any, int]:
        volts = np.empty((1, samples))
        read(self._bench, self._check(task), samples, timeout_s, volts)
        out[:] = (volts[0] > 1.5) << int(task.channels[0].rpartition("line")[2])
        return out, samples

    def write_digital_lines(self, task: Task, samples: int, *arguments: Any) -> int:
        if not self._check(task).running:
            self._reserve(task)
        self._check_watchdog()
        self._bench.pins.write(task.channels[0], bool(arguments[-1].item()), self._pin_time_s())
        return samples

    def write_analog_f64(self, task: Task, samples: int, _: bool, __: float, ___: int, volts: NDArray[Any]) -> int:
        if self._check(task).rate_hz:
            queue_sound(self._bench, task, volts)
        return samples

    def _start_input(self, task: Task) -> None:
        self._bench.clock.catch_up()
        for each in self._tasks:
            if each is task or (each.follows_input and each.running):
                each.started_s = self._bench.clock.now_s
                if each.speaker:
                    each.speaker.origin_s = each.started_s
                    self._bench.plug_in(each.speaker)
        self._bench.sampling_began()

    def _idle(self, task: Task) -> None:
        if task.kind == "co" and task.channels:
            self._bench.pins.write(task.channels[0], False, self._pin_time_s())
        if task.speaker and task.started_s < math.inf:
            task.speaker.cut(self._bench.clock.now_s)

    def _pin_time_s(self) -> float:
        return self._bench.clock.now_s + self._bench.settings.output_latency_s

    def _find(self, device: str) -> None:
        if device.lower() != self._name.lower() or self._bench.has("daq-unplug"):
            raise DaqError("Device identifier is invalid.", -200220)

    def _add(self, task: Task, kind: str, channel: str) -> None:
        device, _, terminal = channel.partition("/")
        self._find(device)
        if terminal not in self.model.terminals(kind):
            raise DaqError("Physical channel specified does not exist on this device.", -200170)
        task.kind = kind
        task.channels.append(terminal)

    def _resources(self, task: Task) -> set[str]:
        if task.kind == "co" and task.samples > 1 and self.model.train_takes_both_counters:
            return set(self.model.terminals("co"))
        return {"ai"} if task.kind == "ai" else set(task.channels)

    def _reserve(self, task: Task) -> None:
        others = (each for each in self._tasks if each is not task and (each.running or each.committed))
        if self._bench.has("second-program") or any(self._resources(each) & self._resources(task) for each in others):
            raise DaqError("The specified resource is reserved.", -50103)

    def _check_watchdog(self) -> None:
        clock = self._bench.clock
        if self._watchdog and clock.now_s + clock.late_s(clock.now_s) > self._watchdog.ends_s:
            self._bench.pins.lose_power(clock.now_s)
            raise DaqError("The watchdog timer has expired.", -200720)

    @staticmethod
    def _check(task: Task) -> Task:
        if task.error:
            raise task.error
        return task

    @staticmethod
    def _break(tasks: list[Task], error: DaqError) -> None:
        for task in tasks:
            task.error = error
