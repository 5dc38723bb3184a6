"""Pick the mouse, type its weight, press Start."""

from pathlib import Path

from PyQt6.QtCore import QSignalBlocker, pyqtSignal
from PyQt6.QtWidgets import QFormLayout, QLineEdit, QWidget

from protocols.errors import UserError
from rig.care.days import Diary
from rig.care.register import Register
from rig.gui import theme
from rig.gui.background import in_background
from rig.gui.care.subject_form import add_mouse
from rig.gui.care.weigh_in import weigh_in
from rig.gui.choices import Choices, RigChooser
from rig.gui.start.dry_run import DryRunOptions, virtual_mice
from rig.gui.start.plan import PROPOSED, Plan
from rig.session.request import DryRun, SessionRequest


class StartForm(QWidget):
    requested = pyqtSignal(SessionRequest)

    def __init__(self, data: Path, choices: Choices) -> None:
        super().__init__()
        self._data, self._choices = data, choices
        self._simulated: bool | None = None
        self.rigs, self.plan = RigChooser(choices, "rig"), Plan(data, choices)
        self.mouse, self.name, self.weight = theme.Choice(), QLineEdit(choices.last("dry_name", "demo")), QLineEdit()
        self.weight.setFixedWidth(90)
        self.last_weight = theme.label("", "muted", wrap=True)
        self.start = theme.button("Start", self._start, "primary")
        self.start.setStyleSheet("font-size: 20px; padding: 10px;")
        self.message = theme.label(wrap=True)
        self._no_rig = theme.label("To run a mouse, first describe your rig on the Rig set-up page.", "muted")
        self._mouse_row, self._weight_row = theme.row(theme.button("Add…", self._add_mouse)), theme.row(self.weight)
        self._mouse_row.insertWidget(0, self.mouse, 1)
        self._weight_row.addWidget(self.last_weight, 1)
        self._form = form = QFormLayout()
        form.setSpacing(12)
        form.addRow("Rig", self.rigs)
        form.addRow("Mouse", self._mouse_row)
        form.addRow("Name", self.name)
        form.addRow("Weight (g)", self._weight_row)
        form.addRow("Protocol", self.plan)
        self.dry_run = DryRunOptions(form, choices)
        parts = theme.label("New session", "title"), form, self.start, self.message, None, self._no_rig
        self.setLayout(theme.column(theme.card(theme.column(*parts, spacing=16), 18)))
        self.rigs.changed.connect(self._rig_changed)
        self.mouse.currentIndexChanged.connect(self._mouse_changed)
        self.name.textChanged.connect(self._propose)
        self.weight.returnPressed.connect(self.start.click)
        self._rig_changed()

    def refresh(self) -> None:
        """Takes in what other pages, or other programs, may have changed."""
        self.rigs.refresh()
        self._rig_changed()
        self._no_rig.setHidden(bool(self._choices.files("rigs")))
        self.plan.refresh()
        self._list_mice()
        self._propose()

    def load_virtual_mice(self) -> None:
        if self._simulated and self.dry_run.mouse.count() == 1:
            in_background(self, virtual_mice, self.dry_run.offer_mice, self.complain)

    def pick(self, subject: str) -> None:
        self._list_mice()
        self.mouse.setCurrentIndex(self.mouse.findData(subject))
        if self._simulated:
            theme.say(self.message, f"To run {subject}, choose a real rig. Dry runs do not count for it.", "warning")

    def complain(self, text: str) -> None:
        theme.say(self.message, text, "bad")

    def show_launching(self, subject: str) -> None:
        self.start.setEnabled(False)
        text = f"Checking the rig and starting {subject}… The first start after an install takes longer."
        theme.say(self.message, text, "muted")

    def show_launched(self, problem: str = "") -> None:
        self.start.setEnabled(True)
        self.complain(problem)
        if not problem:
            self.mouse.setCurrentIndex(-1)  # so that the next box does not get this mouse
            self.dry_run.fault.setCurrentIndex(0)

    def _subject(self) -> str:
        return self.name.text().strip() if self._simulated else self.mouse.currentData() or ""

    def _list_mice(self) -> None:
        chosen = self.mouse.currentData()
        with QSignalBlocker(self.mouse):
            self.mouse.clear()
            try:
                for subject in Register(self._data).subjects():
                    if subject.status != "retired":
                        self.mouse.addItem(subject.id, subject.id)
            except UserError as error:
                self.complain(str(error))
            self.mouse.setPlaceholderText("Pick the mouse" if self.mouse.count() else "No mouse yet: add one")
            self.mouse.setCurrentIndex(self.mouse.findData(chosen))

    def _add_mouse(self) -> None:
        if subject := add_mouse(self, self._data):
            self.pick(subject)

    def _rig_changed(self) -> None:
        try:
            simulated = self.rigs.rig().simulated
            self.complain("")
        except UserError as error:
            simulated = self.rigs.dry_run.isChecked()
            self.complain(str(error))
        if simulated == self._simulated:
            return
        self._simulated = simulated
        self._form.setRowVisible(self.name, simulated)
        self._form.setRowVisible(self._mouse_row, not simulated)
        self._form.setRowVisible(self._weight_row, not simulated)
        self.dry_run.set_visible(simulated)
        self.start.setText("Start dry run" if simulated else "Start")
        self.plan.select(self._choices.last("dry_protocol", "mouse") if simulated else PROPOSED)
        if self.isVisible():
            self._propose()
            self.load_virtual_mice()

    def _mouse_changed(self) -> None:
        self.weight.clear()
        if not self._simulated:
            self.plan.select(PROPOSED)
            self.weight.setFocus()
        self._propose()

    def _propose(self) -> None:
        subject = self._subject()
        self.plan.propose_for(subject, bool(self._simulated))
        self.last_weight.clear()
        if subject and not self._simulated:
            in_background(self, lambda: (subject, _last_weight(self._data, subject)), self._hint, self.complain)

    def _hint(self, answer: tuple[str, str]) -> None:
        if answer[0] == self._subject():
            self.last_weight.setText(answer[1])

    def _start(self) -> None:
        try:
            self._rig_changed()  # its file may have been edited
            rig, subject = self.rigs.rig(), self._subject()
            if not subject:
                raise UserError("Type a name for the dry run." if rig.simulated else "Pick the mouse first.")
            request = SessionRequest(
                subject=subject,
                protocol=self.plan.protocol(),
                rig=rig,
                data=self._data,
                wait_for_start=self.plan.position_spout.isChecked(),
                dry_run=self.dry_run.take() if rig.simulated else DryRun(),
            )
            if rig.simulated:
                self._choices.keep("dry_name", subject)
                self._choices.keep("dry_protocol", self.plan.list.currentData())
            elif not weigh_in(self, self._data, subject, self.weight.text(), rig.name):
                return
        except UserError as error:
            self.complain(str(error))
        else:
            self.requested.emit(request)


def _last_weight(data: Path, subject: str) -> str:
    day = Diary(data, subject).last_weighed()
    return f"Last weighed {day.weight_g:g} g, on {day.day}" if day else "Not weighed before"
