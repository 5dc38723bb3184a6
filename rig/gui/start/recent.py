"""The latest stored sessions, to replay or to report on."""

import heapq
from datetime import datetime
from pathlib import Path

from PyQt6.QtCore import Qt, pyqtSignal
from PyQt6.QtWidgets import QAbstractItemView, QFileDialog, QTableWidget, QTableWidgetItem, QWidget

from analysis.record import Reader
from protocols.errors import UserError
from rig.folders import sessions_folder
from rig.gui import theme
from rig.gui.background import in_background
from rig.gui.report import ReportButton

_SHOWN = 60
_COLUMNS = ("Started", "Mouse", "Protocol", "Rig")


class RecentSessions(QWidget):
    replay_requested = pyqtSignal(Path)

    def __init__(self, data: Path) -> None:
        super().__init__()
        self._data = data
        self._folders: list[Path] = []
        self.table = QTableWidget(0, len(_COLUMNS))
        self.table.setHorizontalHeaderLabels(_COLUMNS)
        theme.style_table(self.table)
        self.table.setSelectionMode(QAbstractItemView.SelectionMode.ExtendedSelection)
        self._none = theme.label("Sessions appear here, to be replayed or reported on.", "muted")
        self._none.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self.table.setLayout(theme.row(self._none))
        self.problem = theme.Notice()
        self.replay = theme.button("Replay", self._replay)
        self.report = ReportButton(data, self._selected, self.problem)
        self.report.setToolTip("Select several sessions for a mouse's or a cohort's report.")
        buttons = theme.row(self.replay, self.report, theme.button("Replay another folder…", self._choose), None)
        where = theme.label(f"Stored in {data}", "muted", wrap=True)
        where.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        parts = theme.label("Recent sessions", "title"), where, self.table, self.problem, buttons
        self.setLayout(theme.column(theme.card(theme.column(*parts), 18)))
        self.table.itemSelectionChanged.connect(self._enable)
        self.table.doubleClicked.connect(lambda index: self.replay_requested.emit(self._folders[index.row()]))
        self._enable()

    def refresh(self) -> None:
        in_background(self, lambda: _latest(self._data), self._fill, self.problem.tell)

    def _fill(self, sessions: dict[Path, tuple[str, ...]]) -> None:
        if list(sessions) == self._folders:
            return
        self._folders = list(sessions)
        self._none.setVisible(not sessions)
        self.table.setRowCount(len(sessions))
        for row, texts in enumerate(sessions.values()):
            for column, text in enumerate(texts):
                self.table.setItem(row, column, QTableWidgetItem(text))
        self.table.selectRow(0)

    def _selected(self) -> list[Path]:
        return [self._folders[row] for row in sorted({index.row() for index in self.table.selectedIndexes()})]

    def _enable(self) -> None:
        self.replay.setEnabled(len(self._selected()) == 1)
        self.report.setEnabled(bool(self._selected()) and not self.report.busy)

    def _replay(self) -> None:
        self.replay_requested.emit(self._selected()[0])

    def _choose(self) -> None:
        if folder := QFileDialog.getExistingDirectory(self, "Choose a session's folder", str(self._data)):
            self.replay_requested.emit(Path(folder))


def _latest(data: Path) -> dict[Path, tuple[str, ...]]:
    roots = (sessions_folder(data, "any", simulated).parent for simulated in (False, True))
    folders = (folder for root in roots for folder in root.glob("*/*/"))
    return {folder: _describe(folder) for folder in heapq.nlargest(_SHOWN, folders, key=lambda each: each.name)}


def _describe(folder: Path) -> tuple[str, ...]:
    try:
        with Reader(folder) as reader:
            header, protocol = reader.header, reader.read_new("protocols").protocols[0][1]
    except UserError:
        return folder.name, folder.parent.name, "damaged", ""
    started = f"{datetime.fromisoformat(header.started_at):%Y-%m-%d %H:%M}"
    return (
        started,
        header.subject,
        protocol.name,
        f"{header.rig.get('name', '')}{' (dry run)' * header.simulated}".strip(),
    )
