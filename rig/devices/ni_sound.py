"""Sound by a DAQ's analog output. It starts on the input's trigger and shares its clock, so it cannot drift."""

from collections.abc import Callable
from contextlib import ExitStack, suppress

import nidaqmx
import numpy as np
from nidaqmx.constants import AcquisitionType, RegenerationMode
from nidaqmx.errors import Error as NiError
from nidaqmx.stream_writers import AnalogSingleChannelWriter

from rig.devices.config import Daq, SoundOutput
from rig.devices.cue_stream import CHANNELS, CueStream
from rig.devices.ni_errors import as_fault, ni_faults, owned

_BLOCK_S = 0.01


class AnalogSound:
    def __init__(self, wanted: SoundOutput, daq: Daq, make_stream: Callable[[float], CueStream], stack: ExitStack):
        self._channel, self._ahead_s = f"{daq.device}/{wanted.output}", wanted.latency_s
        stack.callback(self._rest_at_zero)
        with ni_faults():
            self._task = task = owned(stack)
            task.ao_channels.add_ao_voltage_chan(self._channel)
            task.timing.cfg_samp_clk_timing(wanted.sample_rate_hz, sample_mode=AcquisitionType.CONTINUOUS)
            task.triggers.start_trigger.cfg_dig_edge_start_trig(f"/{daq.device}/ai/StartTrigger")
            # Otherwise a stall would replay old cues.
            task.out_stream.regen_mode = RegenerationMode.DONT_ALLOW_REGENERATION
            task.out_stream.output_buf_size = round(wanted.sample_rate_hz)
            self.stream = make_stream(task.timing.samp_clk_rate)
            self._writer = AnalogSingleChannelWriter(task.out_stream)
            self._writer.verify_array_shape = False
        self._block = np.zeros((round(_BLOCK_S * self.stream.rate_hz), CHANNELS), np.float32)

    def start(self) -> None:
        self.pump(0.0)
        with ni_faults():
            self._task.start()

    def pump(self, elapsed_s: float) -> None:
        while self.stream.frame < (elapsed_s + self._ahead_s) * self.stream.rate_hz:
            self.stream.fill(self._block, 0.0)
            try:
                self._writer.write_many_sample(self._block[:, 0].astype(np.float64))
            except NiError as error:
                raise as_fault(error) from None

    def _rest_at_zero(self) -> None:
        """An analog output holds its last value."""
        with suppress(NiError), nidaqmx.Task() as task:
            task.ao_channels.add_ao_voltage_chan(self._channel)
            AnalogSingleChannelWriter(task.out_stream, auto_start=True).write_many_sample(np.zeros(1))
