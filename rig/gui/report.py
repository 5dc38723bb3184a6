"""Makes a report and opens it in the browser."""

import subprocess
import sys
from collections.abc import Callable
from pathlib import Path

from PyQt6.QtCore import QUrl
from PyQt6.QtGui import QDesktopServices
from PyQt6.QtWidgets import QPushButton

from protocols.errors import UserError
from rig.gui.background import in_background

_TEXT = "Open report"


class ReportButton(QPushButton):
    def __init__(self, data: Path, sessions: Callable[[], list[Path]], complain: Callable[[str], object]) -> None:
        super().__init__(_TEXT)
        self._data, self._sessions, self._complain = data, sessions, complain
        self.clicked.connect(self._begin)

    def _begin(self) -> None:
        sessions = self._sessions()
        self.setEnabled(False)
        self.setText("Making the report…")
        in_background(self, lambda: _analyze(sessions, self._data), self._open, self._finish)

    def _open(self, page: Path) -> None:
        opened = QDesktopServices.openUrl(QUrl.fromLocalFile(str(page)))
        self._finish("" if opened else f"No browser opened. The report is {page}")

    def _finish(self, problem: str) -> None:
        self.setEnabled(True)
        self.setText(_TEXT)
        self._complain(problem)


def _analyze(sessions: list[Path], data: Path) -> Path:
    """In a process of its own, so that its plotting can neither slow the window nor stay in its memory."""
    first, others = sessions[0], len(sessions) - 1
    out = data / "reports" / (f"{first.parent.name}_{first.name}" + f"_and_{others}_more" * bool(others))
    command = [sys.executable, "-P", "-m", "rig", "analyze", *map(str, sessions), "--out", str(out)]
    finished = subprocess.run(command, capture_output=True, encoding="utf-8", stdin=subprocess.DEVNULL)
    if finished.returncode:
        raise UserError(f"No report was made. {finished.stderr.strip().rpartition(chr(10))[2]}")
    return out / "report.html"
