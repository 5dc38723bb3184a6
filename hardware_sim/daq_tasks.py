"""What a running task does on the simulated DAQ."""

import math
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import numpy as np
from nidaqmx.errors import DaqError, DaqReadError
from numpy.typing import NDArray

from hardware_sim.speaker import Speaker

if TYPE_CHECKING:
    from hardware_sim.bench import Bench

_SMALLEST_BUFFER = 10_000


@dataclass(eq=False)
class Task:
    name: str
    kind: str = ""  # ai, ao, di, do, co or watchdog
    channels: list[str] = field(default_factory=list)
    rate_hz: float = 0.0  # 0 is on demand
    samples: int = 1  # the buffer's size, or a counter's number of pulses
    follows_input: bool = False  # it is clocked or triggered by the analog input task
    settings: dict[int, Any] = field(default_factory=dict)  # by NI's attribute number
    committed: bool = False
    running: bool = False
    started_s: float = math.inf
    ends_s: float = 0.0  # of a counter's pulses, or of the watchdog's patience
    position: int = 0
    error: DaqError | None = None
    speaker: Speaker | None = None


def read(bench: "Bench", task: Task, samples: int, timeout_s: float, out: NDArray[np.float64]) -> None:
    """Blocks until `samples` more have crossed the bus, and fills one row of `out` for each channel."""
    clock, settings = bench.clock, bench.settings
    first_s = task.started_s + task.position / task.rate_hz
    if (clock.now_s + clock.late_s(clock.now_s) - first_s) * task.rate_hz > max(task.samples, _SMALLEST_BUFFER):
        task.error = DaqReadError("The application is not able to keep up with the acquisition.", -200279, 0)
        raise task.error
    ready_s = first_s + (samples - 1) / task.rate_hz + settings.input_latency_s
    if task.kind == "ai":
        ready_s += settings.input_jitter_s * bench.jitter()
    if ready_s > clock.now_s + timeout_s:
        clock.wait_until(clock.now_s + timeout_s)
        raise DaqReadError("Some or all of the samples requested have not yet been acquired.", -200284, 0)
    clock.run_until(ready_s)
    for row, channel in enumerate(task.channels):
        bench.sample(channel, out[row], first_s, task.rate_hz)
    task.position += samples
    clock.pace()


def queue_sound(bench: "Bench", task: Task, volts: NDArray[np.float64]) -> None:
    if task.speaker is None:
        task.speaker = Speaker(math.inf, task.rate_hz, task.rate_hz, 1, len(volts))
    clock = bench.clock
    late_s = max(0.0, clock.late_s(clock.now_s) - bench.settings.stall_tolerance_s)
    ran_dry = task.speaker.time_s(task.speaker.frames) < clock.now_s + late_s
    if ran_dry or bench.faults.fires("audio-underflow", clock.now_s) or bench.has("audio-stop"):
        task.error = DaqError("The generation has stopped to prevent the regeneration of old samples.", -200290)
        raise task.error
    task.speaker.next_block(len(volts))[:, 0] = volts
