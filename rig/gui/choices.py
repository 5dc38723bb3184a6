"""What was chosen last time, and the list of rigs that two pages share."""

from pathlib import Path

from PyQt6.QtCore import QSettings, QSignalBlocker, pyqtSignal
from PyQt6.QtWidgets import QCheckBox, QFileDialog, QWidget

from rig.devices.config import Rig, built_in_rigs, load_rig
from rig.gui import theme

_FILES_REMEMBERED = 12


class Choices:
    def __init__(self, data: Path) -> None:
        self._data = data
        self._stored = QSettings(str(data / "window.ini"), QSettings.Format.IniFormat)

    def last(self, what: str, default: str) -> str:
        return str(self._stored.value(what, default))

    def keep(self, what: str, value: str) -> None:
        self._stored.setValue(what, value)
        self._stored.sync()

    def folder(self, kind: str) -> Path:
        """Where the user's own `rigs` or `protocols` are looked for."""
        return self._data / kind

    def files(self, kind: str) -> list[Path]:
        """Those in that folder, and those that were opened from elsewhere."""
        return sorted({*self.folder(kind).glob("*.toml"), *map(Path, self.last(kind, "").splitlines())})

    def keep_file(self, kind: str, path: Path) -> None:
        others = [each for each in self.last(kind, "").splitlines() if each != str(path) and Path(each).exists()]
        self.keep(kind, "\n".join([str(path), *others][:_FILES_REMEMBERED]))

    def ask_for_file(self, parent: QWidget, kind: str) -> Path | None:
        chosen, _ = QFileDialog.getOpenFileName(parent, "Choose a file", str(self.folder(kind)), "Settings (*.toml)")
        if chosen:
            self.keep_file(kind, Path(chosen))
        return Path(chosen) if chosen else None


class RigChooser(QWidget):
    """The built-in rigs are examples, so they run only as dry runs. Each page has its own, remembered under `key`."""

    changed = pyqtSignal()

    def __init__(self, choices: Choices, key: str) -> None:
        super().__init__()
        self._choices, self._key = choices, key
        self.list, self.dry_run = theme.Choice(), QCheckBox("Dry run")
        self.list.setAccessibleName("Rig")
        self.dry_run.setToolTip("Runs the same drivers on simulated devices.")
        layout = theme.row(self.dry_run, theme.button("Open…", self._open))
        layout.insertWidget(0, self.list, 1)
        self.setLayout(layout)
        self.list.currentIndexChanged.connect(self._chosen)
        self.dry_run.toggled.connect(self.changed)
        self.refresh()

    @property
    def file(self) -> Path | None:
        return None if self.list.currentData() in built_in_rigs() else Path(self.list.currentData())

    def rig(self) -> Rig:
        """Read afresh, so that an edit to the file counts. Raises a UserError if it is wrong or gone."""
        rig = load_rig(self.list.currentData())
        return rig.changed(simulated=True) if self.dry_run.isChecked() else rig

    def refresh(self, wanted: str = "") -> None:
        """It never moves from one of the user's rigs to another by itself."""
        before = self.list.currentData()
        wanted = wanted or (before if before and self.file else self._choices.last(self._key, ""))
        with QSignalBlocker(self.list):
            self.list.clear()
            for path in self._choices.files("rigs"):
                self.list.add_file(path, self._choices.folder("rigs"))
            self.list.addItem("sim", "sim")
            for name in built_in_rigs():
                if name != "sim":
                    self.list.addItem(f"example: {name}", name)
            if wanted and self.list.findData(wanted) < 0:  # its file is gone, which the page will say
                self.list.add_file(Path(wanted), self._choices.folder("rigs"))
            self.list.setCurrentIndex(max(self.list.findData(wanted), 0))
        if self.list.currentData() != before:
            self._show()

    def select(self, path: Path) -> None:
        self._choices.keep_file("rigs", path)
        self.refresh(str(path))

    def _open(self) -> None:
        if path := self._choices.ask_for_file(self, "rigs"):
            self.select(path)

    def _chosen(self) -> None:
        self._choices.keep(self._key, self.list.currentData())
        self._show()

    def _show(self) -> None:
        if self.file:
            self._choices.keep(self._key, str(self.file))
        with QSignalBlocker(self.dry_run):
            self.dry_run.setChecked(self.file is None)
        self.dry_run.setEnabled(self.file is not None)
        self.changed.emit()
