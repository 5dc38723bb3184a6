from datetime import date, timedelta

import numpy as np
import pytest

from protocols.errors import CheckFailed, UserError
from protocols.spec import Protocol, Sound
from rig.devices.calibration import Calibrations, load_calibrations, save_calibration
from rig.devices.config import load_rig
from rig.setup import doctor, latency, sound, threshold, valve
from rig.setup.examination import examine
from tests.rig.harness import dry_run, short, simulated


def problems(checks):
    return {check.name: str(check) for check in checks if check.status != "ok"}


def test_weighed_drops_set_the_opening_of_the_next_session(data):
    rig = simulated("usb-6001")
    weights_g = [valve.give_drops(rig, data, open_ms, 10) for open_ms in (20, 60)]
    assert weights_g == pytest.approx([0.018, 0.066], rel=1e-3)
    save_calibration(data, rig, valve.fit_valve([20, 60], [1, 5]))
    assert dry_run(data, rig, short(1)).bench.valve_openings_s == pytest.approx([0.04], abs=1e-5)
    with pytest.raises(CheckFailed, match="outside the valve's calibration, 1 to 5"):
        dry_run(data, rig, short(1, trial={"reward_ul": 6}))
    assert load_calibrations(data, rig.changed(valve={"output": "port0/line7"})).valve is None


@pytest.mark.parametrize(
    "text",
    [
        "dt,w,dw\n25,0.1,5\n50,0.4,20\n50,0.5,24\n100,1,50\n10,0,0\n",
        "\ufeffBox 2\n\nOpen ms;Weight (g);Drops\n25;0,1;20\n\n50;0,44;20\n100;1,0;20\n",
    ],
)
def test_a_valve_table(tmp_path, text):
    (tmp_path / "valve.csv").write_text(text, encoding="utf-8")
    found = valve.read_valve_table(tmp_path / "valve.csv")
    assert (found.open_ms, found.volume_ul) == ([25, 50, 100], pytest.approx([5, 22, 50]))
    assert found.duration_s(13.5) == pytest.approx(0.0375)


@pytest.mark.parametrize(
    ("open_ms", "volume_ul", "says"),
    [
        ([20, 20], [1, 2], "two"),
        ([20, 40], [3, 2], "air"),
        ([20, 40], [1, 2e3], "grams"),
        ([0.02, 0.04], [1, 2], "in ms"),
    ],
)
def test_weighings_that_cannot_be_right(open_ms, volume_ul, says):
    with pytest.raises(UserError, match=says):
        valve.fit_valve(open_ms, volume_ul)


def test_go_and_nogo_are_played_at_their_own_levels(data):
    rig, blocks = simulated(), []
    assert [sound.play_test_sound(rig, data, hz, 1) for hz in (6000, 0)] == pytest.approx([65, 65], abs=0.1)
    save_calibration(data, rig, sound.fit_sound([6000, 12000], [70, 60]))
    protocol = short(1, sounds={"go": {"level_db": 70}, "nogo": {"level_db": 60}})

    def tap(run, _):
        run.bench.card.tap = lambda block: blocks.append(block[:, 0].copy())

    dry_run(data, rig, protocol, each_read=tap)
    peaks = np.concatenate(blocks)[: len(blocks) * 512 // 9600 * 9600].reshape(-1, 9600).max(axis=1)
    assert set(np.round(20 * np.log10(peaks[peaks > 0]))) == {-20, -40}


def test_levels_are_capped_and_never_extrapolated():
    with pytest.raises(UserError, match="over the cap"):
        sound.fit_sound([6000], [90])
    quiet = sound.fit_sound([6000, 12000], [46, 46])
    for cue in (Sound(frequency_hz=16_000), Sound(kind="noise")):
        with pytest.raises(CheckFailed, match="not calibrated for"):
            quiet.amplitude(cue)
    loud = Protocol().changed(sounds={"go": {"level_db": 80}})
    assert "4.0 dB louder" in problems(doctor.protocol_checks(simulated(), loud, Calibrations(sound=quiet)))["speaker"]


def test_latency_calibration_finds_the_simulators_truth_and_a_rig_without_loopback_uses_it(data):
    rig = simulated(simulation={"audio_unreported_s": 0.021, "input_latency_s": 0.004})
    found = latency.measure_latency(rig, data)
    assert (found.cue_offset_s, found.write_offset_s) == pytest.approx((0.025, 0.0045), abs=0.0004)
    assert (
        len(found.lick_to_valve_s) == 27 and 0.0045 <= min(found.lick_to_valve_s) < max(found.lick_to_valve_s) < 0.016
    )
    save_calibration(data, rig, found)
    run = dry_run(data, rig.changed(sound={"loopback": ""}), short(3))
    assert np.abs(run.session.steps.onset_s - run.true_onsets_s()).max() < 0.001


@pytest.mark.parametrize("lag_s", [0.03, 0.0565, 0.083])
def test_the_video_lag_is_measured_well_enough_to_match_frames(data, lag_s):
    rig = simulated("bonsai", simulation={"camera_lag_s": lag_s})
    save_calibration(data, rig, latency.measure_latency(rig, data))
    run = dry_run(data, rig, short(1), lick_times_s=[3.0, 4.005])
    assert run.session.licks.time_s.tolist() == pytest.approx([3.0015, 4.0115])


@pytest.mark.parametrize("sign", [1, -1])
def test_a_threshold_is_proposed_between_rest_and_touch(sign):
    random = np.random.default_rng(0)
    counts = 500 + random.normal(0, 2, 5000)
    for start in range(50, 5000, 100):
        counts[start : start + 4] += sign * random.uniform(120, 280)
    found = threshold.propose(counts, 50)
    assert (found.licks, found.polarity) == (50, "rising" if sign > 0 else "falling")
    assert 20 < sign * (found.threshold - 500) < 110
    with pytest.raises(CheckFailed, match="No touches"):
        threshold.propose(random.normal(0, 1, 5000), 50)


@pytest.mark.parametrize("name", ["sim", "x-series", "arduino", "bonsai"])
def test_the_doctor_passes_a_sound_rig(data, name):
    assert problems(examine(simulated(name), Protocol(), data)) == {}


def test_the_doctor_warns_of_stages_and_own_protocols_that_the_calibrations_do_not_cover(data):
    rig = simulated()
    save_calibration(data, rig, sound.fit_sound([6000, 12000], [65, 65]))
    save_calibration(data, rig, valve.fit_valve([20, 60], [1, 5]))
    (data / "protocols").mkdir()
    (data / "protocols" / "big.toml").write_text("trial.reward_ul = 8", encoding="utf-8")
    (data / "protocols" / "broken.toml").write_text("step = 1", encoding="utf-8")
    assert problems(examine(rig, Protocol(), data)) == {}
    found = problems(checks := examine(rig, None, data))
    assert "would not start. The speaker is not calibrated for noise" in found["speaker"]
    assert found["valve"].startswith("big would not start. A drop of 8 µl")
    assert "broken.toml" in found["protocols"]
    assert all(check.status != "failed" for check in checks)


def test_a_real_rig_needs_calibrations_and_old_ones_are_flagged(data):
    rig = load_rig("bonsai")
    found = problems(doctor.session_checks(rig, Protocol(), doctor.calibrations_of(data, rig), data))
    assert found.keys() == {"valve", "speaker", "timing"}
    old = valve.fit_valve([20, 60], [1, 5]).model_copy(update={"measured_on": date.today() - timedelta(45)})
    save_calibration(data, rig, old)
    found = problems(doctor.session_checks(rig, Protocol(), doctor.calibrations_of(data, rig), data))
    assert "valve" not in found and "45 days old" in found["valve calibration"]
