import itertools

import numpy as np
import pytest

from analysis.measures import by_theta, reward_rate
from analysis.models.bayes import JointBayes, safe_surprise
from analysis.models.naive import NaiveBayes
from analysis.models.play import PLAYED, FreePlayer, YokedPlayer
from analysis.models.waiting import FixedWait, Oracle
from protocols.events import Follows
from protocols.spec import load_protocol

GRID, JUMP, LEAK, STEPS = np.array([0.2, 0.7]), 0.05, 1e-3, 9


def histories(protocol, follows):
    """Every sequence of phases that fits the licks, with its prior chance, by drawing whole phase lengths."""
    trial, count = protocol.trial, len(follows)

    def gap(past, chance, extra):
        lengths = range(trial.iti_min_steps, trial.iti_max_steps + 1)
        for length in lengths:
            last = "forced" if trial.forced_nogo else "between"
            yield from play(past, ["between"] * (extra + length - 1) + [last], chance / len(lengths), start_trial)

    def start_trial(past, chance):
        hazard, first = trial.hazard_per_step, min(trial.min_unsafe_steps, 1)
        for extra in range(count + 1):
            drawn = (1 - hazard) ** extra * (hazard if extra < count else 1)
            phases = ["unsafe"] * max(trial.min_unsafe_steps, first + extra) + ["safe"] * trial.window_steps
            yield from play(past, phases, chance * drawn, lambda past, chance: gap(past, chance, 0))

    def play(past, phases, chance, then):
        for phase in phases:
            past = (*past, phase)
            if len(past) == count:
                yield past, chance
                return
            if follows[len(past)] != Follows.NOTHING:
                if (follows[len(past)], phase) == (Follows.REWARD, "safe"):
                    yield from gap(past, chance, protocol.drinking_steps)
                elif (follows[len(past)], phase) == (Follows.PREMATURE, "unsafe"):
                    yield from gap(past, chance, protocol.timeout_steps)
                return
        yield from then(past, chance)

    merged = {}
    for phases, chance in gap((), 1.0, 0):
        merged[phases] = merged.get(phases, 0) + chance
    return merged


def enumerated(protocol, steps):
    """P(safe) and mean θ at the last step, summed over every history of phases and every path of θ."""
    paths = np.array(list(itertools.product(GRID, repeat=len(steps))))
    prior = np.where(paths[:, 1:] == paths[:, :-1], 1 - JUMP / 2, JUMP / 2).prod(axis=1)
    total = safe = theta = 0.0
    for phases, chance in histories(protocol, steps["follows"]).items():
        kinds = np.array(phases)
        go = np.where(kinds == "safe", 1 - LEAK, np.where(kinds == "forced", LEAK, paths))
        weights = chance * prior * np.where(steps["cue"], go, 1 - go)[:, steps["kept"] == 0].prod(axis=1)
        total += weights.sum()
        safe += weights.sum() * (phases[-1] == "safe")
        theta += weights @ paths[:, -1]
    return safe / total, theta / total


@pytest.mark.parametrize("seed", range(18))
def test_filter_equals_enumeration(seed):
    timing = {"hazard_per_step": 0.4, "window_steps": 3, "timeout_s": 0.4, "drinking_s": 0.2, "iti_min_steps": 1}
    timing |= {"iti_max_steps": 3, "min_unsafe_steps": seed % 3, "forced_nogo": seed % 2 == 0}
    protocol = load_protocol().changed(trial=timing)
    wait = (1, 2, 99)[seed // 6]  # premature licks, rewards, misses
    steps = FreePlayer(FixedWait(protocol, wait), seed).record([0.7] * 5)[1][:STEPS]
    steps["kept"][seed % STEPS] = seed % 4 == 0
    trace = YokedPlayer(JointBayes(protocol, JUMP, LEAK, GRID)).hear(steps)
    for count in (3, 6, STEPS):
        found = trace["p_safe"][count - 1], trace["theta"][count - 1]
        assert found == pytest.approx(enumerated(protocol, steps[:count]), abs=1e-9)


@pytest.mark.parametrize(("name", "share"), [("paper-test", 0.99), ("mouse", 0.985)])
def test_earns_nearly_as_much_as_the_oracle(name, share):
    protocol = load_protocol(name)
    bayes, oracle = (by_theta(FreePlayer(kind(protocol), 1).play(60_000)) for kind in (JointBayes, Oracle))
    assert reward_rate(bayes) >= share * reward_rate(oracle)
    assert np.all(np.diff([each.mean_wait_steps for each in bayes]) > 1)


def test_the_literal_threshold_gives_the_reference_waits():
    agent = JointBayes(load_protocol("paper-test"), theta_jump=0.004, halfway=False)
    waits = [each.mean_wait_steps for each in by_theta(FreePlayer(agent, 1).play(10_000))]
    assert waits == pytest.approx([3.5, 4.8, 6.4, 8.4, 11.9], abs=0.25)


@pytest.mark.parametrize("kind", [JointBayes, NaiveBayes])
@pytest.mark.parametrize("mouse", ["never licks", "never stops", "impossible"])
def test_stays_finite_and_recovers(kind, mouse):
    protocol = load_protocol()
    if mouse == "impossible":
        odd = np.zeros(6_000, PLAYED)
        odd["cue"][:3_000] = 1
        odd["follows"][2_000:4_000] = np.random.default_rng(0).integers(4, size=2_000)
    else:
        odd = FreePlayer(FixedWait(protocol, 999 if mouse == "never licks" else 0), 1).record([0.9] * 200)[1]
    usual = FreePlayer(FixedWait(protocol, 6), 2).record([0.4] * 200)[1]
    player = YokedPlayer(kind(protocol))
    during, after, fresh = player.hear(odd), player.hear(usual), YokedPlayer(kind(protocol)).hear(usual)
    for name in ("p_safe", "theta", "threshold"):
        assert np.all((during[name] >= 0) & (during[name] <= 1 + 1e-12))
        assert after[name][-500:] == pytest.approx(fresh[name][-500:], abs=0.01)
    assert np.isfinite(safe_surprise(during["p_safe"])).all()


def test_a_nogo_after_gos_raises_theta_only_for_the_joint_agent():
    protocol = load_protocol("paper-test").changed(probes={"share": 1})
    steps = FreePlayer(FixedWait(protocol, 8), 1).record([0.2] * 30)[1]
    nogo = np.flatnonzero((steps["phase"] == 0) & (steps["age"] == 6))[10:]
    joint, naive = (YokedPlayer(kind(protocol)).hear(steps)["theta"] for kind in (JointBayes, NaiveBayes))
    assert (joint[nogo] - joint[nogo - 1]).mean() > 0
    assert np.all(naive[nogo] < naive[nogo - 1])


def test_the_naive_state_belief_ignores_theta():
    protocol = load_protocol()
    later = FreePlayer(FixedWait(protocol, 6), 3).record([0.4] * 3)[1]

    def p_safe_after(kind, theta):
        player = YokedPlayer(kind(protocol))
        player.hear(FreePlayer(FixedWait(protocol, 6), 2).record([theta] * 20)[1])
        return player.hear(later)["p_safe"]

    assert p_safe_after(NaiveBayes, 0.1) == pytest.approx(p_safe_after(NaiveBayes, 0.8))
    assert np.abs(p_safe_after(JointBayes, 0.1) - p_safe_after(JointBayes, 0.8)).max() > 0.1
