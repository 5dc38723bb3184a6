"""The figures of one session."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from analysis.behaviour.quality import CHATTER_S, onset_errors_ms
from analysis.colours import OUTCOMES, player_colour
from analysis.pages.figures import new_figure
from analysis.report.panels import WAIT, legend_below, say_if_empty, style
from analysis.report.summary import Results
from analysis.session import Session

_SMOOTHING_TRIALS = 20
_RASTER_S = (-4, 5)
_MOST_PANELS = 5


def course(trials: pd.DataFrame, session: Session | None) -> Figure:
    """Outcomes and engagement through all of the session's trials, and the lick raster."""
    figure, axes = new_figure(1, 3 if session else 2, 3.4)
    waits, shares = axes[:2]
    scored = trials[trials["outcome"] != "aborted"]
    for outcome in ("rewarded", "premature", "miss"):
        chosen = scored["outcome"] == outcome
        share = chosen.rolling(_SMOOTHING_TRIALS, min_periods=1, center=True).mean()
        shares.plot(scored["trial"], 100 * share, color=OUTCOMES[outcome], label=outcome.title())
        waits.plot(scored["trial"][chosen], scored["wait_steps"][chosen], ".", color=OUTCOMES[outcome])
    shares.plot([], [], color=player_colour("oracle"), linewidth=3, label="Optimal wait τ* of the block's θ")
    waits.plot(
        scored["trial"],
        scored["best_wait_steps"],
        drawstyle="steps-mid",
        color=player_colour("oracle"),
        linewidth=3,
        zorder=1,
    )
    waits.set(title="Each trial's wait", xlabel="Trial", ylabel=WAIT)
    waits.update_datalim([(1, 0)])
    shares.set(title="Engagement", xlabel="Trial", ylabel=f"Share of {_SMOOTHING_TRIALS} trials (%)", ylim=(-2, 102))
    for each in (waits, shares):
        each.locator_params(integer=True, nbins=5)
    late = scored["trial"][scored["excluded"] == "late"]
    for each in (waits, shares) if len(late) else ():
        each.axvspan(late.min(), late.max(), color="#EEF0F2", zorder=0, label="Not analysed")
    if session:
        _raster(axes[2], scored, np.array(session.rows.licks))
    legend_below(figure, shares)
    return figure


def _raster(axes: Axes, trials: pd.DataFrame, licks_s: np.ndarray) -> None:
    for outcome, own in trials.groupby("outcome"):
        zero_s = own["safe_onset_s"].fillna(own["lick_s"]).to_numpy()
        first, last = (np.searchsorted(licks_s, zero_s + edge_s) for edge_s in _RASTER_S)
        times_s = [licks_s[a:b] - each_s for a, b, each_s in zip(first, last, zero_s, strict=True)]
        rows = own["trial"].to_numpy().repeat(last - first)
        # One broken line saves many times faster than a marker for each lick.
        ticks = np.concatenate(times_s).repeat(3), (rows[:, None] + [-0.5, 0.5, np.nan]).ravel()
        axes.plot(*ticks, color=OUTCOMES[str(outcome)], linewidth=0.8 if outcome == "rewarded" else 1.6)
    axes.locator_params(integer=True, nbins=5)
    say_if_empty(axes, "No licks")
    axes.set(title="Licks", xlabel="From safe onset or premature lick (s)", ylabel="Trial", xlim=_RASTER_S)


def wait_distributions(results: Results) -> Figure:
    kept = results.players["mouse"]
    thetas = np.sort(kept["theta"].value_counts().index[:_MOST_PANELS])
    figure, panels = new_figure(1, len(thetas), 2.8, sharey=True)
    longest = int(max(np.nan_to_num(kept["wait_steps"].quantile(0.99)), kept["best_wait_steps"].max()) + 4)
    edges = np.arange(longest + 2) - 0.5
    for theta, axes in zip(thetas, panels, strict=True):
        for player, trials in results.players.items():
            waits = trials["wait_steps"][trials["theta"] == theta].dropna().clip(upper=longest)
            shares, own = 100 * np.histogram(waits, edges)[0] / max(len(waits), 1), style(player)
            if player == "mouse":
                axes.stairs(shares, edges, fill=True, color=own["color"], label=own["label"])
            elif player != "counter":
                axes.plot(edges[:-1] + 0.5, shares, **own)
        best = kept["best_wait_steps"][kept["theta"] == theta].mean()
        axes.axvline(best, color=player_colour("oracle"), linewidth=2, label="Optimal wait τ*")
        axes.set(title=f"θ = {theta:g}", xlabel=WAIT)
        axes.xaxis.set_major_locator(MaxNLocator(6, integer=True))
    panels[0].set_ylabel("Share of licks (%)")
    legend_below(figure, panels[0])
    return figure


def quality(session: Session) -> Figure:
    figure, (timing, chatter, water) = new_figure(1, 3, 2.4)
    ink = "#30363D"
    for each in (timing, chatter, water):
        each.locator_params(nbins=4)
    onsets_s, errors_ms = onset_errors_ms(session)
    if len(errors_ms):
        starts = np.unique(np.linspace(0, len(errors_ms) - 1, 200).astype(int))
        for extreme in (np.minimum, np.maximum):
            timing.plot(onsets_s[starts] / 60, extreme.reduceat(errors_ms, starts), color=ink, linewidth=0.8)
    timing.set(title="Cue onsets: earliest and latest", xlabel="Time (min)", ylabel="Measured − predicted (ms)")
    say_if_empty(timing, "Not measured:\nno audio loopback")
    edges_ms = np.arange(0, 501, 10)
    counts = np.histogram(np.diff(session.rows.licks) * 1000, edges_ms)[0]
    if counts.any():
        chatter.plot(edges_ms[:-1], counts, drawstyle="steps-post", color=ink)
        chatter.axvspan(0, CHATTER_S * 1000, color=OUTCOMES["premature"], alpha=0.15, linewidth=0)
    chatter.set(title="Lick intervals (shaded: chatter)", xlabel="Interval (ms)", ylabel="Licks")
    say_if_empty(chatter, "No licks within\n0.5 s of another")
    valve = session.events[session.events["kind"] == "valve"]
    water.plot(valve["time_s"] / 60, valve["value"].cumsum(), drawstyle="steps-post", color=ink)
    water.set(title="Water given", xlabel="Time (min)", ylabel="Total (µl)")
    say_if_empty(water, "No water")
    return figure
