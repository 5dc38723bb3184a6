"""The figures of many sessions, of one mouse or of several."""

import math
from collections.abc import Callable

import pandas as pd
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from analysis.behaviour import statistics
from analysis.behaviour.references import NULLS
from analysis.colours import player_colour
from analysis.pages.figures import new_figure
from analysis.report.panels import WAIT, legend_below, mean_line, say_if_empty, style
from analysis.report.summary import Results

_SLOPE = "Steps of wait per unit θ"
_TOO_FEW = "Too few switches, or two θ\nvalues that only alternate"


def learning(results: Results) -> Figure:
    sessions = pd.DataFrame(results.summary["sessions"])
    curves = {
        "share_of_optimum": ("Reward rate", "Share of the optimum"),
        "cue_use": ("Cue use", "0 is deaf, 1 is flawless"),
        "wait_slope": ("Wait's slope on θ", _SLOPE),
    }
    figure, panels = new_figure(1, len(curves), 2.8, sharex=True)
    for axes, (column, (title, label)) in zip(panels, curves.items(), strict=True):
        each_mouse = sessions.pivot_table(column, "session", "subject", dropna=False)
        axes.plot(each_mouse, ".-", color=player_colour("mouse"), alpha=0.35, linewidth=0.8, markersize=2)
        # The mean of the few mice that were run the longest would pass for the cohort's learning.
        enough = each_mouse.index[2 * each_mouse.count(axis=1) >= each_mouse.notna().any().sum()]
        mean_line(axes, "mouse", sessions[sessions["session"].isin(enough)], "session", column)
        axes.set(title=title, xlabel="Session", ylabel=label)
        axes.update_datalim([(1, 0)])
        axes.xaxis.set_major_locator(MaxNLocator(6, integer=True))
        say_if_empty(axes, "Needs θ blocks" if column == "wait_slope" else "Needs licks with their times")
    return figure


def switches(results: Results) -> Figure:
    figure, panels = new_figure(1, 2, 3.2, sharey=True)
    for player, trials in results.players.items():
        waits = _each_mouse(trials, statistics.around_switch)
        for axes, rises in zip(panels, (True, False), strict=True):
            mean_line(axes, player, waits[waits["rises"] == rises], "trial", "wait_steps")
    for axes, title in zip(panels, ("θ rises", "θ falls"), strict=True):
        axes.axvline(0, color="#D0D7DE", zorder=0)
        axes.set(title=title, xlabel="Trial from the switch (1 is the first at the new θ)", xticks=[-5, -1, 1, 5, 10])
    panels[0].set(ylabel=WAIT, ylim=0)
    legend_below(figure, panels[0])
    return figure


def blocks(results: Results) -> Figure:
    """The wait against the current and the previous block's θ: each alone, as in the paper, and both together."""
    figure, panels = new_figure(2, 2, 2.6, sharey="row", sharex=True)
    titles = {
        "r_current": "Correlation with the current θ",
        "r_previous": "Correlation with the previous θ",
        "slope_current": "Joint regression: the current θ",
        "slope_previous": "Joint regression: the previous θ",
    }
    for player, trials in results.players.items():
        found = _each_mouse(trials, statistics.after_switch)
        for axes, column in zip(panels, titles, strict=True):
            mean_line(axes, player, found, "trial", column)
    for axes, title in zip(panels, titles.values(), strict=True):
        say_if_empty(axes, _TOO_FEW)
        axes.axhline(0, color="#D0D7DE", zorder=0)
        axes.set(title=title, xticks=range(1, statistics.TRIALS_AFTER_SWITCH + 1))
    panels[0].set(ylabel="Pearson's r")
    panels[2].set(ylabel=_SLOPE, xlabel="Trial from the switch")
    panels[3].set(xlabel="Trial from the switch")
    legend_below(figure, panels[0])
    return figure


def against_nulls(results: Results) -> Figure:
    figure, (slope, adaptation, first) = new_figure(1, 3, 3.1)
    mice, players = results.summary["mice"], ("mouse", *NULLS)
    for axes, measure in ((slope, "wait_slope"), (adaptation, "adaptation")):
        values = [[mouse[player][measure] for mouse in mice] for player in players]
        axes.plot(values, "o-", color=player_colour("mouse"), alpha=0.6, linewidth=0.8)
        say_if_empty(axes, "Needs θ blocks")
        axes.set_xticks(range(3), ["Mouse", "Its noisy\ncounter", "Its cue-blind\ntimer"])
        axes.set_xlim(-0.4, 2.4)
    paired = [mouse for mouse in mice if not math.isnan(mouse["mouse"]["first_trial_gain"])]
    for player in players:
        values = [[mouse[player][f"first_trial_{half}"] for mouse in paired] for half in ("early", "late")]
        if player == "mouse":
            first.plot(values, color=player_colour("mouse"), alpha=0.35, linewidth=0.8)
        first.plot(pd.DataFrame(values).mean(axis=1).to_numpy(), **style(player))
    say_if_empty(first, _TOO_FEW)
    first.set_xticks([0, 1], ["Early sessions", "Late sessions"])
    first.set(title="First trial: slope on the current θ", ylabel=_SLOPE, xlim=(-0.4, 1.4))
    slope.set(title="Wait's slope on θ", ylabel=_SLOPE)
    adaptation.set(title="Adaptation after a switch", ylabel=_SLOPE)
    legend_below(figure, first)
    return figure


def _each_mouse(trials: pd.DataFrame, measure: Callable[[pd.DataFrame], pd.DataFrame]) -> pd.DataFrame:
    return pd.concat([measure(own) for _, own in trials.groupby("subject")], ignore_index=True)
