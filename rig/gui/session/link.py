"""The window's connection to one engine. Health and faults come this way, so a bad disk cannot hide them."""

import time
from dataclasses import replace
from pathlib import Path
from typing import Any

from PyQt6.QtCore import QObject, pyqtSignal

from rig.engine.status import Status
from rig.gui.background import in_background, repeatedly
from rig.session.remote import Remote
from rig.session.running import address_of

_STATUS_GAP_MS = 100
_CLOSES_WITHIN_S = 3.0


class Link(QObject):
    changed = pyqtSignal(Status)
    ended = pyqtSignal()
    refused = pyqtSignal(str)  # empty once a command is carried out

    def __init__(self, parent: QObject, session: Path) -> None:
        super().__init__(parent)
        self.remote, self.status = Remote(session), Status("starting")
        repeatedly(self, _STATUS_GAP_MS, self._ask, self._hear, self.refused.emit, lambda: not self.status.over)

    def send(self, command: str, **arguments: Any) -> None:
        in_background(
            self, lambda: self.remote.send(command, **arguments), lambda _: self.refused.emit(""), self.refused.emit
        )

    def _ask(self) -> Status:
        status = self.remote.status()
        # The end is told once the record is whole, since the day's water and the report are read from it.
        until_s = time.monotonic() + _CLOSES_WITHIN_S
        while status.over and address_of(self.remote.session) and time.monotonic() < until_s:
            time.sleep(0.05)
        return status

    def _hear(self, status: Status) -> None:
        self.status = status = replace(status, warnings=[]) if status.over else status
        self.changed.emit(status)
        if status.over:
            self.remote.close()
            self.ended.emit()
