import numpy as np
import pytest

from analysis.models.bayes import JointBayes
from analysis.models.play import YokedPlayer
from protocols.errors import CheckFailed
from tests.rig.harness import dry_run, short, simulated


def stimulating(trials=16, **changes):
    train = {"share": 1, "power_mw": 5, "site": "mPFC", "pulses": 4} | changes
    return short(trials, stimulation=train, blocks={"min_trials": 4, "max_trials": 4})


def test_a_belief_trigger_fires_at_the_crossing_cue_with_balanced_shams(data):
    run = dry_run(data, protocol=stimulating(trigger="belief", belief_level=0.6))
    session, events = run.session, run.events("stimulation")
    steps = session.steps.assign(true_s=run.true_onsets_s())
    steps["p_safe"] = YokedPlayer(JointBayes(session.protocol)).hear(session.step_array)["p_safe"]
    crossings = steps.query("p_safe >= 0.6 and phase in ('unsafe', 'safe')").groupby("trial").true_s.first()
    assert events.trial.tolist() == crossings.index.tolist() != []
    intended_s, real = crossings.to_numpy() + 0.02, (events.detail == "stim").to_numpy()
    laser, mask = run.pulses("ctr1"), run.pulses("port0/line4")
    assert laser[::4, 0] == pytest.approx(intended_s[real], abs=0.005)
    assert np.diff(laser).ravel() == pytest.approx(0.005)
    assert (mask[:, 0] < intended_s + 0.003).all() and (mask[real, 1] > laser[3::4, 1]).all()
    for _, trials in session.trials.groupby("theta"):
        assert abs((trials.stimulation == "stim").sum() - (trials.stimulation == "sham").sum()) <= 1


@pytest.mark.parametrize(
    ("trigger", "column"), [("trial_start", "start_s"), ("safe_onset", "safe_onset_s"), ("reward", "lick_s")]
)
def test_event_triggers_on_a_share_of_trials(data, trigger, column):
    run = dry_run(data, protocol=stimulating(trigger=trigger, share=0.5, delay_s=0.05))
    trials = run.session.trials
    assert 3 <= (trials.stimulation != "").sum() <= 12
    expected_s = trials.query("stimulation == 'stim'")[column] + 0.05
    assert run.pulses("ctr1")[::4, 0] == pytest.approx(expected_s.tolist(), abs=0.005)


@pytest.mark.parametrize("how", ["pause", "stop", "audio-stop"])
def test_a_train_is_cut_by_any_interruption(data, how):
    protocol = stimulating(3, pulses=80)
    start_s = dry_run(data, protocol=protocol).pulses("ctr1")[0, 0]
    faults, script = ([f"{how}@{start_s + 1:.2f}"], []) if how == "audio-stop" else ([], [(start_s + 1, how)])
    run = dry_run(data, protocol=protocol, script=[*script, (start_s + 9, "stop")], faults=faults)
    assert start_s + 0.9 < run.pulses("ctr1").max() < start_s + 1.3
    assert run.pulses("port0/line4").max() < start_s + 1.3
    (train,) = run.events("stimulation").query("detail == 'stim'").itertuples()
    assert train.time_s + train.value == pytest.approx(run.pulses("port0/line4").max(), abs=0.005)


@pytest.mark.parametrize(("before", "refused"), [({"pulses": 40}, False), ({"pulses": 1, "pulse_s": 2}, True)])
def test_a_change_does_not_cut_a_train(data, before, refused):
    protocol = stimulating(2, **before)
    whole = dry_run(data, protocol=protocol).pulses("ctr1")
    run = dry_run(data, protocol=protocol, script=[(whole[0, 0] + 1, "change", {"protocol": stimulating(2)})])
    assert run.pulses("ctr1") == pytest.approx(whole)
    assert bool(run.answers[0].exception()) == refused


def test_devices_that_cannot_time_the_pulses_are_refused(data):
    with pytest.raises(CheckFailed, match="no laser"):
        dry_run(data, simulated("usb-6001"), stimulating())
    with pytest.raises(CheckFailed, match="cannot time pulses in hardware"):
        dry_run(data, simulated("usb-6001", laser={}), stimulating())
    run = dry_run(data, simulated("usb-621x", laser={}, ttl={"trial": ""}), stimulating())
    assert "second counter" in run.status.message and run.session.trials.empty
    run = dry_run(
        data, simulated("usb-621x", laser={}, ttl={"trial": ""}), short(3), [(3, "change", {"protocol": stimulating()})]
    )
    assert "second counter" in str(run.answers[0].exception()) and run.status.message == "trial limit"
