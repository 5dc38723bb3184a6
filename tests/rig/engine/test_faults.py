"""The harness also checks, for every run here, that the record verifies and that every output ends low."""

import functools

import pytest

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
    ("lick-chatter", "sim", {}, "chatters", 2.7),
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


def test_ctrl_c_ends_the_session_cleanly(data):
    run = run_of(data, faults=["ctrl-c@5"])
    assert "Ctrl-C" in run.status.message
    assert run.session.trials.outcome.tolist() == ["aborted"]


def test_a_stalled_disk_and_a_stepping_clock_change_nothing(data):
    clean = run_of(data)
    run = run_of(data, faults=["disk-stall@3", "clock-step@5"], speed=20)
    assert run.session.trials.equals(clean.session.trials) and run.session.steps.equals(clean.session.steps)
    assert "jumped by +3600 s" in " ".join(run.events("warning").detail)
