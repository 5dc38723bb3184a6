"""How waits develop under the paper's recipe, in LSTMs and vanilla RNNs (A.2.1)."""

import numpy as np
from numpy.typing import NDArray

from analysis.colours import player_colour
from analysis.measures import by_theta, reward_rate
from analysis.models.bayes import JointBayes
from analysis.models.play import FreePlayer
from analysis.models.training.curve import draw_rates, draw_waits, stack_curves
from analysis.models.training.recipes import PAPER
from analysis.models.training.train import NEEDS_TORCH, has_torch, make_job, train_all
from analysis.models.weights import GATES
from analysis.pages.figures import new_figure
from analysis.reproduce.findings import Claim, Section, Study, listed
from protocols.spec import load_protocol
from protocols.words import counted

_TITLE, _STAGES = "Training dynamics", "Waits rise for all θ, are then shorter at high θ, and at last longer"


def stage_updates(curve: NDArray[np.void]) -> list[int]:
    """The update at which each of the three stages first shows, in order, as far as they appear.

    A stage must show by more than a step at two points in a row, so that noise is not taken for one.
    """
    waits = curve["mean_wait_steps"]
    lead = waits[:, -1] - waits[:, 0]
    found, start = [], 0
    for shows in ((waits > waits[0] + 1).all(axis=1), lead < -1, lead > 1):
        later = np.flatnonzero((shows[:-1] & shows[1:])[start:])
        if not len(later):
            break
        start += later[0]
        found.append(int(curve["update"][start, 0]))
    return found


def dynamics(study: Study) -> Section:
    sizes = study.sizes
    folder = study.out / ("networks" if sizes.episodes == PAPER.updates else "short-networks")
    jobs = [
        make_job(folder / f"{cell}-seed{seed}.npz", None, "paper", cell, seed, sizes.episodes)
        for cell in GATES
        for seed in range(study.seed, study.seed + sizes.networks)
    ]
    if not has_torch() and not all(job.out.exists() for job in jobs):
        return Section(_TITLE, NEEDS_TORCH, None, [Claim(_STAGES, "3 stages", "needs PyTorch", None)])
    trained = train_all(jobs, study.progress)
    curves = {cell: stack_curves([each for each in trained if each.cell == cell]) for cell in GATES}
    figure, (*panels, rates) = new_figure(1, 3)
    panels[1].sharey(panels[0])
    for panel, (cell, curve) in zip(panels, curves.items(), strict=True):
        draw_waits(panel, curve)
        panel.set(title=cell.upper())
        draw_rates(rates, curve, cell)
    figure.legend(*panels[0].get_legend_handles_labels(), loc="outside upper left", ncols=5)
    bayes = reward_rate(by_theta(FreePlayer(JointBayes(load_protocol(PAPER.protocol)), study.seed).play(sizes.trials)))
    rates.axhline(bayes, color=player_colour("bayes"), label="Bayes")
    rates.set(title="Mean over θ", ylim=(0, None))
    rates.legend(loc="lower right")
    stages = [stage_updates(network) for network in curves["lstm"]]
    complete = [each for each in stages if len(each) == 3]
    obtained = f"all 3 in {len(complete)} of {counted(len(stages), 'LSTM')}"
    if complete:
        obtained += f", from updates {listed(np.median(complete, axis=0), '.0f')}"
    final = {cell: curve["reward_rate"][:, -1].mean() / bayes for cell, curve in curves.items()}
    claims = [
        Claim(_STAGES, "3 stages, in most LSTMs", obtained, 2 * len(complete) > len(stages)),
        Claim(
            "The vanilla RNN ends below the LSTM",
            "a lower share of the Bayesian rate",
            f"{final['rnn']:.0%} against {final['lstm']:.0%}",
            final["rnn"] < final["lstm"],
        ),
    ]
    method = (
        f"{counted(sizes.networks, 'network')} of each kind, trained here by the paper's recipe for "
        f"{sizes.episodes:,} of its {PAPER.updates:,} updates, one an episode. The RNN learns at a tenth of the "
        "LSTM's rate, so the gap is not due to the architecture alone."
    )
    if sizes.networks > 1:
        method += " Bands are standard deviations over networks."
    return Section(_TITLE, method, figure, claims)
