"""What a live session and a replay have in common: the headline, the plots, and the report."""

from pathlib import Path

from PyQt6.QtCore import pyqtSignal
from PyQt6.QtWidgets import QWidget

from analysis.live.session import Frame, LiveSession
from rig.gui import theme
from rig.gui.background import repeatedly
from rig.gui.report import ReportButton
from rig.gui.session.board import Board
from rig.gui.session.headline import Headline

_FRAME_GAP_MS = 40


class SessionView(QWidget):
    close_requested = pyqtSignal()

    def __init__(self, live: LiveSession, data: Path) -> None:
        super().__init__()
        self.live, self.folder, self.header = live, live.history.folder, live.history.header
        self.time_s: float | None = None  # the moment to show; None follows the record's end
        self.headline, self.board = Headline(self.header), Board(live)
        self.problem = theme.Notice()
        self.complain = self.problem.tell
        self.close_button = theme.button("Close", self.close_requested.emit)
        self.report = ReportButton(data, lambda: [self.folder], self.problem)
        self.above_plots = theme.column()
        layout = theme.column(self.headline, self.above_plots, self.problem)
        layout.addWidget(self.board, 1)
        self.setLayout(layout)
        self.headline.describe(live.history.protocols[0][1].name)
        repeatedly(self, _FRAME_GAP_MS, lambda: live.frame(self.time_s), self.draw, self.complain, self.isVisible)
        repeatedly(self, _FRAME_GAP_MS, live.run_models, lambda _: None, self.complain, self._has_been_drawn)

    def draw(self, frame: Frame) -> None:
        self.board.draw(frame)
        self.headline.describe(self.live.history.protocol_at(frame.moment.trial).name)

    def _has_been_drawn(self) -> bool:
        """Loading the models slows the window's thread, so the first picture comes before it."""
        return self.board.frame is not None and self.isVisible()
