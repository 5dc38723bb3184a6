"""The scrolling plots: cues and licks, the raw signal, and what the yoked models make of them."""

import math

import numpy as np
import pyqtgraph as pg
from numpy.typing import NDArray
from PyQt6.QtGui import QResizeEvent
from PyQt6.QtWidgets import QLabel, QWidget

from analysis.colours import OUTCOMES, PLAYERS
from analysis.live.moment import SPAN_S, Moment
from analysis.record import Header
from protocols.events import GO, Phase
from rig.gui import chart, theme
from rig.gui.session.panel import ByPlayer, Panel, key

_PHASES = {
    Phase.UNSAFE: ("unsafe", "#CBD2DC"),
    Phase.SAFE: ("safe", OUTCOMES["rewarded"]),
    Phase.TIMEOUT: ("time-out", OUTCOMES["premature"]),
    Phase.ITI: ("ITI", "#6B778C"),
}
_FIVE_LANES_PX = 470
_SAFE_SHADE = "#17362F"
_WATER, _LICK, _PHASE, _CUE = range(4)


class Lane(Panel):
    def __init__(self, heading: str, y_label: str, waiting: str, *keys: QLabel, bottom: bool = False) -> None:
        super().__init__(heading, "Time before now (s)" * bottom, y_label, waiting, *keys)
        self.plot.setXRange(-SPAN_S, 0.5, padding=0)
        self.plot.showAxis("bottom", bottom)
        self.ticks("bottom", [(-ago_s, str(ago_s)) for ago_s in range(0, int(SPAN_S), 5)])

    def draw(self, moment: Moment) -> None:
        raise NotImplementedError


class Strip(Lane):
    def __init__(self) -> None:
        keys = (key(f"■ {name}", colour) for name, colour in _PHASES.values())
        super().__init__("Task", "", "Cues appear while the task runs.", *keys)
        self.how.setText("tall cues are go")
        self.plot.setYRange(-0.6, 3.6, padding=0)
        self.ticks("left", enumerate(("Water", "Lick", "Phase", "Cue")))
        self.go, self._nogo = self.boxes(theme.TEXT), self.boxes(theme.MUTED)
        self._phases = {phase: self.boxes(colour) for phase, (_, colour) in _PHASES.items()}
        self.licks = self.add(pg.PlotCurveItem(pen=chart.pen(PLAYERS["mouse"]), connect="pairs"))
        self._marks = [self.dots(OUTCOMES["rewarded"], 13), self.dots(theme.TEXT, 13, "d")]
        self._marks.append(self.dots(theme.WARNING, 16, "star"))

    def draw(self, moment: Moment) -> None:
        self.waiting.setVisible(not _has_cues(moment))
        onsets_s, go = moment.onsets_s, moment.steps["cue"] == GO
        cue_ends_s = onsets_s + 0.7 * (moment.ends_s - onsets_s)
        self.go.draw(onsets_s[go], cue_ends_s[go], _CUE - 0.45, _CUE + 0.5)
        self._nogo.draw(onsets_s[~go], cue_ends_s[~go], _CUE - 0.45, _CUE - 0.25)
        for phase, boxes in self._phases.items():
            boxes.draw(*_spans_s(moment, phase), _PHASE - 0.3, _PHASE + 0.3)
        self.licks.setData(np.repeat(moment.licks_s, 2), np.tile([_LICK - 0.38, _LICK + 0.38], len(moment.licks_s)))
        marked = (moment.rewards_s, moment.free_water_s, moment.stimulations_s)
        for dots, times_s in zip(self._marks, marked, strict=True):
            if len(times_s) or len(dots.data):
                dots.setData(times_s, np.full(len(times_s), _WATER))
        unusual = "◆ free water " * bool(len(moment.free_water_s)) + "★ light" * bool(len(moment.stimulations_s))
        self.how.setText(unusual or "tall cues are go")


class Signal(Lane):
    def __init__(self, header: Header) -> None:
        waiting = "The lick sensor's voltage appears here." if header.sample_rate_hz else "No raw signal is recorded."
        self._threshold_v = header.lick_threshold_v
        keys = [] if self._threshold_v is None else [key(f"╍ threshold, {self._threshold_v:g} V", theme.TEXT)]
        super().__init__("Lick signal", "Volts", waiting, *keys)
        self.trace = self.curve(PLAYERS["mouse"], 1)
        self._low_v = self._high_v = self._threshold_v or 0.0
        if self._threshold_v is not None:
            self.add(pg.InfiniteLine(self._threshold_v, angle=0, pen=chart.pen(theme.TEXT, 1, dashed=True)))
        self.rises_to(1)

    def draw(self, moment: Moment) -> None:
        times_s, volts = moment.signal
        self.trace.setData(times_s, volts)
        self.waiting.setVisible(not len(volts))
        # The scale only widens, so that noise never looks like licking.
        self._low_v = np.fmin.reduce(volts, initial=self._low_v)
        self._high_v = np.fmax.reduce(volts, initial=self._high_v)
        low, high = math.floor(self._low_v + 0.2), math.ceil(self._high_v - 0.2)
        high = max(high, low + 1)
        self.plot.setYRange(low - 0.2 - (high - low) / 12, high + 0.2 + (high - low) / 12, padding=0)
        self.ticks("left", [(value, str(value)) for value in (low, high)])


class Readout(Lane):
    """One read-out of every yoked model that has it."""

    def __init__(self, readout: str, heading: str, y_label: str, *keys: QLabel, bottom: bool = False) -> None:
        super().__init__(heading, y_label, "Appears once the models are loaded and cues play.", *keys, bottom=bottom)
        self.how.setText("yoked models")
        self.rises_to(1)
        self._readout = readout
        self._safe = self.boxes(_SAFE_SHADE)
        self.curves = ByPlayer(self.curve, on_top="lstm" if readout == "p_lick" else "bayes")

    def draw(self, moment: Moment) -> None:
        self._safe.draw(*_spans_s(moment, Phase.SAFE), -1e3, 1e3)
        self.waiting.setVisible(not (_draw_steps(self.curves, moment, self._readout) and _has_cues(moment)))


class Belief(Readout):
    def __init__(self) -> None:
        keys = key("╍ threshold", theme.MUTED), key("■ truly safe", OUTCOMES["rewarded"])
        super().__init__("p_safe", "Belief that it is safe", "P(safe)", *keys)
        self.thresholds = ByPlayer(lambda colour: self.curve(colour, 1, dashed=True))

    def draw(self, moment: Moment) -> None:
        super().draw(moment)
        _draw_steps(self.thresholds, moment, "threshold")


class Value(Readout):
    """It has no natural scale, and is shown only for a model that has a critic."""

    def __init__(self) -> None:
        super().__init__("value", "Critic's value", "Value")
        self.has_room = True
        self.hide()

    def draw(self, moment: Moment) -> None:
        values = np.concatenate([[], *(trace["value"] for trace in moment.traces.values())])
        values = values[np.isfinite(values)]
        self.setVisible(shown := self.has_room and bool(len(values)))
        if shown:
            super().draw(moment)
            low, high = math.floor(2 * values.min()) / 2, math.floor(2 * values.max() + 1) / 2
            self.plot.setYRange(low, high, padding=0.15)
            self.ticks("left", [(value, f"{value:g}") for value in (low, high)])


class Timeline(QWidget):
    def __init__(self, header: Header) -> None:
        super().__init__()
        self.strip, self.signal, self.belief, self.value = Strip(), Signal(header), Belief(), Value()
        self.p_lick = Readout("p_lick", "Chance of licking", "P(lick)", bottom=True)
        self._moment: Moment | None = None
        self._lanes = {self.strip: 12, self.signal: 8, self.belief: 11, self.value: 7, self.p_lick: 14}
        layout = theme.column(spacing=4)
        for lane, share in self._lanes.items():
            layout.addWidget(lane, share)
        self.setLayout(theme.column(theme.card(layout, 10)))

    def resizeEvent(self, event: QResizeEvent | None) -> None:
        self.value.has_room = self.height() >= _FIVE_LANES_PX
        if self._moment:
            self.value.draw(self._moment)

    def draw(self, moment: Moment) -> None:
        self._moment = moment
        for lane in self._lanes:
            lane.draw(moment)


def _has_cues(moment: Moment) -> bool:
    """In a long pause, the last step is out of sight."""
    return bool(len(moment.steps) and moment.ends_s[-1] > -SPAN_S)


def _spans_s(moment: Moment, phase: Phase) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """The starts and ends of the unbroken stretches of a phase."""
    inside = moment.steps["phase"] == phase
    starts_s, ends_s = moment.onsets_s[inside], moment.ends_s[inside]
    breaks = np.flatnonzero(starts_s[1:] != ends_s[:-1])
    return np.append(starts_s[:1], starts_s[breaks + 1]), np.append(ends_s[breaks], ends_s[-1:])


def _draw_steps(curves: ByPlayer, moment: Moment, readout: str) -> bool:
    """Returns whether any model has this read-out."""
    filled = {name: trace[readout] for name, trace in moment.traces.items() if np.isfinite(trace[readout]).any()}
    edges_s = np.column_stack([moment.onsets_s, moment.ends_s]).ravel()
    joined = np.ones(len(edges_s), bool)
    joined[1:-1:2] = moment.ends_s[:-1] == moment.onsets_s[1:]
    for name, curve in curves.only(filled):
        points = np.repeat(filled[name], 2)
        curve.setData(edges_s[: len(points)], points, connect=joined[: len(points)])
    return bool(filled)
