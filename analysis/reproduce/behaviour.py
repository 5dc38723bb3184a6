"""The closed form, and how each agent waits: at steady θ, round a switch and along a trajectory."""

from functools import partial

import numpy as np
from numpy.typing import NDArray

from analysis.colours import player_colour, player_title
from analysis.measures import ThetaSummary, by_theta, reward_rate
from analysis.models import experiments, theory
from analysis.models.agent import Agent
from analysis.models.bayes import JointBayes
from analysis.models.naive import NaiveBayes
from analysis.models.play import FreePlayer
from analysis.models.training.curve import theta_colour
from analysis.models.waiting import FixedWait
from analysis.pages.figures import new_figure
from analysis.parallel import run_all
from analysis.reproduce.findings import PAPER_THETA_JUMP, Claim, Section, Study, line_of, listed
from protocols.spec import load_protocol

_PUBLISHED_LSTM_WAITS = (3.2, 4.0, 5.5, 7.5, 10.3)
_PUBLISHED_BAYES_WAITS = (2.6, 4.0, 5.1, 6.9, 10.1)
_REFERENCE_BAYES_WAITS = (2.8, 4.3, 5.7, 7.9, 11.4)
_PUBLISHED_SWITCH_WAITS = (4.0, 4.4, 6.6, 7.3)
_PLAYERS = ("oracle", "bayes", "lstm", "naive", "diffusion", "fixed")
_LONGEST_WAIT_STEPS, _SWITCH_TRIALS = 16, 25


def closed_form(study: Study) -> Section:
    protocol = load_protocol("paper-test").changed(trial={"min_unsafe_steps": 0})
    thetas, waits = protocol.blocks.thetas, np.arange(1, _LONGEST_WAIT_STEPS + 1)
    curves, trials = theory.curves(protocol, thetas), study.sizes.trials // 5
    played = [
        by_theta(
            FreePlayer(FixedWait(protocol, int(wait)), study.seed + int(wait)).play_thetas(np.repeat(thetas, trials))
        )
        for wait in waits
    ]
    figure, axes = new_figure(1, 2)
    errors = []
    for panel, field, label in zip(axes, ("p_reward", "reward_rate"), ("P(reward)", "Rewards per step"), strict=True):
        simulated = np.array([[getattr(each, field) for each in row] for row in played]).T
        exact = getattr(curves, field)[:, :_LONGEST_WAIT_STEPS]
        errors.append(np.abs(simulated - exact).mean() / exact.mean())
        for theta, line, points in zip(thetas, exact, simulated, strict=True):
            panel.plot(waits, line, color=theta_colour(theta), label=f"θ = {theta}")
            panel.plot(waits, points, "o", color=theta_colour(theta), markersize=3)
        panel.set(xlabel="Wait τ (steps)", ylabel=label)
    axes[0].legend()
    best, printed = (
        theory.best_wait_steps(protocol, thetas),
        (curves.p_reward / curves.steps_to_lick).argmax(axis=1) + 1,
    )
    claims = [
        Claim("P(τ) and r(τ) match Monte Carlo", "mean error under 1%", listed(errors, ".2%"), max(errors) < 0.01),
        Claim(
            "τ* rises with θ, with the ITI in the rate",
            "3, 4, 5, 7, 11",
            listed(best, "d"),
            best.tolist() == [3, 4, 5, 7, 11],
        ),
        Claim(
            "τ* rises with θ, with r = P/T as A.1 prints it",
            "a rise",
            listed(printed, "d"),
            printed[-1] > printed[0],
            "With no time between trials a wrong lick costs nothing. A.3.2's own rates count the ITI.",
        ),
    ]
    return Section(
        "Reward-rate curves", f"Lines: the closed form. Points: {trials:,} simulated trials each.", figure, claims
    )


def waits_by_theta(study: Study) -> Section:
    protocol = experiments.paper_protocol(6)
    figure, (waits, rates) = new_figure(1, 2)
    for name, found in _play_all(study, [study.agent(name, protocol) for name in _PLAYERS]).items():
        waits.plot(protocol.blocks.thetas, _waits(found), **line_of(name))
        rates.plot(protocol.blocks.thetas, [each.reward_rate for each in found], **line_of(name))
    waits.set(xlabel="θ", ylabel="Mean wait (steps)")
    rates.set(xlabel="θ", ylabel="Rewards per step")
    waits.legend()
    method = (
        f"Each agent plays {study.sizes.trials:,} trials of its own, in blocks of 50. The figure has six values of θ; "
        "the table has the five of paper-test, for which waits were published."
    )
    return Section("Waits by θ, and joint against naive", method, figure, _wait_claims(study))


def _wait_claims(study: Study) -> list[Claim]:
    protocol = load_protocol("paper-test")
    found = _play_all(study, [study.agent(name, protocol) for name in _PLAYERS])
    rate = {name: reward_rate(each) for name, each in found.items()}
    bayes, lstm, naive = (_waits(found[name]) for name in ("bayes", "lstm", "naive"))
    lstm_off = np.minimum(np.abs(lstm - _PUBLISHED_LSTM_WAITS), np.abs(lstm - bayes)).max()
    of_oracle, of_bayes = rate["bayes"] / rate["oracle"], rate["lstm"] / rate["bayes"]
    return [
        Claim("Joint Bayes earns nearly the oracle's rate", "99% or more", f"{of_oracle:.1%}", of_oracle >= 0.99),
        Claim(
            "Joint Bayes waits as in an independent simulation of the same policy",
            f"{listed(_REFERENCE_BAYES_WAITS)}, within 0.5",
            listed(bayes),
            np.abs(bayes - _REFERENCE_BAYES_WAITS).max() <= 0.5,
        ),
        Claim(
            "Joint Bayes waits as the authors' public agent does",
            f"{listed(_PUBLISHED_BAYES_WAITS)}, within 1 step",
            listed(bayes),
            np.abs(bayes - _PUBLISHED_BAYES_WAITS).max() <= 1,
            "At θ = 0.9 the rates of waits of 10 and 11 steps nearly tie, and τ* is 11.",
        ),
        Claim("The LSTM earns nearly the Bayesian rate", "98% or more", f"{of_bayes:.1%}", of_bayes >= 0.98),
        Claim(
            "The LSTM waits as published, or as Bayes",
            f"{listed(_PUBLISHED_LSTM_WAITS)}, within 1 step",
            listed(lstm),
            lstm_off <= 1,
        ),
        Claim(
            "Naive Bayes earns less than joint",
            "under 98%",
            f"{rate['naive'] / rate['bayes']:.1%}",
            rate["naive"] < 0.98 * rate["bayes"],
        ),
        Claim(
            "Naive Bayes waits less at high θ than at low",
            "a fall",
            listed(naive),
            naive[-1] < naive[0],
            "Its threshold hardly falls with θ, and at high θ it is more often unsure that the ITI is over.",
        ),
    ]


def adaptation(study: Study) -> Section:
    protocol, sizes = load_protocol("paper-test"), study.sizes
    figure, axes = new_figure(1, 2, sharey=True)
    thetas, around = np.repeat([0.3, 0.7], _SWITCH_TRIALS), np.arange(-4, 10)
    names = ("bayes", "lstm", "diffusion")
    jobs = [(partial(study.agent, name, protocol), thetas, sizes.switches, study.seed) for name in names]
    waits = {}
    for name, found in zip(names, run_all(experiments.repeat_trajectory, jobs, threads=True), strict=True):
        waits[name] = found.wait_steps[_SWITCH_TRIALS - 1 : _SWITCH_TRIALS + 3]
        for panel, switch in zip(axes, (_SWITCH_TRIALS, 0), strict=True):
            panel.plot(around + 1, found.wait_steps[switch + around], **line_of(name))
    for panel, title in zip(axes, ("θ from 0.3 to 0.7", "θ from 0.7 to 0.3"), strict=True):
        panel.axvline(0.5, color="grey", linewidth=0.8)
        panel.set(title=title, xlabel="Trial of the new block (0 is the last of the old)")
    axes[0].set(ylabel="Mean wait (steps)")
    axes[0].legend()
    first = {name: each[1] - each[0] for name, each in waits.items()}
    claims = [
        Claim(
            "The LSTM's wait from the last trial at θ = 0.3 to the third at 0.7",
            f"{listed(_PUBLISHED_SWITCH_WAITS)}, within 1 step",
            listed(waits["lstm"]),
            np.abs(waits["lstm"] - _PUBLISHED_SWITCH_WAITS).max() <= 1,
            f"This network is not the authors'. On the same switches Bayes waits {listed(waits['bayes'])}.",
        ),
        Claim(
            "In the first trial after a switch, Bayes adapts more than the diffusion observer",
            "a larger rise in wait",
            f"{first['bayes']:+.2f} against {first['diffusion']:+.2f} steps",
            first["bayes"] > first["diffusion"],
        ),
    ]
    return Section("Adaptation round a switch", f"Free play; means over {sizes.switches:,} switches.", figure, claims)


def trajectory(study: Study) -> Section:
    protocol, thetas = load_protocol("paper-test"), experiments.theta_trajectory(study.seed)
    repeats = -(-study.sizes.trajectory_trials // len(thetas))
    makers = {
        "bayes": partial(JointBayes, protocol, PAPER_THETA_JUMP),
        "lstm": partial(study.agent, "lstm", protocol),
        "naive": partial(NaiveBayes, protocol, PAPER_THETA_JUMP),
    }
    jobs = [(maker, thetas, repeats, study.seed) for maker in makers.values()]
    found = dict(zip(makers, run_all(experiments.repeat_trajectory, jobs, threads=True), strict=True))
    figure, (inferred, waits) = new_figure(2, 1, 2.2, sharex=True)
    inferred.plot(thetas, color="black", linewidth=0.8, drawstyle="steps-mid", label="True θ, and its τ*")
    waits.plot(theory.best_wait_steps(protocol, thetas), color="black", linewidth=0.8, drawstyle="steps-mid")
    for name, each in found.items():
        inferred.plot(each.inferred_theta, color=player_colour(name), linewidth=1, label=player_title(name))
        waits.plot(each.wait_steps, color=player_colour(name), linewidth=1)
    inferred.set(ylabel="Inferred θ")
    waits.set(xlabel="Trial", ylabel="Mean wait (steps)")
    figure.legend(loc="outside upper right", ncols=4)
    r = {name: np.corrcoef(found["lstm"].wait_steps, found[name].wait_steps)[0, 1] for name in ("bayes", "naive")}
    claim = Claim(
        "Along a trajectory the LSTM's waits follow the joint agent's, not the naive one's",
        "a higher Pearson r",
        f"{r['bayes']:.2f} against {r['naive']:.2f}",
        r["bayes"] > r["naive"],
    )
    method = (
        f"Free play through 50 values of θ that last about 200 steps each; means over {repeats} repeats. ε = 0.004."
    )
    return Section("A fixed θ trajectory", method, figure, [claim])


def _play_all(study: Study, agents: list[Agent]) -> dict[str, list[ThetaSummary]]:
    jobs = [(FreePlayer(agent, study.seed), study.sizes.trials) for agent in agents]
    return dict(zip(_PLAYERS, map(by_theta, run_all(FreePlayer.play, jobs, threads=True)), strict=True))


def _waits(summaries: list[ThetaSummary]) -> NDArray[np.float64]:
    return np.array([each.mean_wait_steps for each in summaries])
