"""The set-up page: a rig, and the tools that work on it."""

from itertools import count
from pathlib import Path

from PyQt6.QtCore import QEvent, QUrl
from PyQt6.QtGui import QDesktopServices
from PyQt6.QtWidgets import QTabWidget, QWidget

from protocols.errors import UserError
from rig.gui import theme
from rig.gui.care.forms import Form
from rig.gui.choices import Choices, RigChooser
from rig.gui.setup.calibrations import Speaker, Valve
from rig.gui.setup.checks import Doctor, Latency
from rig.gui.setup.sensor import Sensor
from rig.gui.setup.tool import Jobs
from rig.gui.setup.wiring import Wiring
from rig.setup import rig_file


class SetupPage(QWidget):
    def __init__(self, data: Path, choices: Choices) -> None:
        super().__init__()
        self._data = data
        self.rigs = RigChooser(choices, "set_up_rig")
        self.rigs.setFixedWidth(460)
        self.jobs = jobs = Jobs(data, self.rigs)
        self.wiring, self.doctor, self.sensor = Wiring(jobs), Doctor(jobs), Sensor(jobs)
        self.valve, self.speaker, self.latency = Valve(jobs), Speaker(jobs), Latency(jobs)
        calibrations = {"lick": self.sensor, "valve": self.valve, "sound": self.speaker, "latency": self.latency}
        self._tools = self.wiring, self.doctor, *calibrations.values()
        self.tabs = QTabWidget()
        titles = "Wiring", "Doctor", "Lick threshold", "Valve", "Speaker", "Latency"  # in the first day's order
        for tool, title in zip(self._tools, titles, strict=True):
            self.tabs.addTab(tool, title)
        self.tabs.setCurrentWidget(self.doctor if self.rigs.file else self.wiring)
        self.new, self._edit = theme.button("New rig…", self._new_rig), theme.button("Open as text", self._edit_file)
        self._simulated = theme.label("SIMULATED: devices and calibrations are not the real ones", "warning")
        self._top = QWidget()
        self._top.setLayout(theme.row(theme.label("Rig"), self.rigs, self.new, self._edit, self._simulated, None))
        self.setLayout(theme.column(self._top, self.tabs, jobs))
        self._unreadable = False
        jobs.busy_changed.connect(self._top.setDisabled)
        jobs.busy_changed.connect(self.tabs.setDisabled)
        jobs.stored.connect(self.doctor.forget)
        jobs.stored.connect(self._show_stored)
        self.rigs.changed.connect(self._rig_changed)
        self.tabs.currentChanged.connect(self._tab_changed)
        self.doctor.calibration_requested.connect(lambda part: self.tabs.setCurrentWidget(calibrations[part]))
        self.wiring.form.edited.connect(self._keep_unsaved_rig)
        self._show_stored()

    def event(self, event: QEvent | None) -> bool:
        """The file may have been edited in another program."""
        if event and event.type() in (QEvent.Type.Show, QEvent.Type.WindowActivate) and not self.jobs.busy:
            self.rigs.refresh()
            self._show_stored()
        return super().event(event)

    def _keep_unsaved_rig(self) -> None:
        """Choosing another would lose what was typed."""
        held = self.wiring.unsaved and not self._unreadable
        self.wiring.undo.setEnabled(held)
        for chooser in (self.rigs, self.new):
            chooser.setDisabled(held)

    def _tab_changed(self) -> None:
        unsaved = self.wiring.unsaved and self.tabs.currentWidget() is not self.wiring
        self.jobs.tell("The changes under Wiring are not saved, so they do not count yet." * unsaved, "warning")

    def _rig_changed(self) -> None:
        self.jobs.tell("")
        for tool in self._tools:
            tool.forget()
        self._show_stored()

    def _show_stored(self) -> None:
        self._edit.setEnabled(self.rigs.file is not None)
        self._simulated.hide()
        if self._unreadable:
            self.jobs.tell("")
        try:
            rig = self.rigs.rig()
            self._simulated.setVisible(rig.simulated)
            for tool in self._tools:
                tool.show_stored(rig)
            self._unreadable = False
        except UserError as error:
            self.jobs.tell(str(error), "bad")
            self._unreadable = True
        self.tabs.setDisabled(self._unreadable)  # they would still show the last rig
        self._keep_unsaved_rig()

    def _new_rig(self) -> None:
        def make(answers: dict[str, str]) -> None:
            path = rig_file.new_rig_path(self._data, answers["name"].removesuffix(".toml"))
            rig_file.copy_example(answers["example"], path)
            self.rigs.select(path)

        free = next(
            name for number in count(1) if not rig_file.new_rig_path(self._data, name := f"box{number}").exists()
        )
        form = Form(self, "New rig", "Name the box, and choose the example that is most like it.", "Make the rig", make)
        form.line("name", "Name", free)
        form.choice(
            "example",
            "Example",
            {name: text for name, text in rig_file.examples().items() if name != "sim"},
            "usb-621x",
        )
        if form.ask():
            self.tabs.setCurrentWidget(self.wiring)

    def _edit_file(self) -> None:
        if not QDesktopServices.openUrl(QUrl.fromLocalFile(str(self.rigs.file))):
            self.jobs.tell(f"Open {self.rigs.file} in a text editor.", "warning")
