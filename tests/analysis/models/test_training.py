import math
from dataclasses import replace

import numpy as np
import pytest
import torch

from analysis.models.training import rollout
from analysis.models.training import train as training
from analysis.models.training.learner import Learner
from analysis.models.training.recipes import FAST, PAPER
from analysis.models.training.train import make_job, train, train_all
from analysis.models.weights import FEATURES, INPUTS, load_weights
from protocols.errors import UserError
from protocols.events import Follows
from protocols.spec import load_protocol


@pytest.fixture(autouse=True)
def few_decoder_blocks(monkeypatch):
    monkeypatch.setattr("analysis.models.decoding._BLOCKS", 8)


def eager(part, inputs):
    state, outputs = None, []
    for step in inputs.unbind(1):
        state = part.cell(step, state)
        outputs.append(part.head(state[0] if isinstance(state, tuple) else state))
    return torch.stack(outputs, 1)


def gradients(learner, loss):
    return torch.autograd.grad(loss, [*learner.actor.parameters(), *learner.critic.parameters()])


def assert_same(found, expected):
    for one, other in zip(found, expected, strict=True):
        assert (one - other).abs().max() <= 1e-3 * other.abs().max()


@pytest.mark.parametrize("cell", ["lstm", "rnn"])
def test_the_papers_update_equals_plain_autograd(cell):
    learner = Learner(load_protocol("paper-train"), replace(PAPER, episode_trials=8), cell, 1)
    found = gradients(learner, learner.loss(1.0))
    inputs = learner._tapes[0, :, : learner.steps, FEATURES : FEATURES + INPUTS]
    log = torch.tensor(learner._log[:, 0, : learner.steps])
    assert (log[rollout.LED_TO] != Follows.NOTHING).sum() == 8
    values = eager(learner.critic, inputs)[0, :, 0]
    returns = [values[-1].item()]
    for led_to in log[rollout.LED_TO].tolist()[-2::-1]:
        returns.insert(0, 0.995 * returns[0] + (led_to == Follows.REWARD))
    advantage = torch.tensor(returns) - values
    policy = torch.distributions.Categorical(logits=eager(learner.actor, inputs)[0])
    loss = -(policy.log_prob(log[rollout.LICKED]) * advantage.detach()).mean() + 0.05 * advantage.square().mean()
    assert_same(found, gradients(learner, loss))


def test_gradients_do_not_leak_between_environments_or_updates():
    learner = Learner(load_protocol(), replace(FAST, environments=3, episode_steps=40), "lstm", 1)
    learner._play()
    logits, values, _ = learner._play()
    tapes = learner._tapes.clone()
    found = gradients(learner, logits.square().sum() + values.square().sum())
    loss = 0
    for part, tape in zip((learner.actor, learner.critic), tapes, strict=True):
        state = tape[:, 0, 240:288], tape[:, 0, 192:240]
        for step in tape[:, :-1, FEATURES : FEATURES + INPUTS].unbind(1):
            state = part.cell(step, state)
            loss = loss + part.head(state[0]).square().sum()
    assert_same(found, gradients(learner, loss))


def test_a_few_seconds_of_the_fast_recipe_teach_a_network_to_wait(tmp_path):
    job = make_job(tmp_path / "new folder" / "w.npz", updates=200, seed=1)
    train(job)
    weights = load_weights(job.out)
    start, end = weights.curve["reward_rate"][:3].mean(), weights.curve["reward_rate"][-3:].mean()
    assert start < 0.005 and end > 0.018
    assert (
        weights.command == "cuerig train --protocol mouse --recipe fast --cell lstm --updates 200 --seed 1 --out w.npz"
    )
    assert [path.name for path in job.out.parent.iterdir()] == ["w.npz"]


@pytest.mark.parametrize("recipe", ["fast", "paper"])
def test_a_resumed_run_ends_where_an_unbroken_one_does(tmp_path, monkeypatch, recipe):
    def cut_short(line):
        if "75%" in line:
            raise KeyboardInterrupt

    job, lines = make_job(tmp_path / "w.npz", recipe=recipe, updates=4), []
    monkeypatch.setattr(training, "_SPELL_S", math.inf)
    unbroken = train(replace(job, out=tmp_path / "other.npz"))
    monkeypatch.setattr(training, "_SPELL_S", 0)
    with pytest.raises(KeyboardInterrupt):
        train(job, cut_short)
    with pytest.raises(UserError, match="other settings"):
        train(replace(job, seed=5))
    resumed = train(job, lines.append)
    assert "going on from update 3" in lines[0]
    assert resumed.curve.tobytes() == unbroken.curve.tobytes()
    assert all(np.array_equal(resumed.arrays[name], array) for name, array in unbroken.arrays.items())


def test_training_overwrites_nothing_and_repeats_nothing(tmp_path):
    job, lines = make_job(tmp_path / "w.npz", updates=1), []
    train(job)
    before = job.out.read_bytes()
    train_all([job], lines.append)
    with pytest.raises(UserError, match="never overwrites"):
        train(replace(job, seed=1))
    assert lines == ["w.npz: trained already"]
    assert job.out.read_bytes() == before


def test_seeds_train_on_a_cluster_as_they_do_here_and_resume(tmp_path, monkeypatch):
    from distributed import LocalCluster

    def cut_short(line):
        if line.startswith("2.npz:  50%"):
            raise InterruptedError

    monkeypatch.setattr(training, "_SPELL_S", 0)
    lines = []
    jobs = [make_job(tmp_path / f"{seed}.npz", updates=2, seed=seed) for seed in (1, 2)]
    options = {"processes": False, "protocol": "tcp", "host": "127.0.0.1", "dashboard_address": None}
    with LocalCluster(n_workers=1, threads_per_worker=2, **options) as cluster:
        with pytest.raises(InterruptedError):
            train_all(jobs, cut_short, cluster.scheduler_address)
        train_all(jobs, lines.append, cluster.scheduler_address)
    assert lines[:2] == ["1.npz: going on from update 1", "2.npz: going on from update 1"]
    here = train(replace(jobs[1], out=tmp_path / "here.npz")).arrays["actor.head.weight"]
    assert [np.array_equal(load_weights(job.out).arrays["actor.head.weight"], here) for job in jobs] == [False, True]


def test_a_missing_torch_names_its_install_command(tmp_path, monkeypatch):
    monkeypatch.setattr(training, "has_torch", lambda: False)
    with pytest.raises(UserError, match=r'pip install ".\[train\]"'):
        train(make_job(tmp_path / "w.npz"))
