"""Panels that the session's and the cohort's figures share."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from analysis.colours import player_colour, player_title
from analysis.pages.figures import new_figure
from analysis.report.summary import Results

WAIT = "Wait (go cues in a row)"
_OWN = {
    "counter": ("Null: noisy counter", "#30363D", "--"),
    "timer": ("Null: cue-blind timer", "#30363D", ":"),
    "bayes": ("Bayes (free)", player_colour("bayes"), "-"),
    "lstm": ("LSTM (free)", player_colour("lstm"), "-"),
    "fixed": ("Best fixed wait", player_colour("fixed"), "-"),
}


def style(player: str) -> dict[str, Any]:
    label, colour, dashes = _OWN.get(player, (player_title(player), player_colour(player), "-"))
    emphasis = {"linewidth": 2.2, "marker": "o", "zorder": 5} if player == "mouse" else {"linewidth": 1.3}
    return {"label": label, "color": colour, "linestyle": dashes} | emphasis


def mean_line(axes: Axes, player: str, values: pd.DataFrame, x: str, y: str) -> None:
    """The mean of `values`, which has a row for each mouse at each x; for the mice, with its standard error."""
    found = values.groupby(x)[y].agg(["mean", "sem"])
    # As a line, a lone point would not show.
    lone: dict[str, Any] = {"marker": "x" if player == "timer" else "o"} if found["mean"].count() == 1 else {}
    axes.plot(found.index, found["mean"], **style(player) | lone)
    if player == "mouse" and found["sem"].notna().any():
        axes.errorbar(found.index, found["mean"], found["sem"], fmt="none", color=player_colour(player), zorder=5)


def say_if_empty(axes: Axes, why: str) -> None:
    if not any(np.isfinite(np.asarray(line.get_ydata(), float)).any() for line in axes.lines):
        axes.text(0.5, 0.5, why, transform=axes.transAxes, ha="center", va="center", color="#57606A")
        axes.tick_params(bottom=False, left=False, labelbottom=False, labelleft=False)  # its ticks may be shared


def legend_below(figure: Figure, axes: Axes) -> None:
    handles, labels = axes.get_legend_handles_labels()
    figure.legend(handles, labels, loc="outside lower center", ncols=max(len(labels), 1))


def waits_and_rates(results: Results) -> Figure:
    figure, (waits, rates) = new_figure(1, 2, 3.4)
    for player, trials in results.players.items():
        each_mouse = trials.groupby(["subject", "theta"])["wait_steps"].mean()
        mean_line(waits, player, each_mouse.reset_index(), "theta", "wait_steps")
    by_theta = pd.DataFrame(results.summary["by_theta"])
    best = {"marker": "_", "markersize": 16, "markeredgewidth": 2, "linestyle": "", "color": player_colour("oracle")}
    waits.plot(by_theta["theta"], by_theta["best_wait_steps"], label="Optimal wait τ*", **best)  # type: ignore[arg-type]
    waits.set(title="Wait by θ", xlabel="θ", ylabel=WAIT, ylim=0)
    if len(by_theta) <= 10:
        waits.set_xticks(by_theta["theta"])
    shares = pd.Series(results.summary["share_of_optimum"])[::-1] * 100
    styles = [style(str(name)) for name in shares.index]
    bars = rates.barh([each["label"] for each in styles], shares.fillna(0), color=[each["color"] for each in styles])
    rates.bar_label(bars, ["no times" if np.isnan(share) else f"{share:.0f}%" for share in shares], padding=3)
    rates.set(title="Reward rate", xlabel="Share of the optimum (%)", xlim=(0, max(shares.max(), 100) + 12))
    legend_below(figure, waits)
    return figure
