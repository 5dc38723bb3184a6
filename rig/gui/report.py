"""Makes a report and opens it in the browser."""

import subprocess
import sys
from collections.abc import Callable
from pathlib import Path

from PyQt6.QtCore import QUrl
from PyQt6.QtGui import QDesktopServices
from PyQt6.QtWidgets import QPushButton

from protocols.errors import UserError
from rig.gui import theme
from rig.gui.background import in_background

_TEXT = "Open report"


class ReportButton(QPushButton):
    def __init__(self, data: Path, sessions: Callable[[], list[Path]], notice: theme.Notice) -> None:
        super().__init__(_TEXT)
        self._data, self._sessions, self._notice = data, sessions, notice
        self.busy = False
        self.clicked.connect(self._begin)

    def _begin(self) -> None:
        if not (sessions := self._sessions()):
            return
        self.busy = True
        self.setEnabled(False)
        self.setText("Making the report…")
        in_background(self, lambda: _analyze(sessions, self._data), self._open, self._finish)

    def _open(self, page: Path) -> None:
        QDesktopServices.openUrl(QUrl.fromLocalFile(str(page)))  # which cannot tell whether a browser showed it
        self._finish(f"The report is {page}", "muted")

    def _finish(self, text: str, role: theme.Role = "bad") -> None:
        self.busy = False
        self.setEnabled(True)
        self.setText(_TEXT)
        self._notice.tell(text, role)


def _analyze(sessions: list[Path], data: Path) -> Path:
    """In a process of its own, so that its plotting can neither slow the window nor stay in its memory."""
    first, others = sessions[0], len(sessions) - 1
    out = data / "reports" / (f"{first.parent.name}_{first.name}" + f"_and_{others}_more" * bool(others))
    command = [sys.executable, "-P", "-m", "rig", "analyze", *map(str, sessions), "--out", str(out)]
    finished = subprocess.run(command, capture_output=True, encoding="utf-8", stdin=subprocess.DEVNULL)
    if finished.returncode:
        raise UserError(f"No report was made. {finished.stderr.strip().rpartition(chr(10))[2]}")
    return out / "report.html"
