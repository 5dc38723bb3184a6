"""Scoring against the step being heard, judged by the simulator's true times, which no driver can read."""

import math

import numpy as np
import pytest

from protocols.events import Phase
from tests.rig.harness import dry_run, short, simulated

# (boundary, samples from the first sample of the step after it, outcome)
CASES = [
    ("start", -1, "miss"),
    ("start", 0, "premature"),
    ("safe", -1, "premature"),
    ("safe", 0, "rewarded"),
    ("end", -1, "rewarded"),
    ("end", 0, "miss"),
]


@pytest.mark.parametrize(
    ("rig", "latency_s", "input_s", "unreported_s", "drift_ppm"),
    [
        ("sim", 0.03, 0.002, 0.0031, 97),
        ("sim", 0.25, 0.03, 0.0713, -311),
        ("usb-6001", 0.1, 0.02, 0.0207, 53),
        ("x-series", 0.1, 0.01, 0, 0),
        ("arduino", 0.03, 0.016, 0.0042, -893),
    ],
)
def test_one_sample_either_side_of_each_boundary(data, rig, latency_s, input_s, unreported_s, drift_ppm):
    faults = {"input_latency_s": input_s, "audio_unreported_s": unreported_s, "audio_drift_ppm": drift_ppm}
    rig = simulated(rig, sound={"latency_s": latency_s}, simulation=faults)
    rate_hz, touched = 1000 if rig.uses_board else 2000, set()

    def touch(run, _):
        """Two steps ahead of a boundary, puts a touch on the sample that the case names."""
        task, bench = run.engine.scorer.task, run.bench
        if task["step"] < 0:
            return
        ahead = {
            Phase.ITI: (1, "start", task["iti_left"]),
            Phase.UNSAFE: (0, "safe", task["unsafe_steps"] - task["age"]),
            Phase.SAFE: (0, "end", 5 - task["age"]),
        }.get(task["phase"], (0, "", 0))
        trial = int(task["trial"] + ahead[0])
        boundary, samples, _ = CASES[(trial - 1) % len(CASES)]
        if ahead[1:] == (boundary, 1) and trial not in touched:
            touched.add(trial)
            speaker = bench.speaker
            slot_s = round(0.2 * speaker.nominal_hz) / speaker.rate_hz
            slot = math.floor((bench.clock.now_s - speaker.origin_s) / slot_s) + 2
            sampling_s = bench.origin_s + bench.settings.output_latency_s * rig.uses_board
            first = math.ceil((speaker.origin_s + slot * slot_s - sampling_s) * rate_hz - 1e-4)
            bench.sensor.hold(start_s := sampling_s + (first + samples) / rate_hz, start_s + 0.03)

    protocol = short(18, trial={"window_steps": 5, "min_unsafe_steps": 3, "timeout_s": 1, "iti_max_steps": 6})
    run = dry_run(data, rig, protocol, each_read=touch, mouse="silent")
    assert run.session.trials.outcome.tolist() == [outcome for *_, outcome in CASES] * 3
    assert len(run.session.licks) >= 18


def test_onsets_follow_a_drifting_card_with_and_without_a_loopback(data):
    drifting = {"audio_drift_ppm": 100, "audio_unreported_s": 0.0111}
    wired = dry_run(data, simulated(simulation=drifting), short(12))
    assert np.abs(wired.session.steps.onset_s - wired.true_onsets_s()).max() < 0.00051
    assert np.abs(wired.session.steps.measured_onset_s - wired.true_onsets_s()).max() < 0.00005
    unwired = dry_run(data, simulated(simulation=drifting, sound={"loopback": ""}), short(12))
    # It cannot know the card's hidden latency or the input's, but it must not drift.
    assert (unwired.true_onsets_s() - unwired.session.steps.onset_s).tolist() == pytest.approx(
        [0.0111 + 0.002] * len(unwired.session.steps), abs=0.001
    )
    assert "card's own guess" in unwired.events("warning").detail.iloc[0]


@pytest.mark.parametrize(("step_s", "unreported_s"), [(0.05, 0.07), (0.2, 0.08), (2, 0.003)])
def test_a_cue_is_not_taken_for_its_neighbour_however_late_the_card_is(data, step_s, unreported_s):
    """Only safe steps sound, and the first of each trial is answered at once. An underflow comes first."""
    rig = simulated(simulation={"audio_unreported_s": unreported_s, "input_latency_s": 0.09})
    trial = {"window_steps": 9, "min_unsafe_steps": 9, "iti_min_steps": 9, "hazard_per_step": 1}
    sounds = {"duration_s": 0.04, "nogo": {"kind": "silence"}}
    protocol = short(3, step_s=step_s, sounds=sounds, blocks={"thetas": [0]}, trial=trial)
    sounded_s = [-99]

    def answer(run, _):
        def hear(block):
            if block[:, 0].any():
                sounded_s.append(time_s := run.bench.speaker.time_s(run.bench.speaker.frames))
                if time_s - sounded_s[-2] > 2 * step_s:
                    run.bench.sensor.touch(time_s)

        run.bench.card.tap = hear

    run = dry_run(data, rig, protocol, [(3, "resume")], answer, mouse="silent", faults=["audio-underflow@1.9"])
    assert run.session.trials.query("outcome == 'rewarded'").wait_steps.tolist() == [1, 1, 1]


@pytest.mark.parametrize("rig", ["sim", "usb-6001", "usb-621x", "x-series", "arduino", "bonsai"])
def test_each_rig_rewards_at_once_with_the_calibrated_drop(data, rig):
    run = dry_run(data, rig := simulated(rig))
    rewarded = run.session.trials.query("outcome == 'rewarded'")
    pulses = run.pulses(run.bench.wiring.valve)
    assert len(pulses) == len(rewarded) >= 4
    assert np.diff(pulses).ravel() == pytest.approx(0.03, abs=1e-5)
    delays_s = pulses[:, 0] - rewarded.lick_s
    assert delays_s.between(0, 0.05 if rig.lick.source == "bonsai" else 0.014).all()


@pytest.mark.parametrize(("strobe", "within_s"), [("ai2", 0.0105), ("", 0.02)])
def test_video_licks_are_timed_to_a_frame(data, strobe, within_s):
    times_s = np.arange(3, 20, 0.3171)
    run = dry_run(data, simulated("bonsai", bonsai={"strobe": strobe}), short(3), lick_times_s=times_s.tolist())
    errors_s = run.session.licks.time_s - times_s
    assert errors_s.between(0 if strobe else -0.012, within_s).all()


def test_a_video_lick_that_comes_after_scoring_is_flagged(data):
    rig = simulated("bonsai", simulation={"camera_lag_s": 0.3})
    run = dry_run(data, rig, short(2), lick_times_s=np.arange(3, 20, 0.5).tolist())
    assert run.events("late_lick").time_s.tolist() == run.session.licks.time_s.tolist() != []
    assert set(run.session.trials.outcome) == {"miss"}


@pytest.mark.parametrize("strobe", ["ai2", ""])
def test_video_licks_keep_their_times_through_a_stall_of_the_engine(data, strobe):
    def stall(run, time_s):
        if time_s > 4 and "stalled" not in vars(run):
            run.stalled = True
            run.bench.clock.run_until(time_s + 0.6)

    run = dry_run(
        data, simulated("bonsai", bonsai={"strobe": strobe}), short(1), each_read=stall, lick_times_s=[4.05, 4.4]
    )
    assert run.session.licks.time_s.tolist() == pytest.approx([4.055, 4.405], abs=0.012)
    assert not run.status.faulted and run.events("late_lick").empty
