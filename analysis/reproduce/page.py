"""Runs every section and writes the page."""

import re
from pathlib import Path

from analysis.models.training.train import Progress
from analysis.models.weights import load_weights, shipped_weights, training_note
from analysis.output import writing
from analysis.pages import write_page
from analysis.pages.figures import embed
from analysis.reproduce import behaviour
from analysis.reproduce.activity import representations
from analysis.reproduce.blocking import blocking
from analysis.reproduce.dynamics import dynamics
from analysis.reproduce.findings import FULL, QUICK, Claim, Sizes, Study
from protocols.errors import UserError
from protocols.spec import load_protocol

PAGE = "index.html"


def reproduce(
    out: Path, sizes: Sizes = QUICK, seed: int = 1, weights: Path | None = None, progress: Progress = lambda _: None
) -> list[Claim]:
    """Writes the page and its figures into the folder `out`. `weights` replaces the shipped paper-test LSTM."""
    protocol = load_protocol("paper-test")
    path = weights or shipped_weights(protocol)
    network = load_weights(path)
    if network.cell != "lstm":
        raise UserError(f"{path} holds an {network.cell.upper()}. Give the weights of an LSTM.")
    with writing(out / PAGE):  # so that a bad folder fails now, not after the work
        study = Study(sizes, seed, network.arrays, out, progress)
    sections = []
    for make in (behaviour.closed_form, behaviour.waits_by_theta, behaviour.adaptation, behaviour.trajectory, dynamics):
        sections.append(make(study))
        progress(f"Done: {sections[-1].title}")
    sections += representations(study)
    progress("Done: Decoding, probes and vector fields")
    sections.append(blocking(study))
    images = [
        each.figure
        and embed(
            each.figure, each.title, out / "figures" / re.sub(r"\W+", "-", each.title.lower().replace("θ", "theta"))
        )
        for each in sections
    ]
    claims = [claim for each in sections for claim in each.claims]
    write_page(
        Path(__file__).with_name("page.html"),
        out / PAGE,
        title="The papers' results, reproduced",
        sections=list(zip(sections, images, strict=True)),
        claims=claims,
        full=sizes == FULL,
        seed=seed,
        network=network,
        note=training_note(path, protocol),
    )
    return claims
