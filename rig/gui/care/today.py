"""The Today page: who has not yet been weighed, run or watered."""

from datetime import date
from pathlib import Path
from typing import NamedTuple

from PyQt6.QtCore import QTimer, pyqtSignal

from protocols.errors import UserError
from rig.care import wording
from rig.care.copying import describe_copies, start_copying
from rig.care.days import Day, diaries
from rig.care.shaping import propose
from rig.gui import theme
from rig.gui.care import entries, subject_form
from rig.gui.care.page import CarePage, TextTable

_REFRESH_MS = 30_000
_FIRST_COPY_MS, _COPY_MS = 10_000, 600_000


class _Mouse(NamedTuple):
    day: Day
    left_over: list[str]
    stage: str
    remarks: list[str]


class TodayPage(CarePage):
    run_requested = pyqtSignal(str)

    def __init__(self, data: Path) -> None:
        super().__init__(data)
        self._mice: dict[str, _Mouse] = {}
        self.summary = theme.label("Reading the register…", "title", wrap=True)
        self.remarks = theme.label(wrap=True)
        self.remarks.setMinimumHeight(40)
        self.copies = theme.label(role="muted", wrap=True)
        widths_px = {"Mouse": 110} | dict.fromkeys(wording.DAY_HEADINGS, 100) | {"Next session": 220}
        self.table = TextTable(widths_px, "To do", several=True)
        self.table.picked.connect(self._show_selected)
        run = self.mouse_button("Run this mouse", lambda _, __, name: self.run_requested.emit(name))
        theme.set_role(run, "primary")
        self.table.doubleClicked.connect(run.click)
        buttons = theme.row(
            run,
            self.mouse_button("Weigh…", entries.weigh, several=True),
            self.mouse_button("Top-up…", entries.give_top_up, several=True),
            self.mouse_button("Check the spout…", entries.check_spout),
            self.mouse_button("Status…", subject_form.change_status, several=True),
            None,
            theme.button("Add a mouse…", lambda: self.act(lambda: subject_form.add_mouse(self, data))),
            theme.button("Lab settings…", lambda: self.act(self._edit_lab)),
        )
        card = theme.card(theme.column(self.table, self.remarks))
        layout = theme.column(self.summary, card, buttons, self.message, self.copies)
        layout.setStretchFactor(card, 1)
        layout.setContentsMargins(12, 12, 12, 12)
        self.setLayout(layout)
        timer = QTimer(self)
        timer.timeout.connect(lambda: self.refresh() if self.isVisible() else None)
        timer.start(_REFRESH_MS)
        self._copy_timer = QTimer(self)
        self._copy_timer.timeout.connect(self._copy)
        self._copy_timer.start(_FIRST_COPY_MS)

    def load(self) -> tuple[dict[str, _Mouse], str, tuple[str, bool]]:
        mice, present = {}, [diary for diary in diaries(self.data) if diary.subject.status != "retired"]
        for diary in present:
            day, name = diary.today(), diary.subject.id
            try:
                proposal = propose(self.data, name)
                stage, reason = proposal.title, f"{proposal.title}. {proposal.reason}"
            except UserError as error:  # a mistake in the curriculum must not hide who is owed water
                stage, reason = "?", str(error)
            remarks = [reason, *(f"{wording.doubt(each)}." for each in day.sessions if each.doubt)]
            unreadable = (folder.name for folder in diary.history.unreadable if folder.name.startswith(str(day.day)))
            remarks += [f"Session {each} cannot be read." for each in unreadable]
            mice[name] = _Mouse(day, diary.left_over(), stage, remarks)
        return mice, wording.colony(present), describe_copies(self.data)

    def show_loaded(self, loaded: tuple[dict[str, _Mouse], str, tuple[str, bool]]) -> None:
        self._mice, progress, (copies, troubled) = loaded
        theme.say(self.copies, copies, "warning" if troubled else "muted")
        self.summary.setText(f"{date.today():%A} {date.today().day} {date.today():%B}: {progress}")
        self.table.fill(
            [
                ((name, *wording.figures(day), stage, wording.to_do(day, left_over)), _colour(day, left_over))
                for name, (day, left_over, stage, _) in self._mice.items()
            ]
        )
        self._show_selected()

    def _edit_lab(self) -> None:
        if subject_form.edit_lab(self, self.data):
            self._copy()

    def _copy(self) -> None:
        start_copying(self.data)
        self._copy_timer.start(_COPY_MS)

    def _show_selected(self) -> None:
        self.enable_buttons()
        if len(self.table.chosen) > 1:
            theme.say(self.remarks, f"{len(self.table.chosen)} mice are selected.", "muted")
        elif mouse := self._mice.get(self.table.selected or ""):
            theme.say(self.remarks, f"{self.table.selected}: {' '.join(mouse.remarks)}")
        elif self._mice:
            hint = "Select a mouse to see why its next session is proposed. Ctrl+A selects all, to weigh or water them."
            theme.say(self.remarks, hint, "muted")
        else:
            theme.say(
                self.remarks, "Add a mouse, or import a spreadsheet on the Mice page, and it appears here.", "muted"
            )


def _colour(day: Day, left_over: list[str]) -> str:
    urgent = day.underweight or day.unconfirmed_ml or left_over
    return theme.BAD if urgent else theme.WARNING if day.to_do else theme.GOOD
