"""Sets the lick threshold from the sensor's own signal."""

import numpy as np
import pyqtgraph as pg
from numpy.typing import NDArray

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
        self.table = theme.button("From a table…", lambda: jobs.from_file(threshold.read_trace, self._propose))
        self._now, self.seen = theme.label("", "muted", wrap=True), theme.label(wrap=True)
        self.save = theme.button("Save this threshold", lambda: jobs.attempt(self._save), "primary")
        self._found: threshold.Proposal | None = None
        self._panel = Panel(
            "Lick signal",
            "Time (s)",
            "Volts",
            "The recorded signal appears here.",
            key("╍ proposed threshold", theme.TEXT),
        )
        self._trace = self._panel.add(pg.PlotDataItem(pen=chart.pen(PLAYERS["mouse"], 1), autoDownsample=True))
        self._level = self._panel.add(pg.InfiniteLine(angle=0, pen=chart.pen(theme.TEXT, 1, dashed=True)))
        self.lay_out(
            "Lick threshold",
            "Tap the spout with a wet finger, about twice a second, while it records.",
            self._now,
            theme.row(self.begin, self.table, None),
            self.seen,
            theme.row(self.save, None),
            beside=self._panel,
        )
        self.forget()

    def show_stored(self, rig: Rig) -> None:
        lick, needed = rig.lick, threshold.has_threshold(rig)
        now = f"The threshold in use is {lick.threshold_v:g} V, {lick.polarity}."
        self._now.setText(now if needed else f"This rig's {lick.source} input needs no threshold.")
        for button in (self.begin, self.table):
            button.setEnabled(needed)

    def forget(self) -> None:
        self._trace.clear()
        self._panel.waiting.show()
        for part in (self.seen, self.save, self._level):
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
        self._found = found
        self.seen.setText(str(found))
        for part in (self.seen, self.save, self._level):
            part.show()

    def _save(self) -> None:
        assert self._found
        file = self.jobs.rigs.file
        if threshold.accept(self._found, self.jobs.rigs.rig(), file) and file:
            self.jobs.saved(file)
        else:
            self.jobs.tell(threshold.NOT_SAVED, "warning")
