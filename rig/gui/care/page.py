"""What the Today and Mice pages share: a table of text, and loading off the window's thread."""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import Any

from PyQt6.QtCore import QAbstractTableModel, QModelIndex, Qt, pyqtSignal
from PyQt6.QtGui import QColor, QShowEvent
from PyQt6.QtWidgets import QHeaderView, QPushButton, QTableView, QWidget

from protocols.errors import UserError
from rig.gui import theme
from rig.gui.background import in_background

Row = tuple[Sequence[str], str]  # the cells, and the colour of the last
_ROOT = QModelIndex()


class _Rows(QAbstractTableModel):
    def __init__(self, headings: Sequence[str], parent: QWidget) -> None:
        super().__init__(parent)
        self.headings = headings
        self.rows: list[Row] = []

    def rowCount(self, parent: QModelIndex = _ROOT) -> int:
        return len(self.rows)

    def columnCount(self, parent: QModelIndex = _ROOT) -> int:
        return len(self.headings)

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = 0) -> Any:
        across = orientation == Qt.Orientation.Horizontal
        return self.headings[section] if across and role == Qt.ItemDataRole.DisplayRole else None

    def data(self, index: QModelIndex, role: int = 0) -> Any:
        cells, colour = self.rows[index.row()]
        if role == Qt.ItemDataRole.ForegroundRole and index.column() == len(cells) - 1:
            return QColor(colour)
        return cells[index.column()] if role == Qt.ItemDataRole.DisplayRole else None


class TextTable(QTableView):
    """Its last column takes the spare width. A row is known by its first cell."""

    picked = pyqtSignal()

    def __init__(self, widths_px: dict[str, int], last: str) -> None:
        super().__init__()
        self._model = _Rows([*widths_px, last], self)
        self.setModel(self._model)
        theme.style_table(self)
        across, selection = self.horizontalHeader(), self.selectionModel()
        assert across and selection
        for index, width_px in enumerate(widths_px.values()):
            across.setSectionResizeMode(index, QHeaderView.ResizeMode.Interactive)
            across.resizeSection(index, width_px)
        selection.selectionChanged.connect(self.picked)

    @property
    def rows(self) -> list[Row]:
        return self._model.rows

    @property
    def selected(self) -> str | None:
        return next((self.rows[index.row()][0][0] for index in self.selectedIndexes()), None)

    def fill(self, rows: list[Row]) -> None:
        """Keeps the selection."""
        if rows == self.rows:
            return
        before = self.selected
        self._model.beginResetModel()
        self._model.rows = rows
        self._model.endResetModel()
        self.select(before)

    def select(self, name: str | None) -> None:
        for index, (cells, _) in enumerate(self.rows):
            if cells[0] == name:
                self.selectRow(index)


class CarePage(QWidget):
    """Subclasses give `load`, which runs off the window's thread, and `show_loaded`."""

    table: TextTable

    def __init__(self, data: Path) -> None:
        super().__init__()
        self.data = data
        self.message = theme.label(wrap=True)
        self.loading = False
        self._stale = self._failed = False
        self._mouse_buttons: list[QPushButton] = []

    def load(self) -> Any:
        raise NotImplementedError

    def show_loaded(self, loaded: Any) -> None:
        raise NotImplementedError

    def refresh(self) -> None:
        self._stale = self.loading
        if not self.loading:
            self.loading = True
            in_background(self, self.load, self._loaded, self._load_failed)

    def showEvent(self, event: QShowEvent | None) -> None:
        self.refresh()

    def act(self, action: Callable[[], object]) -> None:
        """Runs a dialog, and shows what came of it."""
        theme.say(self.message, "")
        try:
            action()
        except UserError as error:
            self.complain(str(error))
        self.refresh()

    def complain(self, problem: str) -> None:
        theme.say(self.message, problem, "bad")

    def mouse_button(self, text: str, action: Callable[[QWidget, Path, str], object]) -> QPushButton:
        """A button that acts on the selected mouse."""
        made = theme.button(text, lambda: self.act(partial(action, self, self.data, self.table.selected or "")))
        made.setEnabled(False)
        self._mouse_buttons.append(made)
        return made

    def enable_buttons(self) -> None:
        for each in self._mouse_buttons:
            each.setEnabled(self.table.selected is not None)

    def _loaded(self, loaded: Any) -> None:
        self.loading = False
        if self._failed:
            self._failed = False
            theme.say(self.message, "")
        self.show_loaded(loaded)
        if self._stale:
            self.refresh()

    def _load_failed(self, problem: str) -> None:
        self.loading, self._failed = False, True
        self.complain(problem)
