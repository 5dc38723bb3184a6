"""The window's pages. Those with plots are imported and built when first needed, so that the window opens at once."""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Generic, TypeVar

from PyQt6.QtCore import QTimer
from PyQt6.QtGui import QShowEvent
from PyQt6.QtWidgets import QWidget

from rig.gui import theme
from rig.gui.choices import Choices
from rig.gui.start.form import StartForm
from rig.gui.start.recent import RecentSessions

if TYPE_CHECKING:
    from rig.gui.editor.page import EditorPage
    from rig.gui.session.replay import Replay
    from rig.gui.session.running import Running
    from rig.gui.setup.page import SetupPage

Page = TypeVar("Page", bound=QWidget)
_AFTER_FIRST_PAINT_MS = 500


class Home(QWidget):
    def __init__(self, data: Path, choices: Choices) -> None:
        super().__init__()
        self.form, self.recent = StartForm(data, choices), RecentSessions(data)
        self.form.setFixedWidth(600)
        self.setLayout(theme.row(self.form, self.recent))

    def showEvent(self, event: QShowEvent | None) -> None:
        self.form.refresh()
        self.recent.refresh()
        QTimer.singleShot(_AFTER_FIRST_PAINT_MS, self.form.load_virtual_mice)


class Later(QWidget, Generic[Page]):
    def __init__(self, make: Callable[[], Page]) -> None:
        super().__init__()
        self._make = make
        self.page: Page | None = None
        self._place = theme.column()
        self.setLayout(self._place)

    def showEvent(self, event: QShowEvent | None) -> None:
        if self.page is None:
            self.page = self._make()
            self._place.addWidget(self.page)


def mice(data: Path) -> QWidget:
    from rig.gui.care.mice import MicePage

    return MicePage(data)


def protocols(choices: Choices, mouse_is_listening: Callable[[], bool]) -> "EditorPage":
    from rig.gui.editor.page import EditorPage

    return EditorPage(choices, mouse_is_listening)


def set_up(data: Path, choices: Choices) -> "SetupPage":
    from rig.gui.setup.page import SetupPage

    return SetupPage(data, choices)


def running_view() -> type["Running"]:
    from rig.gui.session.running import Running

    return Running


def replay_view() -> type["Replay"]:
    from rig.gui.session.replay import Replay

    return Replay
