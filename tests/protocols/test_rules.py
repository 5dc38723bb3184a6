import itertools
import re

import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from protocols.events import Phase
from protocols.scoring import Scorer
from protocols.spec import Protocol


def play(protocol, seed, licks, steps, ahead=0):
    """Steps a second long, committed `ahead` steps before they are heard. `licks(step)` says whether to lick."""
    water = []
    scorer = Scorer(protocol, seed, lambda *drop: water.append(drop))
    for number in range(ahead):
        scorer.commit(number)
    for number in range(steps):
        scorer.commit(number + ahead)
        scorer.heard_until(number)
        if licks(scorer.steps[-1]):
            scorer.lick(number + 0.5)
    return scorer, water


def by_trial(steps):
    return {trial: list(own) for trial, own in itertools.groupby(steps, lambda step: step.trial)}


def letters(steps):
    return "".join(Phase(step.phase).name[0] for step in steps)


timings = st.fixed_dictionaries(
    {
        "hazard_per_step": st.sampled_from([0.1, 0.5, 1]),
        "min_unsafe_steps": st.integers(0, 4),
        "window_steps": st.integers(1, 8),
        "timeout_s": st.sampled_from([0, 0.6]),
        "drinking_s": st.sampled_from([0, 0.4]),
        "iti_min_steps": st.just(3),
        "iti_max_steps": st.integers(3, 6),
        "forced_nogo": st.booleans(),
    }
)


@given(timings, st.integers(0, 2**63 - 1), st.sampled_from([0, 0.1, 1]), st.integers(0, 2))
def test_every_trial_follows_the_written_rules(timing, seed, lick_share, ahead):
    protocol = Protocol().changed(trial=timing, blocks={"min_trials": 2, "max_trials": 4})
    licked = np.random.default_rng(seed).random(300) < lick_share
    scorer, water = play(protocol, seed, lambda step: licked[step.step], 300, ahead)
    steps = by_trial(scorer.steps)
    assert set(letters(steps[0])) == {"I"}
    for trial in scorer.trials[:-1]:
        own = steps[trial.trial]
        unsafe, safe, timeout, iti = map(len, re.fullmatch("(U*)(S*)(T*)(I+)", letters(own)).groups())
        in_trial, after = own[: unsafe + safe], own[unsafe + safe :]
        assert not any(licked[step.step] for step in in_trial[:-1])
        expected = "miss" if not licked[in_trial[-1].step] else "rewarded" if safe else "premature"
        assert trial.outcome == expected
        assert timeout == (protocol.timeout_steps if expected == "premature" else 0)
        assert 3 <= iti - protocol.drinking_steps * (expected == "rewarded") <= timing["iti_max_steps"]
        assert safe == timing["window_steps"] if expected == "miss" else safe <= timing["window_steps"]
        assert not safe or unsafe >= timing["min_unsafe_steps"]
        assert all(step.cue for step in in_trial[unsafe:])
        assert not (timing["forced_nogo"] and own[-1].cue)
        assert {step.theta for step in own} == {trial.theta}
        assert [step.kept for step in own] == [False] * len(in_trial) + [
            expected != "miss" and index < ahead for index in range(len(after))
        ]
        if expected != "miss":
            run = len("".join(str(step.cue) for step in in_trial).rpartition("0")[2])
            assert (trial.wait_steps, trial.wait_s) == (run, run + 0.5)
    assert [drop[2] for drop in water] == [trial.trial for trial in scorer.trials if trial.outcome == "rewarded"]


def test_lengths_cues_and_blocks_have_their_distributions():
    protocol = Protocol().changed(trial={"min_unsafe_steps": 4, "drinking_s": 0}, limits={"water_ul": 1e5})
    scorer, _ = play(protocol, 5, lambda step: step.phase == Phase.SAFE, 60_000)
    phases = [letters(own) for own in by_trial(scorer.steps).values()][1:-1]
    unsafe, iti = (np.array([each.count(letter) for each in phases]) for letter in "UI")
    chance = np.diff([0, *stats.geom.cdf(range(4, 25), 0.1), 1])
    assert stats.chisquare(np.bincount(unsafe.clip(max=25))[4:], chance * len(unsafe)).pvalue > 0.01
    assert (iti.min(), iti.max()) == (5, 25)
    assert stats.chisquare(np.bincount(iti)[5:]).pvalue > 0.01
    for theta in protocol.blocks.thetas:
        cues = [step.cue for step in scorer.steps if step.phase == Phase.UNSAFE and step.theta == theta]
        assert stats.binomtest(sum(cues), len(cues), theta).pvalue > 0.001
    blocks = [(theta, len(list(own))) for theta, own in itertools.groupby(trial.theta for trial in scorer.trials)]
    assert len(blocks) == scorer.trials[-1].block
    assert all(30 <= length <= 50 for _, length in blocks[:-1])


def test_probes_plant_their_cues_in_unsafe():
    scorer, _ = play(Protocol().changed(probes={"share": 0.5}), 2, lambda step: step.phase == Phase.SAFE, 3_000)
    steps = by_trial(scorer.steps)
    probes = [steps[trial.trial][:6] for trial in scorer.trials if trial.probe]
    assert 0.3 < len(probes) / len(scorer.trials) < 0.7
    assert all(letters(own) == "UUUUUU" and [step.cue for step in own] == [0, 1, 1, 1, 1, 0] for own in probes)


@given(st.integers(0, 1000), st.integers(0, 2))
def test_no_trial_starts_within_the_lick_free_time(seed, ahead):
    licked = np.random.default_rng(seed).random(400) < 0.1
    scorer, _ = play(Protocol().changed(trial={"lick_free_s": 2}), seed, lambda step: licked[step.step], 400, ahead)
    assert scorer.trials
    assert not any(licked[max(0, int(trial.start_s) - 10) : int(trial.start_s)].any() for trial in scorer.trials)


def test_aids_are_marked_and_give_one_drop():
    aids = {"warmup_trials": 2, "auto_water_after_misses": 3}
    scorer, water = play(Protocol().changed(aids=aids), 1, lambda step: step.trial == 7 and step.phase == 1, 700)
    trials = scorer.trials[:9]
    assert [trial.theta == 0 for trial in trials[:3]] == [True, True, False]
    assert [trial.trial for trial in trials if trial.aided] == [1, 2, 4, 7]
    assert water[:2] == [(3, "auto", 4), (3, "reward", 7)]


def test_an_aborted_trial_counts_towards_no_block_or_limit():
    protocol = Protocol().changed(blocks={"min_trials": 2, "max_trials": 2}, limits={"trials": 4})
    scorer, time_s = Scorer(protocol, 3, lambda *_: None), 0
    while not scorer.plan(1)[1]:
        step = scorer.commit(time_s := time_s + 1)
        scorer.heard_until(time_s)
        if step.trial == 2 and step.phase == Phase.UNSAFE:
            scorer.interrupt()
    assert [(trial.block, trial.outcome) for trial in scorer.trials] == [
        *[(1, "miss"), (1, "aborted"), (1, "miss")],
        *[(2, "miss"), (2, "miss")],
    ]
    assert re.fullmatch("UI{5,25}", letters(by_trial(scorer.steps)[2]))
