"""The trial table and the log of notes and faults, newest first."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from PyQt6.QtCore import QAbstractTableModel, QModelIndex, Qt
from PyQt6.QtGui import QColor, QResizeEvent
from PyQt6.QtWidgets import QHeaderView, QListWidget, QTableView, QTabWidget

from analysis.colours import OUTCOMES
from analysis.live.session import Frame
from protocols.events import Event, Outcome, Trial
from rig.gui import theme
from rig.gui.session.headline import clock

_COLUMNS = ("Trial", "θ", "Outcome", "Go cues", "Wait (s)", "µl")
_WIDTH_SHARES = (0.19, 0.1, 0.23, 0.18, 0.18, 0.06)
_OUTCOME_COLUMN = _COLUMNS.index("Outcome")


class TrialRows(QAbstractTableModel):
    """Only the rows in sight are ever formatted."""

    def __init__(self, trials: list[Trial]) -> None:
        super().__init__()
        self._trials = trials
        self._outcomes: NDArray[np.int64] = np.empty(0, np.int64)

    def show(self, outcomes: NDArray[np.int64]) -> None:
        if not np.array_equal(outcomes, self._outcomes):
            self.beginResetModel()
            self._outcomes = outcomes
            self.endResetModel()

    def rowCount(self, parent: QModelIndex | None = None) -> int:
        return len(self._outcomes)

    def columnCount(self, parent: QModelIndex | None = None) -> int:
        return len(_COLUMNS)

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = 0) -> Any:
        across = orientation == Qt.Orientation.Horizontal
        return _COLUMNS[section] if across and role == Qt.ItemDataRole.DisplayRole else None

    def data(self, index: QModelIndex, role: int = 0) -> Any:
        coloured = role == Qt.ItemDataRole.ForegroundRole and index.column() == _OUTCOME_COLUMN
        if role != Qt.ItemDataRole.DisplayRole and not coloured:
            return None
        place = len(self._outcomes) - 1 - index.row()
        trial, outcome = self._trials[place], Outcome(self._outcomes[place]).name.lower()
        if coloured:
            return QColor(theme.MUTED if outcome == "aborted" else OUTCOMES[outcome])
        waited = trial.wait_s is not None and outcome != "aborted"
        return (
            f"{trial.trial}{' aided' * trial.aided}{' probe' * trial.probe}",
            f"{trial.theta:.2g}",
            outcome,
            str(trial.wait_steps) if waited else "",
            f"{trial.wait_s:.2f}" if waited else "",
            f"{trial.reward_ul:g}" if trial.reward_ul else "",
        )[index.column()]


class Tables(QTabWidget):
    def __init__(self, trials: list[Trial]) -> None:
        super().__init__()
        self.rows, self.log, table = TrialRows(trials), QListWidget(), QTableView()
        table.setModel(self.rows)
        theme.style_table(table)
        across, down = table.horizontalHeader(), table.verticalHeader()
        assert across is not None and down is not None
        down.setDefaultSectionSize(22)
        across.setSectionResizeMode(QHeaderView.ResizeMode.Fixed)
        across.setStretchLastSection(True)
        self._across = across
        self._no_trials = theme.label("Each trial appears here once it is scored.", "muted")
        self._no_trials.setAlignment(Qt.AlignmentFlag.AlignCenter)
        table.setLayout(theme.row(self._no_trials))
        self.log.setWordWrap(True)
        self.addTab(table, "Trials")
        self.addTab(self.log, "Log")
        self.setStyleSheet(
            "QTabBar::tab { padding: 0 12px 3px; font-weight: 600; }"
            "QHeaderView::section { padding: 3px 0 3px 3px; font-size: 12px; } QTableView { font-size: 13px; }"
        )
        self._remarks: list[Event] | None = None

    def resizeEvent(self, event: QResizeEvent | None) -> None:
        super().resizeEvent(event)
        for column, share in enumerate(_WIDTH_SHARES):
            self._across.resizeSection(column, round(share * self.width()))

    def draw(self, frame: Frame) -> None:
        self.rows.show(frame.progress.outcomes)
        self._no_trials.setVisible(not len(frame.progress.outcomes))
        if frame.remarks != self._remarks:
            self._remarks = frame.remarks
            lines = [
                f"{clock(each.time_s)}  {each.kind.replace('_', ' ')}: {each.detail}".removesuffix(": ")
                for each in reversed(frame.remarks)
            ]
            self.log.clear()
            self.log.addItems(lines or ["Notes, commands, changes, warnings and faults appear here."])
            self.setTabText(1, f"Log ({len(lines)})" if lines else "Log")
