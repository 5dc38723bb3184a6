"""One mouse's model comparison, and each model's predictions against what it did."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib import colormaps
from matplotlib.figure import Figure

from analysis.colours import player_colour, player_title
from analysis.pages.figures import new_figure
from analysis.report.panels import legend_below

_MOST_THETAS = 5


def fitted_against_observed(mouse: dict[str, Any], hazards: pd.DataFrame) -> Figure:
    models = pd.DataFrame(mouse["models"])
    figure, (scores, *panels) = new_figure(len(models) // 4 + 1, min(len(models) + 1, 4), 2.5)
    titles, colours = models["name"].map(player_title), models["name"].map(player_colour)
    scores.barh(titles, models["behind_per_trial"], xerr=2 * models["standard_error"], color=colours)
    scores.set(title="Behind the top score", xlabel="Log likelihood a trial", xlim=0)
    scores.invert_yaxis()
    thetas = np.sort(hazards["theta"].value_counts().index[:_MOST_THETAS])
    top = max(0.05, 1.05 * hazards[["mouse", *models["name"]]].max().max())
    for axes, name in zip(panels, models["name"], strict=False):
        for theta, colour in zip(thetas, colormaps["viridis"](thetas), strict=True):
            at = hazards[hazards["theta"] == theta]
            axes.plot(at["run"], at["mouse"], "o", markersize=3, color=colour, label=f"Mouse at θ = {theta:g}")
            axes.plot(at["run"], at[name], color=colour, linewidth=1.2)
        axes.set(
            title=player_title(name), xlabel="Go cues in a row", ylabel="P(lick in the step)", ylim=(-0.04 * top, top)
        )
        axes.locator_params("y", nbins=4)
        axes.locator_params("x", nbins=4, integer=True)
    panels[0].plot([], [], color="#30363D", label="Fitted model (yoked)")
    for unused in panels[len(models) :]:
        unused.remove()
    legend_below(figure, panels[0])
    return figure
