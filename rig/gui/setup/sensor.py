"""Proposes the lick threshold from the sensor's own signal."""

import numpy as np
import pyqtgraph as pg
from numpy.typing import NDArray
from PyQt6.QtCore import Qt
from PyQt6.QtWidgets import QApplication

from analysis.colours import PLAYERS
from rig.devices.config import Rig
from rig.gui import chart, theme
from rig.gui.session.panel import Panel, key
from rig.gui.setup.tool import Jobs, Tool
from rig.setup import threshold


class Sensor(Tool):
    def __init__(self, jobs: Jobs) -> None:
        super().__init__(jobs)
        self.begin = theme.button("Record 10 s", self._record, "primary")
        table = theme.button("From a table…", lambda: jobs.from_file(threshold.read_trace, self._propose))
        self._now, self._seen, self.settings = theme.label("", "muted"), theme.label(wrap=True), theme.label()
        self.settings.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        self.copy = theme.button("Copy", self._copy)
        self._panel = Panel(
            "Lick signal", "Time (s)", "V", "The recorded signal appears here.", key("╍ proposed threshold", theme.TEXT)
        )
        self._trace = self._panel.add(pg.PlotDataItem(pen=chart.pen(PLAYERS["mouse"], 1), autoDownsample=True))
        self._level = self._panel.add(pg.InfiniteLine(angle=0, pen=chart.pen(theme.TEXT, 1, dashed=True)))
        self.lay_out(
            "Lick threshold",
            "Tap the spout with a wet finger, about twice a second, while it records.",
            self._now,
            theme.row(self.begin, table, None),
            self._seen,
            self.settings,
            theme.row(self.copy, None),
            beside=self._panel,
        )
        self.forget()

    def show_stored(self, rig: Rig) -> None:
        self._now.setText(f"The rig file now says {rig.lick.threshold_v:g} V, {rig.lick.polarity}.")

    def forget(self) -> None:
        self._trace.clear()
        self._panel.waiting.show()
        for part in (self._seen, self.settings, self.copy, self._level):
            part.hide()

    def _record(self) -> None:
        self.jobs.run(
            "Recording: tap the spout now…",
            lambda rig, progress: threshold.record_signal(rig, self.jobs.data, on_progress=progress),
            self._propose,
        )

    def _propose(self, recorded: tuple[NDArray[np.float64], float]) -> None:
        volts, rate_hz = recorded
        self.forget()
        self._panel.waiting.hide()  # the signal is shown even if no touch stands out: it tells why
        self._panel.plot.setRange(xRange=(0, len(volts) / rate_hz), yRange=(volts.min(), volts.max()), padding=0.04)
        self._trace.setData(np.arange(len(volts)) / rate_hz, volts)
        found = threshold.propose(volts, rate_hz)
        self._level.setValue(found.threshold)
        self._seen.setText(
            f"The signal rests at {found.rest:.3g} and a touch reaches {found.touch:.3g}. "
            f"These settings find {found.licks} licks in it. Put them in the rig file:"
        )
        self.settings.setText(found.as_toml())
        for part in (self._seen, self.settings, self.copy, self._level):
            part.show()

    def _copy(self) -> None:
        if clipboard := QApplication.clipboard():
            clipboard.setText(self.settings.text())
            self.jobs.tell("Copied. Press Edit the file, and paste over these settings under [lick].", "good")
