"""The doctor, and the latency measurement."""

from functools import partial

from PyQt6.QtCore import Qt, pyqtSignal
from PyQt6.QtWidgets import QGridLayout, QScrollArea, QWidget

from rig.devices.config import Rig
from rig.gui import theme
from rig.gui.session.panel import Panel
from rig.gui.setup.tool import Jobs, Tool
from rig.setup import latency
from rig.setup.doctor import Check, calibrations_of
from rig.setup.examination import examine

_VERDICTS: dict[str, tuple[str, theme.Role]] = {
    "ok": ("✓ ok", "good"),
    "warning": ("⚠ warning", "warning"),
    "failed": ("✕ failed", "bad"),
}


class Doctor(Tool):
    calibration_requested = pyqtSignal(str)

    def __init__(self, jobs: Jobs) -> None:
        super().__init__(jobs)
        self.checks: list[Check] = []
        self.begin = theme.button("Check the rig", self._begin, "primary")
        self._grid, content, scroll = QGridLayout(), QWidget(), QScrollArea()
        self._grid.setHorizontalSpacing(18)
        self._grid.setVerticalSpacing(10)
        self._grid.setColumnStretch(2, 1)
        content.setLayout(theme.column(self._grid, None))
        scroll.setWidget(content)
        scroll.setWidgetResizable(True)
        content.setAutoFillBackground(False)
        scroll.setStyleSheet("QScrollArea { background: transparent; }")
        instructions = (
            "Checks the devices, the wiring, the lick sensor and the disk, and that the calibrations cover the full "
            "task, each shaping stage and your own protocols. It makes no sound and opens no valve.\n\n"
            "A quick form of it runs before every session."
        )
        self.lay_out("Doctor", instructions, theme.row(self.begin, None), beside=scroll)
        self.forget()

    def forget(self) -> None:
        self._list([])

    def _begin(self) -> None:
        self.forget()
        self.jobs.run("Checking the rig…", lambda rig, _: examine(rig, None, self.jobs.data), self._list)

    def _list(self, checks: list[Check]) -> None:
        self.checks = checks
        theme.clear(self._grid)
        if not checks:
            self._grid.addWidget(theme.label("Each check appears here, with a remedy if it fails.", "muted"), 0, 0)
        for row, check in enumerate(checks):
            text = check.message + f"\n→ {check.remedy}" * bool(check.remedy)
            cells = (
                theme.label(*_VERDICTS[check.status]),
                theme.label(check.name, "heading"),
                theme.label(text, "", True),
            )
            for column, cell in enumerate(cells):
                cell.setAlignment(Qt.AlignmentFlag.AlignTop)
                self._grid.addWidget(cell, row, column)
            if check.calibration:
                go = theme.button("Calibrate…", partial(self.calibration_requested.emit, check.calibration))
                self._grid.addWidget(go, row, len(cells), Qt.AlignmentFlag.AlignTop)


class Latency(Tool):
    def __init__(self, jobs: Jobs) -> None:
        super().__init__(jobs)
        self._steps, self.result = theme.label(wrap=True), theme.label("", "heading", wrap=True)
        self.begin = theme.button("Measure and save", self._begin, "primary")
        self._panel = Panel("Lick to valve", "Tap", "Latency (ms)", "Each tap's latency appears here once measured.")
        self._taps = self._panel.dots(theme.ACCENT, 9)
        instructions = "Times the rig through its loopback wires. The valve opens briefly many times."
        self.lay_out("Latency", instructions, self._steps, theme.row(self.begin, None), self.result, beside=self._panel)

    def show_stored(self, rig: Rig) -> None:
        nothing = "Nothing is wired for this. Wire the sound's loopback or the valve's echo, and enter it under Wiring."
        self._steps.setText("\n\n".join(latency.instructions(rig)) or nothing)
        stored = calibrations_of(self.jobs.data, rig).latency
        taps_ms = [1000 * each for each in stored.lick_to_valve_s] if stored else []
        self.result.setText("\n".join(latency.describe(stored)) if stored else "Not measured yet.")
        self._panel.waiting.setVisible(not taps_ms)
        self._taps.setData(list(range(1, len(taps_ms) + 1)), taps_ms)
        self._panel.plot.setRange(xRange=(0, max(len(taps_ms), 10)), yRange=(0, 1.2 * max(taps_ms, default=10)))

    def _begin(self) -> None:
        self.jobs.run(
            "Measuring…", lambda rig, progress: latency.measure_latency(rig, self.jobs.data, progress), self.jobs.save
        )
