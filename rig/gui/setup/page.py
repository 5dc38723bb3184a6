"""The set-up page: a rig, and the tools that work on it."""

from functools import partial
from pathlib import Path

from PyQt6.QtCore import QUrl
from PyQt6.QtGui import QDesktopServices, QShowEvent
from PyQt6.QtWidgets import QFileDialog, QMenu, QPushButton, QTabWidget, QWidget

from analysis.output import writing
from rig.devices.config import BUILT_IN, built_in_rigs
from rig.gui import theme
from rig.gui.choices import Choices, RigChooser
from rig.gui.setup.calibrations import Speaker, Valve
from rig.gui.setup.checks import Doctor, Latency
from rig.gui.setup.sensor import Sensor
from rig.gui.setup.tool import Jobs


class SetupPage(QWidget):
    def __init__(self, data: Path, choices: Choices) -> None:
        super().__init__()
        self._choices = choices
        self.rigs = RigChooser(choices, "set_up_rig")
        self.rigs.setFixedWidth(500)
        self.jobs = jobs = Jobs(data, self.rigs)
        self.doctor, self.valve, self.speaker = Doctor(jobs), Valve(jobs), Speaker(jobs)
        self.sensor, self.latency = Sensor(jobs), Latency(jobs)
        self._tools = self.doctor, self.valve, self.speaker, self.sensor, self.latency
        self.tabs = QTabWidget()
        for tool, title in zip(self._tools, ("Doctor", "Valve", "Speaker", "Lick threshold", "Latency"), strict=True):
            self.tabs.addTab(tool, title)
        new, menu = QPushButton("New rig from an example"), QMenu(self)
        for name in built_in_rigs():
            if name != "sim":
                menu.addAction(name, partial(jobs.attempt, partial(self._copy_example, name)))
        new.setMenu(menu)
        self._edit = theme.button("Edit the file", self._edit_file)
        self._simulated = theme.label("SIMULATED: no real device is touched", "warning")
        self._top = QWidget()
        self._top.setLayout(theme.row(theme.label("Rig"), self.rigs, self._edit, new, self._simulated, None))
        self.setLayout(theme.column(self._top, self.tabs, jobs))
        jobs.busy_changed.connect(self._top.setDisabled)
        jobs.busy_changed.connect(self.tabs.setDisabled)
        jobs.calibrated.connect(self._show_stored)
        self.rigs.changed.connect(self._rig_changed)

    def showEvent(self, event: QShowEvent | None) -> None:
        """It keeps its own rig, whatever the Start page chooses meanwhile, so that readings go to the right one."""
        self._show_stored()

    def _rig_changed(self) -> None:
        self.jobs.tell("")
        for tool in self._tools:
            tool.forget()
        self._show_stored()

    def _show_stored(self) -> None:
        def show() -> None:
            rig = self.rigs.rig()
            self._simulated.setVisible(rig.simulated)
            for tool in self._tools:
                tool.show_stored(rig)

        self._edit.setEnabled(self.rigs.file is not None)
        self._simulated.hide()
        self.jobs.attempt(show)

    def _copy_example(self, name: str) -> None:
        proposed = self._choices.folder("rigs") / "box1.toml"
        with writing(proposed):
            chosen, _ = QFileDialog.getSaveFileName(self, "Name the new rig", str(proposed), "Rigs (*.toml)")
        if chosen:
            with writing(path := Path(chosen)):
                path.write_bytes((BUILT_IN / f"{name}.toml").read_bytes())
            self.rigs.select(path)
            self.jobs.tell(f"Saved {path}. Edit it to match your wiring, then run the doctor.", "good")

    def _edit_file(self) -> None:
        if not QDesktopServices.openUrl(QUrl.fromLocalFile(str(self.rigs.file))):
            self.jobs.tell(f"Open {self.rigs.file} in a text editor.", "warning")
