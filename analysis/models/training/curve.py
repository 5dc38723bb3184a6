"""Draws learning curves."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from numpy.typing import NDArray

from analysis.colours import player_colour, player_title
from analysis.measures import by_theta, reward_rate
from analysis.models import theory
from analysis.models.play import FreePlayer
from analysis.models.waiting import Oracle
from analysis.models.weights import Weights
from analysis.output import writing
from analysis.pages.figures import new_figure
from protocols.words import counted

_ORACLE_TRIALS = 10_000


def theta_colour(theta: float) -> tuple[float, float, float, float]:
    return matplotlib.colormaps["viridis"](0.9 * theta)


def stack_curves(networks: Sequence[Weights]) -> NDArray[np.void]:
    """The curves of networks that were trained alike, as (network, point, θ)."""
    return np.stack([each.curve.reshape(-1, len(np.unique(each.curve["theta"]))) for each in networks])


def draw_waits(panel: Axes, curves: NDArray[np.void]) -> None:
    waits = np.ma.masked_invalid(curves["mean_wait_steps"])
    updates = curves["update"][0, :, 0]
    for theta, mean, spread in zip(curves["theta"][0, 0], waits.mean(axis=0).T, waits.std(axis=0).T, strict=True):
        panel.plot(updates, mean, color=theta_colour(theta), label=f"θ = {theta:g}")
        panel.fill_between(updates, mean - spread, mean + spread, color=theta_colour(theta), alpha=0.15, linewidth=0)
    panel.set(xlabel="Update", ylabel="Mean wait (steps)")


def draw_rates(panel: Axes, curves: NDArray[np.void], cell: str) -> None:
    """A line for each network. The two kinds have close colours, so an RNN's is dashed."""
    style: dict[str, Any] = {"color": player_colour(cell), "linewidth": 1, "linestyle": "--" if cell == "rnn" else "-"}
    lines = panel.plot(curves["update"][0, :, 0], curves["reward_rate"].mean(axis=2).T, **style)
    lines[0].set_label(player_title(cell))
    panel.set(xlabel="Update", ylabel="Rewards per step")


def save_curves(networks: Sequence[Weights], path: Path) -> None:
    curves = stack_curves(networks)
    first, thetas = networks[0], curves["theta"][0, 0]
    oracle = by_theta(FreePlayer(Oracle(first.protocol), 0).play_thetas(np.repeat(thetas, _ORACLE_TRIALS)))
    figure, (rates, waits) = new_figure(1, 2)
    title = f"{first.cell.upper()} on {first.protocol.name}, {first.recipe} recipe, {counted(len(networks), 'seed')}"
    figure.suptitle(title, parse_math=False)
    draw_rates(rates, curves, first.cell)
    rates.axhline(reward_rate(oracle), color=player_colour("oracle"), linestyle=":", label="Oracle, which is told θ")
    rates.set_ylim(bottom=0)
    rates.legend(loc="lower right")
    draw_waits(waits, curves)
    for theta, wait_steps in zip(thetas, theory.best_wait_steps(first.protocol, thetas), strict=True):
        waits.axhline(wait_steps, color=theta_colour(theta), linestyle=":")
    waits.legend(title="Dotted: τ*" + "\nBands: SD" * (len(networks) > 1), loc="center left", bbox_to_anchor=(1, 0.5))
    with writing(path):
        figure.savefig(path)
