from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from analysis.behaviour import statistics
from analysis.behaviour.dataset import load_dataset
from analysis.behaviour.quality import check_quality
from analysis.behaviour.references import play_nulls, with_references
from analysis.behaviour.trials import Selection, mark, tidy_trials
from analysis.models import theory
from analysis.models.bayes import JointBayes
from analysis.report.summary import analyse
from analysis.session import load_session
from hardware_sim.quick_mice import NoisyCounter, Timer
from hardware_sim.quick_session import Motor, quick_session
from protocols.errors import UserError
from tests.analysis.sessions import counter_session, rewritten, task

MINDS = {
    "bayes": lambda protocol, seed: JointBayes(protocol),
    "counter": lambda protocol, seed: NoisyCounter(protocol, 14, 5),
    "timer": lambda protocol, seed: Timer(protocol, 6, 0.4, seed),
}


@pytest.fixture(scope="module")
def cohorts(tmp_path_factory):
    found = {}
    for kind, mind in MINDS.items():
        folder = tmp_path_factory.mktemp(kind)
        for seed in range(7):
            quick_session(folder, mind(task(300), seed), seed, f"m{seed}", Motor(0.22, 0.4, stray_per_step=0.005))
        found[kind] = analyse(load_dataset(folder)).summary
    return found


def test_adaptation_is_found_in_bayesian_mice_alone(cohorts):
    found = {kind: summary["tests"]["adaptation"]["above_both_nulls"] for kind, summary in cohorts.items()}
    assert found == {"bayes": True, "counter": False, "timer": False}
    assert cohorts["bayes"]["tests"]["adaptation"]["against"]["counter"]["p_value"] == pytest.approx(2 / 2**7)


@pytest.mark.parametrize("kind", ["counter", "timer"])
def test_waits_rise_with_theta_without_inference_and_the_null_explains_it(cohorts, kind):
    slope = cohorts[kind]["tests"]["wait_slope"]
    assert slope["means"]["mouse"] > 1
    assert slope["means"][kind] == pytest.approx(slope["means"]["mouse"], abs=0.8)
    assert not slope["above_both_nulls"]
    shares = cohorts[kind]["share_of_optimum"]
    assert shares[kind] == pytest.approx(shares["mouse"], abs=0.03)


def test_the_optimum_is_near_the_closed_form_and_a_fixed_wait_near_the_optimum(cohorts):
    for row in cohorts["bayes"]["by_theta"]:
        assert row["optimal_rate"] == pytest.approx(theory.curves(task(1), row["theta"]).reward_rate.max(), rel=0.04)
    assert 0.92 < cohorts["bayes"]["share_of_optimum"]["fixed"] < 0.97


def test_the_joint_regression_is_not_fooled_by_anticorrelated_blocks():
    pairs = [(now, before) for now in (0.1, 0.4, 0.7) for before in (0.1, 0.4, 0.7) if now != before]
    trials = pd.DataFrame(pairs, columns=["theta", "previous_theta"]).eval("wait_steps = 2 + 10 * theta")
    (row,) = statistics.after_switch(trials.assign(from_switch=1)).to_dict("records")
    assert list(row.values()) == pytest.approx([1, 1, -0.5, 10, 0])
    alternating = pd.concat([trials.query("theta != 0.4 and previous_theta != 0.4")] * 5)
    assert np.isnan(statistics.slopes(alternating, ["theta", "previous_theta"])).all()


def test_places_round_a_switch_skip_aborted_trials_and_the_warm_up():
    outcomes = ["miss", "rewarded", "miss", "aborted", "premature", "miss"]
    trials = pd.DataFrame({"theta": [0, 0.1, 0.1, 0.7, 0.7, 0.7], "block": [0, 1, 1, 2, 2, 2], "outcome": outcomes})
    flags = {"aided": trials["block"] == 0, "stimulation": "", "probe": False, "armed": False}
    marked = mark(trials.assign(**flags), Selection(first_trials=4))
    assert list(marked["excluded"]) == ["aided", "", "", "aborted", "", "late"]
    np.testing.assert_array_equal(marked["from_switch"], [np.nan] * 4 + [1, 2])
    np.testing.assert_array_equal(marked["to_switch"], [np.nan, -2, -1] + [np.nan] * 3)
    assert list(marked["previous_theta"].dropna()) == [0.1, 0.1]


def test_the_run_before_a_lick_matches_a_count_by_hand(engine_session):
    session = load_session(engine_session)
    for reaction_s in (0, 0.35):
        trials = tidy_trials(session, Selection(reaction_s=reaction_s)).dropna(subset="lick_s")
        for trial in trials.itertuples():
            heard = [s for s in session.rows.steps if s.trial == trial.trial and s.onset_s <= trial.lick_s - reaction_s]
            assert trial.decided_wait_steps == len("".join(str(step.cue) for step in heard).split("0")[-1])
            assert reaction_s or (trial.open_steps, trial.wait_steps) == (len(heard), trial.decided_wait_steps)


def test_stimulation_leaves_an_unbiased_baseline_and_every_trial_is_counted(engine_session):
    dataset = load_dataset(engine_session)
    trials, summary = dataset.trials, analyse(dataset).summary
    assert summary["trials_analysed"] + sum(summary["excluded"].values()) == summary["trials"] == 40
    assert summary["excluded"]["aided"] == 3
    # The trigger is the reward, so the engine stimulated just the rewarded ones of the trials that were drawn.
    assert ((trials["stimulation"] != "") == (trials["armed"] & (trials["outcome"] == "rewarded"))).all()
    assert summary["excluded"]["armed"] > 0
    assert not dataset.kept[["armed", "probe", "aided"]].any(axis=None)
    assert {"trial after stim", "stim", "sham", "aided"} <= {row["condition"] for row in summary["conditions"]}


def test_references_follow_a_change_of_protocol(tmp_path):
    harsh = task(60, trial={"timeout_s": 60})
    folder = counter_session(tmp_path / "a", 60)
    dataset = load_dataset(rewritten(folder, tmp_path / "b", lambda rows: replace(rows, protocols=[(31, harsh)])))
    trials = with_references(dataset)
    for protocol, own in ((task(60), trials[:30]), (harsh, trials[30:])):
        assert list(own["best_wait_steps"]) == list(theory.best_wait_steps(protocol, own["theta"]))
    early = play_nulls(dataset, trials)["timer"].query("outcome == 'premature'")
    assert ((early["steps"] > harsh.timeout_steps) == (early["protocol"] == 1)).all()


def test_damaged_empty_copied_and_simulated_sessions_are_named_and_skipped(tmp_path):
    dry = counter_session(tmp_path / "dry")
    real = rewritten(dry, tmp_path / "a-real", simulated=False, subject="m1")
    copy = rewritten(real, tmp_path / "backup")
    empty = rewritten(real, tmp_path / "empty", lambda rows: type(rows)(), seed=2)
    damaged = rewritten(real, tmp_path / "damaged", seed=3)
    (damaged / "session.sqlite").write_bytes((damaged / "session.sqlite").read_bytes()[:20_000])
    dataset = load_dataset(tmp_path, real)
    assert (list(dataset.sessions["path"]), dataset.simulated) == ([str(real)], False)
    reasons = dict(dataset.skipped)
    for folder, word in {dry: "never pooled", copy: "copy", empty: "empty", damaged: "damaged"}.items():
        assert word in reasons[str(folder)]
    assert list(load_dataset(tmp_path, simulated=True).sessions["path"]) == [str(dry)]
    with pytest.raises(UserError, match="no session to analyse"):
        load_dataset(empty)


def test_shaping_sessions_are_in_the_learning_curves_alone(tmp_path):
    counter_session(tmp_path, blocks={"thetas": [0]})
    counter_session(tmp_path, seed=2)
    summary = analyse(load_dataset(tmp_path)).summary
    assert summary["excluded"]["unblocked"] == summary["trials_analysed"] == 40
    assert 0 not in [row["theta"] for row in summary["by_theta"]]
    assert [each["cue_use"] > 0 for each in summary["sessions"]] == [True, True]
    assert [each["trials_analysed"] for each in summary["sessions"]] == [0, 40]


def test_the_fullest_copy_of_a_session_is_the_one_analysed(tmp_path):
    whole = counter_session(tmp_path / "rig")
    rewritten(whole, tmp_path / "backup", lambda rows: replace(rows, trials=rows.trials[:9], events=[]))
    assert list(load_dataset(tmp_path).sessions["path"]) == [str(whole)]


def test_a_session_with_no_lick_is_a_concern_and_no_mouse_of_the_cohort(tmp_path):
    licking = counter_session(tmp_path, subject="m1")
    quick_session(tmp_path, NoisyCounter(task(15), 999, 1), 1, "silent")
    alone, both = (analyse(load_dataset(path)).summary for path in (licking, tmp_path))
    assert both["share_of_optimum"]["mouse"] == alone["share_of_optimum"]["mouse"]
    assert (both["excluded"]["lickless"], both["sessions"][1]["concerns"]) == (15, "no licks")


def test_a_test_counts_its_mice_and_averages_the_nulls_of_those_alone(tmp_path):
    counter_session(tmp_path, 100, subject="long")
    quick_session(tmp_path, NoisyCounter(task(36), 12, 3), 2, "short")
    summary = analyse(load_dataset(tmp_path)).summary
    (long, short), test = summary["mice"], summary["tests"]["first_trial_current"]
    assert np.isnan(short["mouse"]["first_trial_current"]) and np.isfinite(short["timer"]["first_trial_current"])
    assert (test["mice"], test["means"]["timer"]) == (1, long["timer"]["first_trial_current"])


def test_a_conditions_baseline_is_from_its_own_sessions(engine_session, tmp_path):
    quick_session(tmp_path, NoisyCounter(task(60), 20, 1), 1, "patient")
    dataset = load_dataset(engine_session, tmp_path)
    own = dataset.kept.query("subject != 'patient'").groupby("theta")["wait_steps"].mean()
    rows = [row for row in analyse(dataset).summary["conditions"] if row["condition"] == "stim"]
    assert rows and [row["baseline_wait_steps"] for row in rows] == pytest.approx([own[row["theta"]] for row in rows])


def test_quality_control_passes_a_good_session_and_names_each_flaw(engine_session):
    session = load_session(engine_session)
    good = check_quality(session)
    assert (good.concerns, good.water_ul) == ("", session.trials["reward_ul"].sum())
    assert good.onset_error_max_ms < 2
    rows = replace(
        session.rows,
        steps=[step._replace(onset_s=step.onset_s + 0.1 * (step.step > 100)) for step in session.rows.steps],
        licks=sorted(session.rows.licks + [time_s + 0.03 for time_s in session.rows.licks[::5]]),
        events=[event for event in session.rows.events if event.kind != "end"],
    )
    bad = check_quality(replace(session, rows=rows))
    assert (bad.concerns, bad.dropouts) == ("cut short, gaps in the cues, cues off time, sensor chatter", 1)
