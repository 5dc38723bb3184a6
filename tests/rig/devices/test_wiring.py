import pytest
from nidaqmx.constants import PowerUpStates

from protocols.errors import CheckFailed, UserError
from rig.devices.card import find_card
from rig.devices.config import SoundOutput, load_rig
from rig.devices.ni_probe import probe
from rig.session.hosts import bench_for
from tests.rig.harness import dry_run, short, simulated


@pytest.mark.parametrize(
    ("rig", "changes", "says"),
    [
        ("usb-6001", {"valve": {"output": "ctr0"}}, "no counter output"),
        ("usb-6001", {"lick": {"source": "digital", "channel": "P0.5"}}, "cannot clock"),
        ("usb-6001", {"daq": {"sample_rate_hz": 20_000}}, "nearest valid value is 6667"),
        ("usb-6001", {"lick": {"channel": "ai9"}}, "ai9 is not on the USB-6001"),
        ("usb-6001", {"valve": {"active": "low"}}, "would open the valve"),
        ("usb-6001", {"daq": {"model": "usb-6009"}}, "would open the valve"),
        ("usb-621x", {"ttl": {"sync": "port0/line0"}}, "ttl.sync"),
        ("usb-621x", {"ttl": {"trial": "port1/line0"}}, "are the same pin"),
        ("usb-621x", {"valve": {"terminal": "PFI99"}}, "cannot drive"),
        ("x-series", {"valve": {"terminal": ""}, "laser": {"terminal": "PFI12"}}, "are the same pin"),
        ("x-series", {"lick": {"channel": "port1/line0"}}, "cannot clock"),
    ],
)
def test_a_wiring_that_the_device_cannot_serve_is_refused_before_any_record(data, rig, changes, says):
    with pytest.raises(CheckFailed, match=says):
        dry_run(data, simulated(rig, **changes))
    assert not list(data.rglob("*.sqlite"))


def test_a_programmed_power_up_state_is_probed():
    rig = simulated("x-series")
    with bench_for(rig).installed() as bench:
        assert probe(rig, rig.daq)[1] == []
        bench.daq.power_up_states["port2/line4"] = PowerUpStates.HIGH
        assert "would open the valve" in probe(rig, rig.daq)[1][0]


def test_an_active_low_valve_and_a_falling_sensor(data):
    rig = simulated("usb-6001", daq={"model": "usb-6009"}, valve={"active": "low"}, lick={"polarity": "falling"})
    run = dry_run(data, rig, short(3))
    assert run.bench.valve_openings_s == pytest.approx([0.03] * 3, abs=1e-5)
    assert run.bench.pins.high_at("port0/line0", 1e9)


@pytest.mark.parametrize(
    ("text", "says"),
    [
        ('[daq]\n[ttl]\nsync = "P0.1"\ntrial = "port0/line1"', "both on port0/line1"),
        ('[daq]\n[lick]\nchannel = "Dev1/ai0"', "without the device"),
        ("[daq]\n[lick]\ntreshold_v = 1", "'threshold_v'"),
        ("[lick]\nthreshold_v = 1", r"Add a \[daq\]"),
    ],
)
def test_mistakes_in_a_rig_file(tmp_path, text, says):
    (tmp_path / "box.toml").write_text(text, encoding="utf-8")
    with pytest.raises(UserError, match=f"box.toml.*{says}"):
        load_rig(tmp_path / "box.toml")


def test_a_card_is_chosen_by_name_and_host_api():
    class Cards:
        stop = _terminate = _initialize = staticmethod(lambda: None)
        query_hostapis = staticmethod(lambda: [{"name": "MME"}, {"name": "Windows WASAPI"}])
        query_devices = staticmethod(
            lambda: [
                {"index": index, "name": name, "hostapi": api, "max_output_channels": outputs}
                for index, (name, api, outputs) in enumerate([("Xonar", 0, 2), ("Xonar mic", 1, 0), ("Xonar", 1, 2)])
            ]
        )

    assert find_card(Cards, SoundOutput(device="xonar", host_api="wasapi"))[0]["index"] == 2
    with pytest.raises(CheckFailed, match=r'Several.*"Xonar" on "MME"'):
        find_card(Cards, SoundOutput(device="xonar"))
