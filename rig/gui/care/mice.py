"""The Mice page: the register, with each mouse's weight chart and log."""

from collections.abc import Callable
from datetime import date
from pathlib import Path

import pyqtgraph as pg
from PyQt6.QtCore import QUrl
from PyQt6.QtGui import QDesktopServices
from PyQt6.QtWidgets import QPushButton, QWidget

from analysis.colours import PLAYERS
from analysis.record import folder_name
from rig.care import wording
from rig.care.days import Diary, diaries
from rig.care.subject import typed_date
from rig.care.weight_chart import weight_chart
from rig.gui import chart, theme
from rig.gui.background import in_background
from rig.gui.care import entries, subject_form
from rig.gui.care.forms import Form
from rig.gui.care.page import CarePage, TextTable


class MicePage(CarePage):
    def __init__(self, data: Path) -> None:
        super().__init__(data)
        self._diaries: dict[str, Diary] = {}
        self._added: str | None = None
        self.table = TextTable({"Mouse": 120}, "Status")
        self.table.picked.connect(self._show_selected)
        self.title, self.details = theme.label(role="title"), theme.label(role="muted", wrap=True)
        self.log = TextTable({"Date": 110} | dict.fromkeys(wording.DAY_HEADINGS, 100), "Remarks")
        self.chart = chart.plot("Date", "Weight (g)")
        self.chart.addLegend(offset=(-1, 1), colCount=3, labelTextColor=theme.MUTED)
        register = theme.card(
            theme.column(
                self.table,
                theme.button("Add a mouse…", lambda: self.act(self._add)),
                theme.button("Import a spreadsheet…", lambda: self.act(self._import)),
                theme.button("Vet's log of every mouse…", lambda: self.act(lambda: self._print(*self._diaries))),
            )
        )
        register.setFixedWidth(340)
        buttons = theme.row(
            self.mouse_button("Edit…", subject_form.edit_mouse),
            self.mouse_button("Status…", subject_form.change_status),
            self._day_button("Weigh…", entries.weigh),
            self._day_button("Top-up…", entries.give_top_up),
            self._day_button("Check the spout…", entries.check_spout),
            self._day_button("Note…", entries.add_note),
            self._day_button("Correct an entry…", entries.correct),
            None,
            self.mouse_button("Vet's log…", lambda _, __, name: self._print(name)),
        )
        mouse = theme.column(self.title, self.details, self.chart, self.log, buttons)
        mouse.setStretchFactor(self.chart, 1)
        mouse.setStretchFactor(self.log, 1)
        both = theme.row(register, theme.card(mouse), spacing=12)
        layout = theme.column(both, self.message)
        layout.setStretchFactor(both, 1)
        layout.setContentsMargins(12, 12, 12, 12)
        self.setLayout(layout)

    def load(self) -> list[Diary]:
        return sorted(diaries(self.data), key=lambda diary: diary.subject.status == "retired")

    def show_loaded(self, loaded: list[Diary]) -> None:
        self._diaries = {diary.subject.id: diary for diary in loaded}
        statuses = {name: diary.today().status.capitalize() for name, diary in self._diaries.items()}
        self.table.fill([(cells, theme.MUTED) for cells in statuses.items()])
        self.table.select(self._added or self.table.selected or next(iter(self._diaries), None))
        self._added = None if self._added in self._diaries else self._added
        self._show_selected()

    def _show_selected(self) -> None:
        self.enable_buttons()
        diary = self._diaries.get(self.table.selected or "")
        self.chart.clear()
        if self.title.text() != self.table.selected:
            self.log.select()  # the buttons act on the selected day, which was another mouse's
        if diary is None:
            self.title.setText("No mice yet")
            self.details.setText("Add a mouse or import a spreadsheet. Its weight chart and its log appear here.")
            self.chart.setVisible(False)
            self.log.fill([])
            return
        self.title.setText(diary.subject.id)
        self.details.setText(wording.details(diary))
        rows = reversed(list(wording.log_rows(diary)))
        self.log.fill(
            [((day, *figures, text), theme.WARNING if bad else theme.TEXT) for day, figures, text, bad in rows]
        )
        self._draw(diary)

    def _day_button(self, text: str, dialog: Callable[..., None]) -> QPushButton:
        """Its dialog is for the day that is selected in the log, if any; for a stretch of days, the first."""

        def open_dialog(parent: QWidget, data: Path, name: str) -> None:
            dialog(parent, data, name, day=typed_date(self.log.selected[:10]) if self.log.selected else None)

        return self.mouse_button(text, open_dialog)

    def _draw(self, diary: Diary) -> None:
        lines = weight_chart(diary)
        self.chart.setVisible(bool(lines))
        if not lines:
            self.details.setText(f"{self.details.text()}\nIts weight chart appears here once it has been weighed.")
            return
        self.chart.getAxis("bottom").setTicks([list(lines.ticks.items())])
        (name, days, weights_g), colour = lines.weights, PLAYERS["mouse"]
        dots = {"symbol": "o", "symbolSize": 6, "symbolBrush": colour, "symbolPen": None}
        self.chart.addItem(pg.PlotDataItem(days, weights_g, pen=chart.pen(colour, 1), name=name, **dots))
        for line, colour in zip(lines.levels, (theme.MUTED, theme.BAD), strict=False):
            self.chart.plot(line.days, line.weights_g, pen=chart.pen(colour, 1, dashed=True), name=line.name)
        shown_g = [weight_g for line in (lines.weights, *lines.levels) for weight_g in line.weights_g]
        low_g, high_g = min(shown_g), max(shown_g)
        self.chart.setXRange(*lines.span, padding=0)
        self.chart.setYRange(low_g - 0.5, high_g + 0.5 + 0.25 * (high_g - low_g), padding=0)  # room for the legend

    def _add(self) -> None:
        self._added = subject_form.add_mouse(self, self.data)

    def _import(self) -> None:
        def work() -> str:
            from rig.care.importing import import_sheet

            return str(import_sheet(self.data, path, order)).replace("\n", " ")

        if chosen := subject_form.choose_sheet(self):
            path, order = chosen
            theme.say(self.message, f"Reading {path}…", "muted")
            in_background(
                self, work, lambda text: self.act(lambda: theme.say(self.message, text, "good")), self.complain
            )

    def _print(self, *names: str) -> None:
        out = self.data / "logs" / f"{date.today()}_{folder_name(names[0]) if len(names) == 1 else 'all'}.html"
        firsts: list[date] = []
        form = Form(
            self,
            "Vet's log",
            "A page for each mouse, which opens in your browser to be printed.",
            "Write it",
            lambda answers: firsts.append(typed_date(answers["since"]) if answers["since"] else date.min),
        )
        form.line("since", "From", hint="the first record, or a date such as 2024-02-13")
        if not form.ask():
            return

        def work() -> None:
            from rig.care.vet_log import write_vet_log

            write_vet_log([Diary(self.data, name) for name in names], out, firsts[0])

        def done(_: None) -> None:
            theme.say(self.message, f"The log is in {out}. Print it from your browser.", "good")
            QDesktopServices.openUrl(QUrl.fromLocalFile(str(out)))

        theme.say(self.message, "Writing the log…", "muted")
        in_background(self, work, done, self.complain)
