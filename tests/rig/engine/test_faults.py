"""The harness also checks, for every run here, that the record verifies and that every output ends low."""

import functools

import numpy as np
import pytest
from scipy.signal import lfilter

from rig.engine.clocks import MarkerFinder
from tests.rig.harness import dry_run, short, simulated

# (fault, rig, changes to it, what the operator reads, seconds until it can be detected)
FAULTS = [
    ("daq-unplug", "sim", {}, "unplugged", 0),
    ("daq-unplug", "usb-6001", {}, "unplugged", 0),
    ("daq-overflow", "sim", {}, "overflowed", 0),
    ("second-program", "sim", {}, "another program", 0),
    ("audio-stop", "sim", {}, "sound has stopped", 0),
    ("audio-underflow", "sim", {}, "underflow", 0),
    ("audio-underflow", "x-series", {}, "underflow", 0),
    ("audio-underflow", "sim", {"simulation": {"flags_underflow": False}}, "slipped", 0),
    ("audio-underflow", "sim", {"simulation": {"flags_underflow": False}, "sound": {"loopback": ""}}, "slipped", 0),
    ("serial-unplug", "arduino", {}, "unplugged", 0),
    ("serial-garble", "arduino", {}, "garbled", 0),
    ("bonsai-silent", "bonsai", {}, "silent", 0),
    ("lick-stuck", "sim", {}, "stuck", 3),
    ("lick-chatter", "sim", {}, "chatters", 2),
    ("lick-chatter", "sim", {"lick": {"debounce_s": 0.1}}, "chatters", 2),
    ("disk-full", "sim", {}, "disk is full", 0),
]
cases = pytest.mark.parametrize(("fault", "rig", "changes", "says", "hidden_s"), FAULTS)
# Trial 1 opens at about 2 s and stays unsafe for 6 s. Nobody licks in it unless the sensor does.
PROTOCOL = short(2, trial={"min_unsafe_steps": 30, "iti_max_steps": 5, "window_steps": 10, "timeout_s": 1})
run_of = functools.partial(dry_run, protocol=PROTOCOL, mouse="silent")


@cases
def test_a_fault_aborts_the_trial_names_its_cause_and_ends_a_headless_session(
    data, fault, rig, changes, says, hidden_s
):
    run = run_of(data, simulated(rig, **changes), faults=[f"{fault}@5"])
    assert run.status.faulted and says in run.status.message
    (event,) = run.events("fault").itertuples()
    assert event.detail == run.status.message
    assert 0 <= run.bench.clock.now_s - 5 < hidden_s + 1
    assert set(run.session.trials.outcome) == {"aborted"}
    assert run.session.ended == "fault"


@cases
def test_a_session_resumes_once_the_cause_is_mended(data, fault, rig, changes, says, hidden_s):
    run = run_of(data, simulated(rig, **changes), faults=[f"{fault}@5"], script=[(20, "resume")])
    assert run.session.trials.outcome.tolist()[-3:] == ["aborted", "miss", "miss"]
    assert (run.status.faulted, run.status.message) == (False, "trial limit")
    assert not run.session.steps.onset_s.add(run.bench.origin_s).between(6 + hidden_s, 20).any()
    # The session's clock ran on through the gap.
    assert run.status.time_s + run.bench.origin_s == pytest.approx(run.bench.clock.now_s, abs=0.03)


@pytest.mark.parametrize("fault", ["daq-unplug", "audio-stop", "lick-stuck"])
def test_resume_is_refused_while_the_cause_lasts(data, fault):
    run = run_of(data, faults=[f"{fault}@5+20"], script=[(12, "resume"), (14, "water"), (16, "stop")])
    assert [bool(answer.exception()) for answer in run.answers] == [True, True, False]
    assert run.session.steps.onset_s.max() < 9


def test_a_stuck_sensor_voids_the_trial_it_won_but_the_water_counts(data):
    safe_s = run_of(data).session.trials.safe_onset_s[0]
    run = run_of(data, faults=[f"lick-stuck@{safe_s + 0.1:.2f}"])
    assert run.session.rows.trials[0].outcome == "rewarded"
    assert (run.session.trials.outcome[0], run.session.water_ul, run.status.scored) == ("aborted", 3, 0)


@pytest.mark.parametrize(
    ("fault", "rig", "changes", "fault_s", "lick_s", "script"),
    [
        ("audio-underflow", "sim", {"simulation": {"flags_underflow": False}}, -0.12, 0.01, []),
        (
            "audio-underflow",
            "sim",
            {"simulation": {"flags_underflow": False}, "sound": {"loopback": ""}},
            -0.12,
            0.01,
            [],
        ),
        ("bonsai-silent", "bonsai", {}, 1.55, 1.7, []),
        ("lick-chatter", "sim", {"lick": {"debounce_s": 0.015}}, 0.207, 9, []),
        ("lick-stuck", "sim", {}, 0.1, 9, [(1, "pause"), (6, "stop")]),
    ],
)
def test_a_trial_that_was_scored_before_the_fault_could_be_seen_is_voided(
    data, fault, rig, changes, fault_s, lick_s, script
):
    """Times are from the first safe step."""
    rig = simulated(rig, **changes)
    safe_s = run_of(data, rig).session.trials.safe_onset_s[0]
    script = [(safe_s + time_s, command) for time_s, command in script]
    run = run_of(data, rig, faults=[f"{fault}@{safe_s + fault_s:.3f}"], lick_times_s=[safe_s + lick_s], script=script)
    assert run.session.rows.trials[0].outcome != "aborted" == run.session.trials.outcome[0]


def test_interference_on_the_loopback_is_no_fault(data):
    def interfere(run, _):
        if "sample" not in vars(run.bench):
            sample = run.bench.sample

            def noisy(terminal, out, first_s, rate_hz):
                sample(terminal, out, first_s, rate_hz)
                if terminal == "ai1" and round(first_s * 100) % 100 == 10:
                    out[3 : 4 if first_s < 8 else 15] += 1

            run.bench.sample = noisy

    assert run_of(data, each_read=interfere).status.message == "trial limit"


@pytest.mark.parametrize("height_v", [0.7, -1.4, 2.5])
@pytest.mark.parametrize("corner_hz", [2, 10, 20])
def test_markers_are_found_once_through_a_cards_output_capacitor(height_v, corner_hz):
    since_s = (np.arange(4000) / 2000 - 0.0503) % 0.2
    keep = np.exp(-2 * np.pi * corner_hz / 2000)
    volts = lfilter([keep, -keep], [1, -keep], height_v * np.clip(np.minimum(since_s, 0.008 - since_s) / 0.002, 0, 1))
    assert MarkerFinder(0.15, 2000).find(volts, 0) == pytest.approx(0.0503 + 0.2 * np.arange(10), abs=0.0002)


def test_a_fault_does_not_cut_the_opening_baseline_short(data):
    run = run_of(data, simulated(ttl={"baseline_before_s": 20}), faults=["daq-overflow@5"], script=[(8, "resume")])
    assert 20 < run.session.steps.onset_s[0] < 23


def test_ctrl_c_ends_the_session_cleanly(data):
    run = run_of(data, faults=["ctrl-c@5"])
    assert "Ctrl-C" in run.status.message
    assert run.session.trials.outcome.tolist() == ["aborted"]


def test_a_stalled_disk_and_a_stepping_clock_change_nothing(data):
    clean = run_of(data)
    run = run_of(data, faults=["disk-stall@3", "clock-step@5"], speed=20)
    assert run.session.trials.equals(clean.session.trials) and run.session.steps.equals(clean.session.steps)
    assert "jumped by +3600 s" in " ".join(run.events("warning").detail)
