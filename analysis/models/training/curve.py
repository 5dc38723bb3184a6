"""Draws learning curves."""

from collections.abc import Sequence
from pathlib import Path

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from numpy.typing import NDArray

from analysis.models.weights import Weights
from analysis.output import writing
from analysis.pages.figures import new_figure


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


def save_curves(networks: Sequence[Weights], path: Path) -> None:
    curves = stack_curves(networks)
    figure, (rates, waits) = new_figure(1, 2)
    rates.plot(curves["update"][0, :, 0], curves["reward_rate"].mean(axis=2).T)
    rates.legend([f"Seed {each.seed}" for each in networks])
    rates.set(xlabel="Update", ylabel="Rewards per step", ylim=(0, None))
    draw_waits(waits, curves)
    waits.legend()
    with writing(path):
        figure.savefig(path)
