"""What the Today and Mice pages share: a table of text, and loading off the window's thread."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from PyQt6.QtCore import QAbstractTableModel, QItemSelection, QItemSelectionModel, QModelIndex, QRect, Qt, pyqtSignal
from PyQt6.QtGui import QColor, QResizeEvent, QShowEvent
from PyQt6.QtWidgets import QHeaderView, QPushButton, QTableView, QWidget

from protocols.errors import UserError
from rig.gui import theme
from rig.gui.background import in_background

Row = tuple[Sequence[str], str]  # the cells, and the colour of the last
_ROOT = QModelIndex()
_CELL_MARGIN_PX = 8
_WIDEST_FIRST_PX = 200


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
    """Its last column takes the spare width, and wraps. A row is known by its first cell."""

    picked = pyqtSignal()

    def __init__(self, widths_px: dict[str, int], last: str, several: bool = False) -> None:
        super().__init__()
        self._model = _Rows([*widths_px, last], self)
        self.setModel(self._model)
        theme.style_table(self)
        self._first_px = next(iter(widths_px.values()))
        self.setTextElideMode(Qt.TextElideMode.ElideMiddle)  # long names differ at their ends
        self.setVerticalScrollMode(QTableView.ScrollMode.ScrollPerPixel)
        if several:
            self.setSelectionMode(QTableView.SelectionMode.ExtendedSelection)
        across, selection = self.horizontalHeader(), self.selectionModel()
        assert across and selection
        for index, width_px in enumerate(widths_px.values()):
            across.setSectionResizeMode(index, QHeaderView.ResizeMode.Interactive)
            across.resizeSection(index, width_px)
        across.setHighlightSections(False)
        selection.selectionChanged.connect(self.picked)

    @property
    def rows(self) -> list[Row]:
        return self._model.rows

    @property
    def selected(self) -> str | None:
        return next(iter(self.chosen), None)

    @property
    def chosen(self) -> list[str]:
        return [self.rows[row][0][0] for row in sorted({index.row() for index in self.selectedIndexes()})]

    def fill(self, rows: list[Row]) -> None:
        """Keeps the selection."""
        if rows == self.rows:
            return
        before = self.chosen
        self._model.beginResetModel()
        self._model.rows = rows
        self._model.endResetModel()
        first_px = max((self.fontMetrics().horizontalAdvance(cells[0]) for cells, _ in rows), default=0)
        self.setColumnWidth(0, max(self._first_px, min(first_px + 2 * _CELL_MARGIN_PX, _WIDEST_FIRST_PX)))
        self.select(*before)
        self._wrap()

    def select(self, *names: str | None) -> None:
        rows, model, flag = QItemSelection(), self.selectionModel(), QItemSelectionModel.SelectionFlag
        assert model
        for row, (cells, _) in enumerate(self.rows):
            if cells[0] in names:
                rows.select(first := self._model.index(row, 0), first)
                model.setCurrentIndex(first, flag.NoUpdate)
        model.select(rows, flag.ClearAndSelect | flag.Rows)

    def resizeEvent(self, event: QResizeEvent | None) -> None:
        super().resizeEvent(event)
        self._wrap()

    def _wrap(self) -> None:
        """Sizes only the rows that need it: Qt's own way measures every cell of a log that may be years long."""
        down, metrics = self.verticalHeader(), self.fontMetrics()
        assert down is not None
        room = QRect(0, 0, self.columnWidth(self._model.columnCount() - 1) - _CELL_MARGIN_PX, 0)
        spare_px = down.defaultSectionSize() - metrics.height()
        for row, (cells, _) in enumerate(self.rows):
            if cells[-1]:
                self.setRowHeight(
                    row, metrics.boundingRect(room, Qt.TextFlag.TextWordWrap, cells[-1]).height() + spare_px
                )


class CarePage(QWidget):
    """Subclasses give `load`, which runs off the window's thread, and `show_loaded`."""

    table: TextTable

    def __init__(self, data: Path) -> None:
        super().__init__()
        self.data = data
        self.message = theme.label(wrap=True)
        self.loading = False
        self._stale = self._failed = False
        self._mouse_buttons: dict[QPushButton, bool] = {}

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

    def mouse_button(self, text: str, action: Callable[..., object], several: bool = False) -> QPushButton:
        """A button that calls `action` with this page, the data folder and the selected mouse, or `several`."""
        made = theme.button(text, lambda: self.act(lambda: action(self, self.data, *self.table.chosen)))
        made.setEnabled(False)
        self._mouse_buttons[made] = several
        return made

    def enable_buttons(self) -> None:
        count = len(self.table.chosen)
        for button, several in self._mouse_buttons.items():
            button.setEnabled(count == 1 or (several and count > 1))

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
