import numpy as np
import pytest

from analysis.record import Reader
from analysis.sync import align
from protocols.errors import UserError
from tests.rig.harness import dry_run, short, simulated


def listening(sounding_s):
    def listen(run, _):
        def note(block):
            if block[:, 0].any():
                sounding_s.append(run.bench.speaker.time_s(run.bench.speaker.frames))

        run.bench.card.tap = note

    return listen


def test_pause_silences_and_aborts_and_resume_opens_with_an_iti(data):
    first = dry_run(data, mouse="silent", protocol=short(3)).session.trials
    pause_s, sounding_s = first.start_s[1] + 0.25, []
    script = [(pause_s, "pause"), (pause_s + 1, "pause"), (pause_s + 5, "resume")]
    run = dry_run(data, protocol=short(3), script=script, each_read=listening(sounding_s), mouse="silent")
    assert run.session.trials.outcome.tolist() == ["miss", "aborted", "miss", "miss"]
    assert not [time_s for time_s in sounding_s if pause_s + 0.07 < time_s < pause_s + 5]
    after = run.session.steps.query("onset_s > @pause_s").iloc[0]
    assert (after.phase, after.trial, after.theta) == ("iti", 2, first.theta[1])
    assert after.onset_s > pause_s + 5
    with pytest.raises(UserError, match="is paused"):
        run.answers[1].result()


def test_after_stop_nothing_sounds_and_nothing_opens(data):
    sounding_s = []
    rig = simulated(ttl={"baseline_before_s": 3, "baseline_after_s": 6})
    script = [(20, "stop"), (21, "water"), (22, "resume"), (23, "start")]
    licks = np.arange(3, 30, 0.15).tolist()
    protocol = short(99, trial={"hazard_per_step": 1, "min_unsafe_steps": 0})
    run = dry_run(data, rig, protocol, script, listening(sounding_s), lick_times_s=licks)
    assert all(answer.exception() for answer in run.answers[1:])
    assert 3 < min(sounding_s) < max(sounding_s) < 20.07
    assert 0 < run.pulses("ctr0").max() < 20.07
    assert run.session.licks.time_s.max() > 25
    assert (run.status.message, run.events("baseline").detail.tolist()) == ("stopped", ["before", "after"])


def test_stop_just_after_resume_keeps_the_closing_baseline(data):
    script = [(5, "pause"), (7, "resume"), (7, "stop")]
    run = dry_run(data, simulated(ttl={"baseline_after_s": 3}), script=script)
    assert run.events("baseline").detail.tolist() == ["after"] and run.status.time_s > 10


def test_a_pause_at_a_trials_very_onset_leaves_one_ttl_a_trial(data):
    onset_s = dry_run(data, protocol=short(1)).session.trials.start_s[0]
    for pause_s in onset_s + np.arange(-0.04, 0.02, 0.005):
        run = dry_run(data, protocol=short(1), script=[(pause_s, "pause"), (pause_s + 1, "resume")])
        assert run.pulses("port0/line1")[:, 0] == pytest.approx(run.session.trials.start_s.tolist(), abs=0.005)


def test_stop_is_obeyed_where_a_new_trial_is_always_on_its_way(data):
    trial = {"hazard_per_step": 1, "min_unsafe_steps": 0, "window_steps": 1, "iti_min_steps": 5, "iti_max_steps": 5}
    protocol = short(200, step_s=0.05, sounds={"duration_s": 0.04}, trial=trial, limits={"satiation_misses": 0})
    rig = simulated(sound={"latency_s": 0.25}, simulation={"input_latency_s": 0.08})
    run = dry_run(data, rig, protocol, [(5, "stop")], mouse="silent")
    assert run.status.message == "stopped" and 4 < run.session.steps.onset_s.max() < 5.6


def test_nothing_begins_before_start_but_water_and_notes_work(data):
    script = [(2, "water", {"volume_ul": 5}), (2, "water"), (3, "note", {"text": "<b>µ</b>"}), (10, "start")]
    run = dry_run(data, protocol=short(1), script=script, wait_for_start=True)
    assert run.session.steps.onset_s.min() > 10
    assert run.bench.valve_openings_s[:2] == pytest.approx([0.005 + 5 / 120, 0.03])
    assert run.pulses("ctr0")[1, 0] > run.pulses("ctr0")[0, 1]
    assert run.events("note").detail.tolist() == ["<b>µ</b>"]
    assert run.session.licks.time_s.between(2, 5).sum() >= 9  # it drinks


@pytest.mark.parametrize("seed", range(3))
def test_no_route_passes_the_water_cap(data, seed):
    protocol = short(99, limits={"water_ul": 40}, aids={"auto_water_share": 0.5, "auto_water_step": 1})
    script = [(time_s, "water", {"volume_ul": 2}) for time_s in np.arange(2, 200, 4 - seed)]
    run = dry_run(data, protocol=protocol, script=script, seed=seed)
    assert 37 < sum(120 * (each - 0.005) for each in run.bench.valve_openings_s) <= 40 + 1e-6
    assert run.status.message == "water limit"
    assert run.session.water_ul == run.status.water_ul
    assert any("water limit" in str(answer.exception()) for answer in run.answers)
    assert (run.session.trials.query("outcome == 'rewarded'").reward_ul == 3).all()


def test_satiation_ends_a_session_and_an_early_stop_is_flagged(data):
    run = dry_run(data, protocol=short(99, limits={"satiation_misses": 6}), mouse="silent")
    assert (run.status.message, len(run.session.trials)) == ("satiation", 6)
    assert "stopped licking early" in run.events("warning").detail.iloc[0]


def test_a_change_takes_effect_at_a_trial_and_is_recorded(data):
    changed = short(8, blocks={"thetas": [0.0]}, trial={"reward_ul": 5, "iti_max_steps": 5})
    refused = [changed.changed(step_s=0.3), changed.changed(trial={"iti_min_steps": 1}, sounds={"ramp_s": 0.01})]
    script = [(20, "change", {"protocol": each}) for each in (*refused, changed)]
    run = dry_run(data, protocol=short(8), script=script)
    assert [bool(answer.exception()) for answer in run.answers] == [True, True, False]
    (first,) = run.events("change").trial
    trials = run.session.trials.set_index("trial")
    assert trials.start_s[first - 1] < 21.5 and trials.start_s[first] > 20
    assert ((trials.theta == 0) == (trials.index >= first)).all()
    assert set(trials.reward_ul.loc[first:]) == {5}
    assert run.bench.valve_openings_s[-1] == pytest.approx(0.005 + 5 / 120)


def test_raising_the_time_limit_in_the_last_trial_goes_on(data):
    protocol = short(3, limits={"time_s": 8})
    script = [(10.5, "change", {"protocol": protocol.changed(limits={"time_s": 600})})]
    assert dry_run(data, protocol=protocol, script=script, mouse="silent").status.message == "trial limit"


def test_a_drop_that_waits_for_another_does_not_starve_an_analog_output(data):
    script = [*[(5, "water", {"volume_ul": 20})] * 3, (40, "stop")]
    run = dry_run(data, simulated("x-series"), short(1), script, mouse="silent")
    assert (run.status.message, len(run.bench.valve_openings_s)) == ("trial limit", 3)


def test_ttls_are_logged_when_they_rose_and_align_a_recorder(data):
    run = dry_run(data)
    ttls = run.events("ttl")
    for line, logged in (("line1", ttls.query("detail == 'trial'")), ("line2", ttls.query("detail == 'reward'"))):
        assert run.pulses(f"port0/{line}")[:, 0] == pytest.approx(logged.time_s.tolist(), abs=0.003)
    assert run.pulses("port0/line1")[:, 0] == pytest.approx(run.session.trials.start_s.tolist(), abs=0.005)
    found = align(run.events("sync").time_s, 500 + 1.0001 * run.pulses("port0/line3")[5:, 0])
    assert found.to_recorder(30) == pytest.approx(500 + 30.003, abs=0.003)


def test_the_raw_signal_is_whole_and_shows_each_lick(data):
    run = dry_run(data, protocol=short(2))
    with Reader(run.folder) as reader:
        volts = np.concatenate([chunk for _, chunk in reader.signal()])
    assert len(volts) / 2000 == pytest.approx(run.status.time_s, abs=0.001)
    samples = np.rint(run.session.licks.time_s.to_numpy() * 2000).astype(int)
    assert len(samples) and (volts[samples] >= 2.5).all() and (volts[samples - 1] < 2.5).all()
