"""The DAQ's hardware-clocked input. Its sample counter is the session's clock."""

from contextlib import ExitStack

import numpy as np
from nidaqmx.constants import AcquisitionType, TerminalConfiguration
from nidaqmx.errors import Error as NiError
from nidaqmx.stream_readers import AnalogMultiChannelReader, DigitalSingleChannelReader
from numpy.typing import NDArray

from rig.devices.config import Daq, Rig
from rig.devices.ni_errors import as_fault, ni_faults, owned

_BUFFER_S = 5
_TIMEOUT_S = 0.5


class DaqInput:
    """`rows` says which row of a read belongs to which setting."""

    def __init__(self, rig: Rig, daq: Daq, stack: ExitStack) -> None:
        # A device runs one analog input task, and digital input needs that task for its clock.
        channels = rig.analog_inputs() or {"clock": "ai0"}
        self.rows = {setting: row for row, setting in enumerate(channels)}
        with ni_faults():
            self._task = owned(stack)
            for name in channels.values():
                wiring = TerminalConfiguration[daq.wiring.upper()]
                self._task.ai_channels.add_ai_voltage_chan(
                    f"{daq.device}/{name}", terminal_config=wiring, min_val=-10, max_val=10
                )
            timing = {
                "sample_mode": AcquisitionType.CONTINUOUS,
                "samps_per_chan": round(_BUFFER_S * daq.sample_rate_hz),
            }
            self._task.timing.cfg_samp_clk_timing(daq.sample_rate_hz, **timing)
            self.rate_hz: float = self._task.timing.samp_clk_rate
            self._samples = max(1, round(daq.read_s * self.rate_hz))
            self._analog = AnalogMultiChannelReader(self._task.in_stream)
            self._analog.verify_array_shape = False
            self._digital = None
            if rig.lick.source == "digital":
                self.rows["lick.channel"] = len(channels)
                task = owned(stack)
                task.di_channels.add_di_chan(f"{daq.device}/{rig.lick.channel}")
                task.timing.cfg_samp_clk_timing(self.rate_hz, f"/{daq.device}/ai/SampleClock", **timing)
                self._digital = DigitalSingleChannelReader(task.in_stream)
                self._port = np.zeros(self._samples, np.uint32)
                task.start()
        self._block = np.zeros((len(self.rows), self._samples))
        self._analog_rows = self._block[: len(channels)]

    def start(self) -> None:
        with ni_faults():
            self._task.start()

    def read(self) -> NDArray[np.float64]:
        """Blocks for the next samples. The array is reused."""
        try:
            self._analog.read_many_sample(self._analog_rows, self._samples, _TIMEOUT_S)
            if self._digital:
                self._digital.read_many_sample_port_uint32(self._port, self._samples, _TIMEOUT_S)
                self._block[-1] = 5.0 * (self._port != 0)
        except NiError as error:
            raise as_fault(error) from None
        return self._block
