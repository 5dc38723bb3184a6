"""What is due to a mouse after its session. It is a bar and no dialog, so that other boxes' buttons go on working."""

from collections.abc import Callable
from pathlib import Path

from PyQt6.QtCore import Qt
from PyQt6.QtWidgets import QFrame, QWidget

from protocols.errors import UserError
from rig.care import wording
from rig.care.days import Day, Diary
from rig.gui import theme
from rig.gui.background import repeatedly
from rig.gui.care import entries

_LOOK_MS = 3_000


class Due(QFrame):
    """It goes once the mouse is owed nothing, wherever that was recorded."""

    def __init__(self, data: Path, name: str) -> None:
        super().__init__()
        self._data, self._name = data, name
        self._asking = False
        self.setStyleSheet(
            f"Due {{ background: {theme.CARD}; border: 1px solid {theme.WARNING}; border-radius: 6px; }}"
        )
        self.text = theme.label(role="warning", wrap=True)
        self.check = theme.button("Check the spout…", lambda: self._ask(entries.check_spout), "primary")
        self.top_up = theme.button("Top-up…", lambda: self._ask(entries.give_top_up))
        later = theme.button("Later", self.deleteLater)
        for button in (self.check, self.top_up, later):
            button.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        layout = theme.row(self.check, self.top_up, later)
        layout.insertWidget(0, self.text, 1)
        layout.setContentsMargins(14, 4, 6, 4)
        self.setLayout(layout)
        self.hide()
        repeatedly(self, _LOOK_MS, self._today, self._draw, self._complain)

    def _today(self) -> Day:
        return Diary(self._data, self._name).today()

    def _ask(self, dialog: Callable[[QWidget, Path, str], None]) -> None:
        self._asking = True
        try:
            dialog(self, self._data, self._name)
            self._asking = False
            self._draw(self._today())
        except UserError as error:
            self._asking = False
            self._complain(str(error))

    def _draw(self, today: Day) -> None:
        if self._asking:  # deleting the bar would take its open dialog with it
            return
        doubts = [f"{wording.doubt(each)}." for each in today.sessions if each.open]
        self.text.setText(" ".join([wording.owed(today), *doubts]))
        self.check.setVisible(bool(doubts))
        self.top_up.setVisible(today.owed_ml > 0)
        theme.set_role(self.top_up, "" if doubts else "primary")
        self.setVisible(due := bool(doubts or today.owed_ml))
        if not due:
            self.deleteLater()

    def _complain(self, problem: str) -> None:
        self.text.setText(f"{self._name}: {problem}")
        self.show()
