import numpy as np
import pytest
from scipy.special import expit

from analysis.behaviour.dataset import load_dataset
from analysis.fitting.compare import compare, describe, fit_mice
from analysis.fitting.likelihood import Body, Spans, chances, decisions, lick_hazards
from analysis.fitting.search import Fit
from analysis.models.bayes import JointBayes
from hardware_sim.quick_mice import NoisyCounter, Timer, Wavering
from hardware_sim.quick_session import Motor, quick_session
from protocols.errors import UserError
from tests.analysis.sessions import counter_session, task

TASK = task(300)


def test_the_likelihood_matches_a_simulation_of_the_body():
    random, draws = np.random.default_rng(0), 200_000
    body = Body(np.array([0, 0.2, 0.6, 2]), np.array([0.3, 0.8]), 0.03, 0.1, 0.2)
    bins = random.choice(3, draws, p=[0.3, 0.7 * 0.8, 0.7 * 0.2])
    delays_s = random.uniform(body.edges_s[bins], body.edges_s[bins + 1])
    assert body.median_delay_s == pytest.approx(np.median(delays_s), abs=0.003)
    log_odds = np.array([-3, -1, -40, 0.5, -2, 1, -5.0])
    steps = len(log_odds)

    def first(chance):
        happened = random.random((draws, steps)) < chance
        return np.where(happened.any(axis=1), happened.argmax(axis=1), np.inf)

    lands = first(expit(log_odds)) + np.floor(delays_s / 0.2)
    lands[random.random(draws) < body.lapse_share] = np.inf
    earlier = np.floor(delays_s / 0.2)[:, None] - np.arange(1, 11)
    carried = random.random(draws) < body.carried_share
    lands[carried] = random.choice(earlier[earlier >= 0], carried.sum())
    lick_step = np.minimum(np.minimum(lands, first(body.stray_per_step)), steps).astype(int)
    simulated = np.bincount(lick_step) / draws

    zeros, ends = np.zeros(steps + 1, np.int64), np.array([*range(1, steps + 1), steps])
    endings = Spans(zeros, ends, np.arange(steps + 1) < steps, zeros, np.array([0.2]))
    found = chances(endings, decisions(endings, log_odds), body)
    assert found.sum() == pytest.approx(1)
    np.testing.assert_allclose(found, simulated, atol=0.003)
    miss = Spans(*(each[-1:] for each in endings))
    np.testing.assert_allclose(lick_hazards(miss, log_odds, body), (found / found[::-1].cumsum()[::-1])[:-1])


@pytest.mark.parametrize(
    ("model", "mind", "true"),
    [
        ("timer", lambda: Timer(TASK, 6, 0.3, seed=1), {"interval_s": 6}),
        ("fixed", lambda: NoisyCounter(TASK, 6, 0.7), {"wait_steps": 6, "noise_steps": 0.7}),
        ("learner", lambda: NoisyCounter(TASK, 4, 0.5, 6, 0.3), {"gain_steps": 6, "learning_rate": 0.3}),
        (
            "bayes",
            lambda: Wavering(JointBayes(TASK.changed(trial={"hazard_per_step": 0.15})), 0, 0.5, TASK),
            {"hazard_per_step": 0.15, "noise": 0.5},
        ),
    ],
)
def test_the_generating_model_wins_with_its_parameters_under_other_motor_noise(tmp_path, model, mind, true):
    for seed in range(2):
        quick_session(tmp_path, mind(), seed, motor=Motor(0.2, 0.6, "uniform", 0.002, 0.03))
    summary = fit_mice(load_dataset(tmp_path)).summary
    assert (summary["best"], len(summary["models"])) == (model, 7)
    fitted = next(each["parameters"] for each in summary["models"] if each["name"] == model)
    for name, value in true.items():
        assert fitted[name]["value"] == pytest.approx(value, rel=0.05 if model == "timer" else 0.3)


def test_a_slow_tail_of_reaction_times_is_not_taken_for_the_models_noise(tmp_path):
    for seed in range(6):
        quick_session(tmp_path, NoisyCounter(TASK, 6, 0.6), seed, motor=Motor(0.2, 0.5, "slow-tail", 0.002, 0.03))
    (fitted,) = (each["parameters"] for each in fit_mice(load_dataset(tmp_path), ["fixed"]).summary["models"])
    for name, value in {"wait_steps": 6, "noise_steps": 0.6}.items():
        assert 0.7 * value < fitted[name]["low"] < value < fitted[name]["high"] < 1.3 * value


def test_models_that_the_data_cannot_tell_apart_are_said_to_be_so():
    scores = np.random.default_rng(0).normal(-2, 1, (3, 600))
    scores[1] += scores[0].mean() - scores[1].mean() + 0.01
    scores[2] -= 1
    found = compare([Fit(name, {}, own, own) for name, own in zip(("bayes", "lstm", "other"), scores, strict=True)])
    assert [each["name"] for each in found["models"]] == ["lstm", "bayes", "other"]
    mouse = found | {"subject": "m1"}
    assert "Best model: bayes. The data cannot tell it from: lstm.\n" in describe({"simulated": False, "mice": [mouse]})


def test_a_mouse_with_too_few_trials_is_skipped_and_one_that_never_licks_is_fitted(tmp_path):
    few = counter_session(tmp_path, 40, subject="few")
    with pytest.raises(UserError, match="Mouse few: A fit needs 100"):
        fit_mice(load_dataset(few))
    silent = quick_session(tmp_path, NoisyCounter(task(100), 999, 1), 1, "silent")
    summary = fit_mice(load_dataset(silent)).summary
    assert summary["cannot_tell_from"]
    assert all(-0.01 < each["log_likelihood_per_trial"] <= 0 for each in summary["models"])


def test_fits_leave_out_shaping_and_a_split_vote_is_a_tie(tmp_path):
    counter_session(tmp_path, 100, 1, "counter")
    counter_session(tmp_path, 100, 2, "counter", blocks={"thetas": [0]})
    counter_session(tmp_path, 100, 3, "pupil", blocks={"thetas": [0]})
    quick_session(tmp_path, Timer(task(100), 6, 0.2, seed=1), 4, "deaf")
    summary = fit_mice(load_dataset(tmp_path), ["fixed", "timer"]).summary
    assert [(each["trials"], each["best"]) for each in summary["mice"]] == [(100, "fixed"), (100, "timer")]
    assert [each["path"] for each in summary["not_fitted"]] == ["Mouse pupil"]
    assert {summary["best"], *summary["cannot_tell_from"]} == {"fixed", "timer"}


def test_a_real_dask_cluster_gives_the_same_fits(tmp_path):
    from distributed import LocalCluster

    for seed in (1, 2):
        counter_session(tmp_path, 100, seed, f"m{seed}")
    local = fit_mice(load_dataset(tmp_path), models=["fixed"]).summary
    options = {"host": "127.0.0.1", "scheduler_kwargs": {"dashboard": False, "dashboard_address": "127.0.0.1:0"}}
    with LocalCluster(n_workers=1, threads_per_worker=2, dashboard_address=None, **options) as cluster:
        remote = fit_mice(load_dataset(tmp_path), models=["fixed"], scheduler=cluster.scheduler_address).summary
        with cluster.get_client() as client:
            assert sum(client.run(lambda dask_worker: dask_worker.state.executed_count).values()) == 2
        cluster.scale(0)
        cluster.sync(cluster._correct_state)
        with pytest.raises(UserError, match="has no workers"):
            fit_mice(load_dataset(tmp_path), models=["fixed"], scheduler=cluster.scheduler_address)
    assert remote["models"][0] == pytest.approx(local["models"][0])
    assert remote["models"][0]["mice_won"] == 2
