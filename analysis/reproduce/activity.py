"""What the LSTM represents: decoding, planted probes and vector fields, beside Bayes on the same cues."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from analysis.colours import player_colour, player_title
from analysis.models import decoding, experiments
from analysis.models.agent import Agent
from analysis.models.bayes import JointBayes, safe_surprise
from analysis.models.naive import NaiveBayes
from analysis.models.network import Network
from analysis.models.play import FreePlayer, YokedPlayer
from analysis.models.weights import untrained
from analysis.pages.figures import new_figure
from analysis.parallel import run_all
from analysis.reproduce.findings import PAPER_THETA_JUMP, Claim, Section, Study, line_of
from protocols.events import GO, NOGO, Phase

Traces = dict[str, NDArray[np.void]]
_SHOWN_STEPS = 6_000
_STATE_EDGES, _THETA_EDGES = np.linspace(0, 3, 9), np.linspace(0.1, 0.9, 9)
_FEWEST_IN_BIN = 30
_RANDOM_RECURRENCE, _UNTRAINED = "random recurrence", "untrained"


def representations(study: Study) -> list[Section]:
    protocol = experiments.paper_protocol(100, probe_share=0.02)
    player, half = FreePlayer(study.agent("lstm", protocol), study.seed), np.full(study.sizes.trials // 2, np.nan)
    fitted = player.record(half)[1]
    agents: dict[str, Agent] = {
        "bayes": JointBayes(protocol, PAPER_THETA_JUMP),
        "naive": NaiveBayes(protocol, PAPER_THETA_JUMP),
    }
    fresh = untrained("lstm", study.seed)
    networks = {
        "lstm": study.lstm,
        _RANDOM_RECURRENCE: {**study.lstm, "actor.cell.weight_hh": fresh["actor.cell.weight_hh"]},
        _UNTRAINED: fresh,
    }
    for name, arrays in networks.items():
        decoders = decoding.fit_on_blocks(Network(protocol, arrays), fitted, study.seed)
        agents[name] = Network(protocol, {**arrays, **decoders})
    steps = player.record(half)[1]
    jobs = [(YokedPlayer(agent), steps) for agent in agents.values()]
    traces = dict(zip(agents, run_all(YokedPlayer.hear, jobs, threads=True), strict=True))
    return [_decoding(steps, traces), _probes(steps, traces), _fields(steps, traces)]


def _decoding(steps: NDArray[np.void], traces: Traces) -> Section:
    scores = {name: decoding.score(steps, trace) for name, trace in traces.items()}
    figure, (example, accuracy, explained) = new_figure(1, 3, width_ratios=(3, 1.2, 1.2))
    for name in ("lstm", "bayes"):
        example.plot(
            traces[name]["theta"][-_SHOWN_STEPS:], color=player_colour(name), linewidth=0.6, label=player_title(name)
        )
    example.plot(steps["theta"][-_SHOWN_STEPS:], color="black", linewidth=1, label="True")
    example.set(xlabel="Step", ylabel="θ", ylim=(0, 1.1))
    example.legend(ncols=3, loc="upper center")
    colours = [player_colour(name) for name in scores]
    labels = ("State accuracy", "θ R²")
    explained.sharey(accuracy)
    explained.tick_params(labelleft=False)
    for panel, values, label in zip((accuracy, explained), zip(*scores.values(), strict=True), labels, strict=True):
        panel.bar_label(
            panel.barh([player_title(name) for name in scores], values, color=colours), fmt="%.2f", padding=2
        )
        panel.set(xlabel=label, xlim=(0, 1.2), xticks=(0, 0.5, 1))
    lstm = scores["lstm"]
    always_unsafe = np.mean(steps["phase"] != Phase.SAFE)
    claims = [
        Claim(
            "The state is decoded from the LSTM",
            "accuracy 0.83 or more, and above always saying unsafe",
            f"{lstm.state_accuracy:.2f}; always unsafe {always_unsafe:.2f}",
            lstm.state_accuracy >= max(0.83, always_unsafe),
        ),
        Claim("θ is decoded from the LSTM", "R² 0.93; 0.90 or more", f"{lstm.theta_r2:.3f}", lstm.theta_r2 >= 0.9),
    ]
    controls = {
        _RANDOM_RECURRENCE: "the LSTM with untrained recurrent weights",
        _UNTRAINED: "a wholly untrained network",
    }
    claims += [
        Claim(
            f"Control: {control} decodes nearly as well",
            "accuracy and R² within 0.05 of the LSTM's",
            f"{scores[name].state_accuracy:.2f} and {scores[name].theta_r2:.2f}",
            np.abs(np.subtract(lstm, scores[name])).max() <= 0.05,
            "The expectation is for untrained recurrent weights. Both rows are readings of that.",
        )
        for name, control in controls.items()
    ]
    method = (
        "All are yoked to the LSTM's play through blocks of 50 trials at 100 values of θ. Decoders are fitted to the "
        f"ground truth in the first half, and scored on the {len(steps):,} steps of the second, without probe trials. "
        "The Bayesian scores are those of its own beliefs. Random recurrence keeps the trained input weights and "
        "biases; we added it after the wholly untrained network fell short."
    )
    return Section("Decoding", method, figure, claims)


def _probes(steps: NDArray[np.void], traces: Traces) -> Section:
    figure, (state, low, high) = new_figure(1, 3)
    high.sharey(low)
    cues, claims = np.arange(6), []
    for name, sign, verb in (("bayes", 1, "raises"), ("lstm", 1, "raises"), ("naive", -1, "lowers")):
        thetas, responses = experiments.probe_responses(steps, traces[name])
        state.plot(cues, safe_surprise(responses["p_safe"]).mean(axis=0), **line_of(name))
        change = responses["theta"] - responses["theta"][:, :1]
        for panel, chosen in ((low, thetas < 0.5), (high, thetas >= 0.5)):
            panel.errorbar(cues, *_mean_and_error(change[chosen]), **line_of(name))
        jump, error = _mean_and_error(np.diff(change[thetas < 0.5])[:, -1])
        claims.append(
            Claim(
                f"At θ below 0.5, a nogo after four gos {verb} the θ of {player_title(name)}",
                f"{'above' if sign > 0 else 'below'} 0 by 2 standard errors",
                f"{jump:+.4f} ± {error:.4f}",
                sign * jump > 2 * error,
            )
        )
    for panel in (state, low, high):
        panel.set(xlabel="Planted cue", xticks=cues, xticklabels=["nogo", *["go"] * 4, "nogo"])
    state.set(ylabel="−log(1 − P(safe))")
    low.set(title="θ below 0.5", ylabel="Change in inferred θ")
    high.set(title="θ from 0.5")
    state.legend()
    method = (
        f"Yoked; the {len(responses):,} probes that the LSTM heard out without a lick. At low θ four gos suggest safe. "
        "The nogo shows that they were noise, which only a joint belief can use. We split at θ = 0.5 after "
        "seeing that the effect nearly cancels over all θ. Bars are standard errors."
    )
    return Section("Planted probes", method, figure, claims)


def _mean_and_error(samples: NDArray[np.float64]) -> tuple[Any, Any]:
    return samples.mean(axis=0), samples.std(axis=0) / np.sqrt(len(samples))


def _fields(steps: NDArray[np.void], traces: Traces) -> Section:
    figure, axes = new_figure(2, 2, sharex=True, sharey=True)
    claims = []
    for column, (cue, word) in enumerate(((GO, "go"), (NOGO, "nogo"))):
        fields = {
            name: experiments.vector_field(steps, traces[name], cue, _STATE_EDGES, _THETA_EDGES)
            for name in ("bayes", "lstm")
        }
        for panel, (name, field) in zip(axes[column::2], fields.items(), strict=True):
            arrows = [part[field.steps >= _FEWEST_IN_BIN] for part in field[:4]]
            arrows[2:] = arrows[2] / 5, arrows[3] * 2
            panel.quiver(*arrows, angles="xy", scale_units="xy", scale=1, color=player_colour(name), width=0.004)
            panel.set(title=f"{player_title(name)}, {word}", xlim=(-0.1, 3.3), ylim=(0.05, 0.95))
            panel.set(xlabel="−log(1 − P(safe))", ylabel="Inferred θ")
            panel.label_outer()
        bayes, lstm = fields.values()
        both = np.minimum(bayes.steps, lstm.steps) >= _FEWEST_IN_BIN
        pairs = ((bayes.state_change, lstm.state_change), (bayes.theta_change, lstm.theta_change))
        r = [np.corrcoef(one[both], other[both])[0, 1] for one, other in pairs]
        obtained = f"state {r[0]:.2f}, θ {r[1]:.2f}"
        claims.append(
            Claim(f"The LSTM's {word} field is like Bayes's", "r over bins above 0.5", obtained, min(r) > 0.5)
        )
    method = "Yoked; the mean move that one cue causes, before the lick. It is drawn ⅕ as wide and twice as tall."
    return Section("Vector fields", method, figure, claims)
