"""What the set-up tools share: one job on the rig at a time, with progress and a way to stop it."""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

from PyQt6.QtCore import QTimer, pyqtSignal
from PyQt6.QtWidgets import QFileDialog, QProgressBar, QWidget

from protocols.errors import UserError
from rig.devices.calibration import Calibration, save_calibration
from rig.devices.config import Rig
from rig.gui import theme
from rig.gui.background import in_background
from rig.gui.choices import RigChooser

if TYPE_CHECKING:
    from rig.setup.workbench import OnProgress

T = TypeVar("T")


class Jobs(QWidget):
    """The line at the foot of the page."""

    busy_changed = pyqtSignal(bool)
    stored = pyqtSignal()

    def __init__(self, data: Path, rigs: RigChooser) -> None:
        super().__init__()
        self.data, self.rigs = data, rigs
        self.busy = self._stopping = False
        self._share = 0.0
        self.message, self._bar = theme.label(wrap=True), QProgressBar()
        self._bar.setFixedWidth(260)
        self._bar.setTextVisible(False)
        self.stop_button = theme.button("Stop", self.stop, "danger")
        self._timer = QTimer(self)
        self._timer.timeout.connect(self._show_progress)
        layout = theme.row(self._bar, self.stop_button)
        layout.insertWidget(0, self.message, 1)
        self.setLayout(layout)
        self.setMinimumHeight(34)
        self._set_busy(False)

    def run(self, doing: str, work: Callable[[Rig, "OnProgress"], T], done: Callable[[T], object]) -> None:
        """A job that is stopped has no result: half of the drops would make a wrong calibration."""

        def finished(result: T) -> None:
            self._set_busy(False)
            if self._stopping:
                self.tell("Stopped.", "warning")
            else:
                self.tell("")
                self.attempt(lambda: done(result))

        def failed(problem: str) -> None:
            self._set_busy(False)
            self.tell(problem, "bad")

        def begin() -> None:
            rig = self.rigs.rig()
            self._stopping, self._share = False, 0.0
            self._set_busy(True)
            self.tell(doing)
            in_background(self, lambda: work(rig, self._progress), finished, failed)

        self.attempt(begin)

    def attempt(self, action: Callable[[], object]) -> None:
        try:
            action()
        except UserError as error:
            self.tell(str(error), "bad")

    def from_file(self, read: Callable[[Path], T], done: Callable[[T], object]) -> None:
        path, _ = QFileDialog.getOpenFileName(self, "Choose a table", "", "Tables (*.csv *.tsv *.txt *.xlsx)")
        if path:
            self.run("Reading the table…", lambda *_: read(Path(path)), done)

    def save(self, calibration: Calibration) -> None:
        self.saved(save_calibration(self.data, self.rigs.rig(), calibration))

    def saved(self, path: Path) -> None:
        self.stored.emit()
        self.tell(f"Saved in {path}", "good")

    def tell(self, text: str, role: theme.Role = "") -> None:
        theme.say(self.message, text, role)

    def stop(self) -> None:
        self._stopping = True

    def _progress(self, share: float) -> bool:
        self._share = share
        return not self._stopping

    def _show_progress(self) -> None:
        self._bar.setMaximum(100 if self._share else 0)
        self._bar.setValue(round(100 * self._share))

    def _set_busy(self, busy: bool) -> None:
        self.busy = busy
        self._bar.setVisible(busy)
        self.stop_button.setVisible(busy)
        self._timer.start(100) if busy else self._timer.stop()
        self.busy_changed.emit(busy)


class Tool(QWidget):
    def __init__(self, jobs: Jobs) -> None:
        super().__init__()
        self.jobs = jobs

    def lay_out(self, heading: str, instructions: str, *controls: Any, beside: QWidget, bare: bool = False) -> None:
        """The steps on the left, and what they give on the right."""
        steps = theme.column(theme.label(heading, "title"), theme.label(instructions, wrap=True), spacing=14)
        steps.addLayout(theme.column(*controls, None, spacing=14))
        left = theme.card(steps, 18)
        left.setFixedWidth(500)
        self.setLayout(theme.row(left, beside if bare else theme.card(theme.column(beside), 18)))

    def show_stored(self, rig: Rig) -> None:
        """Shows what is known of the rig."""

    def forget(self) -> None:
        """Another rig is chosen, so measurements of the last one must go."""
