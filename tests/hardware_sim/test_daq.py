"""The real nidaqmx package, over the simulator, meets the refusals of the real devices."""

import nidaqmx
import pytest
from nidaqmx.constants import AcquisitionType
from nidaqmx.errors import DaqError
from nidaqmx.stream_readers import AnalogSingleChannelReader
from nidaqmx.system.watchdog import WatchdogTask
from numpy import zeros

from hardware_sim.bench import Bench
from hardware_sim.settings import Simulation, Wiring


def bench_of(model):
    return Bench(Wiring(model=model), Simulation()).installed()


def code_of(action):
    with pytest.raises(DaqError) as error:
        action()
    return error.value.error_code


def sampling(task, channel, rate_hz=1000):
    task.ai_channels.add_ai_voltage_chan(f"Dev1/{channel}")
    task.timing.cfg_samp_clk_timing(rate_hz, sample_mode=AcquisitionType.CONTINUOUS)
    task.start()


def test_a_second_input_task_and_a_stalled_reader():
    with bench_of("x-series") as bench, nidaqmx.Task() as first, nidaqmx.Task() as second:
        sampling(first, "ai0", 3000)
        assert first.timing.samp_clk_rate == pytest.approx(20e6 / 6666)
        assert code_of(lambda: sampling(second, "ai1")) == -50103
        reader = AnalogSingleChannelReader(first.in_stream)
        assert reader.read_many_sample(zeros(10), 10) == 10
        assert code_of(lambda: reader.read_many_sample(zeros(5000), 5000, timeout=0.1)) == -200284
        bench.clock.wait_until(4)
        assert code_of(lambda: reader.read_many_sample(zeros(10), 10)) == -200279


def test_what_a_6001_lacks():
    with bench_of("usb-6001"), nidaqmx.Task() as digital, nidaqmx.Task() as other:
        digital.di_channels.add_di_chan("Dev1/port0/line0")
        assert code_of(lambda: digital.timing.cfg_samp_clk_timing(1000)) == -200077
        assert code_of(lambda: other.co_channels.add_co_pulse_chan_time("Dev1/ctr0")) == -200170
        assert code_of(lambda: other.ai_channels.add_ai_voltage_chan("Dev2/ai0")) == -200220
        assert code_of(lambda: WatchdogTask("Dev1")) == -200662
        other.ao_channels.add_ao_voltage_chan("Dev1/ao0")
        assert code_of(lambda: other.timing.cfg_samp_clk_timing(48_000)) == -200077


def test_a_line_keeps_its_level_after_its_task_closes_until_a_watchdog_expires():
    with bench_of("x-series") as bench:
        with nidaqmx.Task() as task:
            task.do_channels.add_do_chan("Dev1/port0/line0")
            task.write(True)
        assert bench.pins.high_at("port0/line0", 100)
        with WatchdogTask("Dev1", timeout=1) as watchdog:
            watchdog.start()
            bench.clock.wait_until(2)
            assert code_of(watchdog.reset_timer)
        assert not bench.pins.high_at("port0/line0", 100)
