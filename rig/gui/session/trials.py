"""The plots that change once a trial: against trial number, and against θ."""

import math
from collections.abc import Iterable
from typing import Any

import numpy as np
import pyqtgraph as pg
from numpy.typing import NDArray
from PyQt6.QtWidgets import QLabel

from analysis.colours import OUTCOMES
from analysis.live.progress import RECENT_TRIALS, Progress
from protocols.events import Outcome
from rig.gui import theme
from rig.gui.session.panel import ByPlayer, Panel, key

_AFTER_A_TRIAL = "Appears after the first trial."
_AFTER_AN_UNAIDED_TRIAL = "Appears after the first unaided trial."
_MOST_THETA_TICKS = 5
_SHIFT = 0.025
_UNSEEN_SHARE = 1 / 300  # of a plot's height


class ByTrial(Panel):
    """Dots for the players, against a line for the truth."""

    def __init__(self, heading: str, y_label: str, truth: str) -> None:
        super().__init__(heading, "Trial", y_label, _AFTER_A_TRIAL, key(f"━ {truth}", theme.TEXT))
        self.truth = self.curve(theme.TEXT, 1)
        self.truth.setZValue(3)

    def draw_truth(self, progress: Progress, values: NDArray[np.generic]) -> None:
        trials = progress.recent["trial"]
        self.waiting.setVisible(not len(trials))
        self.truth.setData(np.column_stack([trials - 0.5, trials + 0.5]).ravel(), np.repeat(values, 2))
        last = max(20, 10 * math.ceil(trials.max(initial=0) / 10))
        first, gap = max(0, last - RECENT_TRIALS), 20 if last > 60 else 10
        self.plot.setXRange(first, last, padding=0.05)
        self.ticks("bottom", [(trial, str(trial)) for trial in range(first + -first % gap, last + 1, gap)])


class Thetas(ByTrial):
    def __init__(self) -> None:
        super().__init__("Inferred θ", "θ", "true θ")
        self.how.setText("yoked models")
        self.rises_to(1)
        self.estimates = ByPlayer(lambda colour: self.curve(colour, 1), on_top="bayes")  # wider is slow

    def draw(self, progress: Progress) -> None:
        self.draw_truth(progress, progress.recent["theta"])
        filled = (name for name, thetas in progress.recent_thetas.items() if np.isfinite(thetas).any())
        for name, curve in self.estimates.only(filled):
            curve.setData(progress.recent["trial"], progress.recent_thetas[name])


class Waits(ByTrial):
    def __init__(self) -> None:
        super().__init__("Wait", "Go cues", "τ*")
        self.mouse = ByPlayer(lambda colour: self.dots(colour, 6))
        self.models = ByPlayer(lambda colour: self.dots(colour, 4))

    def draw(self, progress: Progress) -> None:
        self.draw_truth(progress, progress.recent_best_waits)
        waits = progress.recent_waits
        # One lapse must not flatten all the other trials, so the longest waits are drawn at the top.
        top = max(12, _round_up([1.5 * progress.best_waits], 4))
        self.rises_to(top, "+")
        for name, dots in (*self.mouse.only(["mouse"]), *self.models.only(list(waits)[1:])):
            licked = np.isfinite(waits[name])
            dots.setData(progress.recent["trial"][licked], np.minimum(waits[name][licked], top))


class ByTheta(Panel):
    """One measure of each player against the best that can be done at each θ."""

    def __init__(self, heading: str, y_label: str, best: QLabel) -> None:
        super().__init__(heading, "θ", y_label, _AFTER_AN_UNAIDED_TRIAL, best)
        self.best = self._line(theme.TEXT, dashed=True)
        self.best.setZValue(3)
        self.players = ByPlayer(self._line)
        self._layout: object = None
        self._heights = np.empty(0)

    def _line(self, colour: str, dashed: bool = False) -> Any:
        pen = pg.mkPen(colour, width=1 if dashed else 2, dash=[4, 4] if dashed else None)
        marks = {"symbol": "+" if dashed else "o", "symbolSize": 8, "symbolPen": None, "symbolBrush": colour}
        return self.add(pg.PlotDataItem(pen=pen, antialias=True, **marks))

    def draw_measure(self, progress: Progress, measure: str, best: NDArray[np.float64], scale: int, unit: int) -> None:
        thetas, best = progress.thetas, best * scale
        rows = {
            name: [row for row in summaries if math.isfinite(getattr(row, measure))]
            for name, summaries in progress.by_theta.items()
        }
        values = {name: np.array([getattr(row, measure) * scale for row in each]) for name, each in rows.items()}
        places = {name: [row.theta for row in each] for name, each in rows.items()}
        started, top = bool(progress.by_theta["mouse"]), _round_up([best, *values.values()], unit)
        layout, heights = (started, top, list(thetas), places), np.concatenate([best, *values.values()]) / top
        # Late in a session most trials move no mean by as much as a pixel.
        if layout == self._layout and np.abs(heights - self._heights).max() < _UNSEEN_SHARE:
            return
        self._layout, self._heights = layout, heights
        self.waiting.setVisible(not started)
        self.best.setVisible(started)
        self.best.setData(thetas, best)
        # Players that do alike would hide each other, so each is set a little to one side.
        shifts = (np.arange(len(rows)) - (len(rows) - 1) / 2) * _SHIFT * (np.ptp(thetas) + 0.16)
        for (name, line), shift in zip(self.players.only(rows), shifts, strict=True):
            line.setData(np.add(places[name], shift), values[name])
        self.rises_to(top)
        self.plot.setXRange(thetas[0] - 0.08, thetas[-1] + 0.08, padding=0)
        self.ticks("bottom", [(theta, f"{theta:.2g}") for theta in thetas[:: _tick_gap(thetas)]])


class WaitByTheta(ByTheta):
    def __init__(self) -> None:
        super().__init__("Mean wait", "Go cues", key("╍ τ*", theme.TEXT))

    def draw(self, progress: Progress) -> None:
        self.draw_measure(progress, "mean_wait_steps", progress.best_waits.astype(float), scale=1, unit=4)


class RewardRate(ByTheta):
    def __init__(self) -> None:
        super().__init__("Reward rate", "/100 steps", key("╍ at τ*", theme.TEXT))

    def draw(self, progress: Progress) -> None:
        self.draw_measure(progress, "reward_rate", progress.best_rates, scale=100, unit=2)


class Outcomes(Panel):
    def __init__(self) -> None:
        super().__init__("Outcomes", "θ", "Trials", _AFTER_A_TRIAL)
        self.how.setText("mouse")
        self._bars = {Outcome[name.upper()]: self.boxes(colour) for name, colour in OUTCOMES.items()}
        self.totals = {outcome: key("", OUTCOMES[outcome.name.lower()]) for outcome in self._bars}
        self.body.addLayout(theme.column(*self.totals.values(), None, spacing=2))

    def draw(self, progress: Progress) -> None:
        self.waiting.setVisible(not len(progress.outcomes))
        places, below = np.arange(len(progress.thetas)), np.zeros(len(progress.thetas))
        for outcome, bars in self._bars.items():
            counts = progress.counts[:, outcome]
            bars.draw(places - 0.35, places + 0.35, below, below + counts)
            below = below + counts
            self.totals[outcome].setText(f"■ {counts.sum()} {outcome.name.lower()}")
        self.rises_to(_round_up([below], 10))
        self.plot.setXRange(-0.6, places[-1] + 0.6, padding=0)
        self.ticks("bottom", [(at, f"{progress.thetas[at]:.2g}") for at in places[:: _tick_gap(progress.thetas)]])


def _round_up(arrays: Iterable[NDArray[np.generic]], unit: int) -> int:
    """A top for an axis that moves only now and then."""
    return unit * math.ceil(float(np.nanmax(np.concatenate([[1], *arrays]))) / unit)


def _tick_gap(thetas: NDArray[np.float64]) -> int:
    return math.ceil(len(thetas) / _MOST_THETA_TICKS)
