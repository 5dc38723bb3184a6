"""A stored session, with a scrubber and speeds."""

import math
import time
from pathlib import Path

from PyQt6.QtCore import QSignalBlocker, Qt
from PyQt6.QtGui import QMouseEvent
from PyQt6.QtWidgets import QSlider, QStyle

from analysis.live.session import Frame, LiveSession
from rig.gui import theme
from rig.gui.session.headline import clock
from rig.gui.session.view import SessionView

SPEEDS = (0.25, 1, 4, 16, 64)
_TICKS_PER_S = 10
_HANDLE_PX = 16
_LONGEST_JUMP_S = 0.5  # of the wall clock; a tab that was hidden goes on where it was


class Scrubber(QSlider):
    """A click goes straight to that time."""

    def mousePressEvent(self, event: QMouseEvent | None) -> None:
        assert event
        self.setValue(
            QStyle.sliderValueFromPosition(
                0, self.maximum(), event.pos().x() - _HANDLE_PX // 2, self.width() - _HANDLE_PX
            )
        )
        super().mousePressEvent(event)


class Replay(SessionView):
    def __init__(self, live: LiveSession, data: Path) -> None:
        super().__init__(live, data)
        self.time_s: float = 0.0
        self.play = theme.button("Pause", self._toggle, "primary")
        self.play.setFixedWidth(90)
        self.speed = theme.Choice()
        for speed in SPEEDS:
            self.speed.addItem(f"{speed:g}× speed", speed)
        self.speed.setCurrentIndex(SPEEDS.index(1))
        self.scrubber = Scrubber(Qt.Orientation.Horizontal)
        self.scrubber.setAccessibleName("Time in the session")
        self.scrubber.setSingleStep(2)
        self.scrubber.setPageStep(30 * _TICKS_PER_S)
        self.scrubber.valueChanged.connect(self._scrub)
        self._length = theme.label("", "muted")
        self._playing, self._drawn_at_s = True, time.monotonic()
        self._measure()
        self.above_plots.addLayout(
            theme.row(self.play, self.speed, self.scrubber, self._length, self.report, self.close_button)
        )

    def draw(self, frame: Frame) -> None:
        super().draw(frame)
        moment, end_s = frame.moment, self.live.history.end_s
        self.headline.draw("replay", moment.time_s, moment.trial, moment.theta, moment.water_ul)
        before_s, self._drawn_at_s = self._drawn_at_s, time.monotonic()
        self._measure()
        if self._playing and not self.scrubber.isSliderDown():
            passed_s = min(self._drawn_at_s - before_s, _LONGEST_JUMP_S) * self.speed.currentData()
            self.time_s = min(self.time_s + passed_s, end_s)
            with QSignalBlocker(self.scrubber):
                self.scrubber.setValue(math.ceil(self.time_s * _TICKS_PER_S))
            if self.time_s == end_s:
                self._toggle()

    def _measure(self) -> None:
        history = self.live.history
        self.scrubber.setMaximum(math.ceil(history.end_s * _TICKS_PER_S))
        self._length.setText(f"Ends at {clock(history.end_s)} ({history.ended or 'cut short'})")

    def _scrub(self, ticks: int) -> None:
        self.time_s = min(ticks / _TICKS_PER_S, self.live.history.end_s)

    def _toggle(self) -> None:
        self._playing = not self._playing
        self.play.setText("Pause" if self._playing else "Play")
        if self._playing and self.time_s == self.live.history.end_s:
            self.time_s = 0.0
