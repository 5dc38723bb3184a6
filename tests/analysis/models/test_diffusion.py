from functools import partial

import numpy as np
import pytest
from scipy import integrate, stats

from analysis.measures import by_theta
from analysis.models import diffusion, experiments
from analysis.models.bayes import JointBayes
from analysis.models.diffusion import Prior
from analysis.models.observer import DiffusionObserver
from analysis.models.play import FreePlayer, YokedPlayer
from protocols.events import Follows
from protocols.spec import load_protocol


def test_posterior_gives_the_reference_values():
    found = diffusion.posterior([0.9, 0.1, -0.4, 0.5], 0.5, Prior(1.5, 0.6**2), 1.0)
    assert found == pytest.approx([0.488808, 0.156489, 0.084798, 0.269905], abs=1e-6)


@pytest.mark.parametrize("seed", range(3))
def test_posterior_and_carried_prior_equal_numerical_integration(seed):
    random = np.random.default_rng(seed)
    changes, (time_s, mean, spread, sigma) = random.normal(size=5), random.uniform(0.4, 2, 4)
    drifts = np.linspace(-30, 30, 20_001)
    joint = stats.norm.pdf(changes[:, None], drifts * time_s, sigma * time_s**0.5) * stats.norm.pdf(
        drifts, mean, spread
    )
    evidence = integrate.simpson(joint, x=drifts) / stats.norm.pdf(changes, 0, sigma * time_s**0.5)
    prior = Prior(mean, spread**2)
    assert diffusion.posterior(changes, time_s, prior, sigma) == pytest.approx(evidence / evidence.sum())
    after = np.average(drifts, weights=joint[0]), np.cov(drifts, aweights=joint[0], ddof=0) + 0.05
    assert diffusion.carry_prior(prior, changes[0], time_s, sigma, 0.05) == pytest.approx(after)


def test_posterior_is_stable_for_huge_evidence():
    assert diffusion.posterior([5_000, 4_000, -3], 1, Prior(5.0, 1.0), 0.1).tolist() == [1, 0, 0]


def test_a_path_gives_its_drift_likelihood_and_diffusion_rate():
    step_s, drifts = 1e-4, np.linspace(0, 6, 13)
    increments = np.random.default_rng(1).normal(3 * step_s, 0.7 * step_s**0.5, 20_000)
    path = np.concatenate([[0], increments.cumsum()])
    direct = stats.norm.logpdf(increments, drifts[:, None] * step_s, 0.7 * step_s**0.5).sum(axis=1)
    assert diffusion.drift_log_likelihood(drifts, path[-1], 2, 0.7) == pytest.approx(direct - direct[0])
    assert diffusion.estimate_drift(path, step_s) == pytest.approx(path[-1] / 2)
    assert diffusion.estimate_sigma(path, step_s) == pytest.approx(0.7, rel=0.015)


def test_blocking_and_sequential_effects():
    found = diffusion.blocking_effect(6_000, 1)
    reference = {"easy": [280, 352, 341, 362], "hard": [784, 636, 615, 656]}
    for kind, errors in (("easy", [0.05, 0.02]), ("hard", [0.05, 0.10])):
        times = [1000 * found[kind, each]["time_s"].mean() for each in ("pure", "mixed", "after easy", "after hard")]
        assert times == pytest.approx(reference[kind], rel=0.05)
        assert times[3] > times[2]
        assert [1 - found[kind, each]["correct"].mean() for each in ("pure", "mixed")] == pytest.approx(
            errors, abs=0.015
        )


def test_the_observer_waits_longer_at_high_theta_but_learns_only_at_a_lick():
    protocol = load_protocol()
    trials, steps = FreePlayer(DiffusionObserver(protocol), 1).record(np.full(1_000, np.nan))
    assert np.all(np.diff([each.mean_wait_steps for each in by_theta(trials)]) > 0.8)
    changed = np.flatnonzero(np.diff(YokedPlayer(DiffusionObserver(protocol)).hear(steps)["theta"])) + 1
    assert len(changed) > 900
    assert np.all(steps["follows"][changed] != Follows.NOTHING)


def test_bayes_adapts_within_the_first_trial_and_the_observer_does_not():
    protocol, rises = load_protocol(), []
    for kind in (JointBayes, DiffusionObserver):
        waits = experiments.repeat_trajectory(partial(kind, protocol), [0.1] * 20 + [0.7] * 3, 200, 1).wait_steps
        rises.append(waits[20] - waits[19])
    assert rises[0] > 0.2
    assert abs(rises[1]) < 0.15
