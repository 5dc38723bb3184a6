"""The Mice page: the register, with each mouse's weight chart and log."""

from datetime import date
from pathlib import Path

import pyqtgraph as pg
from PyQt6.QtCore import QUrl
from PyQt6.QtGui import QDesktopServices

from analysis.colours import PLAYERS
from analysis.record import folder_name
from rig.care import wording
from rig.care.days import Diary, diaries
from rig.gui import chart, theme
from rig.gui.background import in_background
from rig.gui.care import subject_form, water
from rig.gui.care.page import CarePage, TextTable

_MOST_TICKS = 8


class MicePage(CarePage):
    def __init__(self, data: Path) -> None:
        super().__init__(data)
        self._diaries: dict[str, Diary] = {}
        self._added: str | None = None
        self.table = TextTable({"Mouse": 130}, "Status")
        self.table.picked.connect(self._show_selected)
        self.title, self.details = theme.label(role="title"), theme.label(role="muted", wrap=True)
        self.log = TextTable({"Date": 200} | dict.fromkeys(wording.DAY_HEADINGS, 104), "Remarks")
        self.log.picked.connect(self._show_remarks)
        self.chart = chart.plot("Date", "Weight (g)")
        self.chart.addLegend(offset=(-1, 1), colCount=3, labelTextColor=theme.MUTED)
        register = theme.card(
            theme.column(
                self.table,
                theme.button("Add a mouse…", lambda: self.act(self._add)),
                theme.button("Import a spreadsheet…", lambda: self.act(self._import)),
                theme.button("Vet's log of every mouse", lambda: self._print(list(self._diaries.values()), "all")),
            )
        )
        register.setFixedWidth(300)
        buttons = theme.row(
            self.mouse_button("Edit…", subject_form.edit_mouse),
            self.mouse_button("Weigh…", water.weigh),
            self.mouse_button("Top-up…", water.give_top_up),
            self.mouse_button("Note…", water.add_note),
            self.mouse_button("Strike out an entry…", water.strike_out),
            None,
            self.mouse_button("Vet's log", lambda _, __, name: self._print([self._diaries[name]], name)),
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
        titles = wording.STATUS_TITLES
        self.table.fill([((name, titles[each.subject.status]), theme.MUTED) for name, each in self._diaries.items()])
        self.table.select(self._added or self.table.selected or next(iter(self._diaries), None))
        self._added = None if self._added in self._diaries else self._added
        self._show_selected()

    def _show_selected(self) -> None:
        self.enable_buttons()
        diary = self._diaries.get(self.table.selected or "")
        self.chart.clear()
        if diary is None:
            self.title.setText("No mice yet")
            self.details.setText("Add a mouse or import a spreadsheet. Its weight chart and its log appear here.")
            self.chart.setVisible(False)
            self.log.fill([])
            return
        self.title.setText(diary.subject.id)
        self.details.setText(wording.details(diary.subject))
        rows = reversed(list(wording.log_rows(diary)))
        self.log.fill(
            [((day, *figures, text), theme.WARNING if bad else theme.TEXT) for day, figures, text, bad in rows]
        )
        self._draw(diary)

    def _show_remarks(self) -> None:
        """In full, since the column may cut them short."""
        theme.say(self.message, next((cells[-1] for cells, _ in self.log.rows if cells[0] == self.log.selected), ""))

    def _draw(self, diary: Diary) -> None:
        weighed = {day.day: day.weight_g for day in diary.days() if day.weight_g is not None}
        days = [day.toordinal() for day in weighed or [date.today()]]
        span = (days[0] - 3, days[-1] + 3)
        ticks = range(days[-1], span[0], -1 - (span[1] - span[0]) // _MOST_TICKS)
        self.chart.getAxis("bottom").setTicks([[(day, str(date.fromordinal(day))) for day in ticks]])
        self.chart.setVisible(True)
        self.chart.setTitle(None if weighed else "Weights appear here once it has been weighed", color=theme.MUTED)
        shown_g, colour = list(weighed.values()), PLAYERS["mouse"]
        if weighed:
            dots = {"symbol": "o", "symbolSize": 6, "symbolBrush": colour, "symbolPen": None}
            self.chart.addItem(pg.PlotDataItem(days, list(shown_g), pen=chart.pen(colour, 1), name="Weight", **dots))
        limit = diary.lab.weight_limit_percent
        for percent, name, colour in ((100, "Baseline", theme.MUTED), (limit, f"{limit:g}% limit", theme.BAD)):
            if weight_g := diary.subject.weight_at_g(percent):
                self.chart.plot(span, [weight_g] * 2, pen=chart.pen(colour, 1, dashed=True), name=name)
                shown_g.append(weight_g)
        low_g, high_g = min(shown_g, default=20), max(shown_g, default=25)
        self.chart.setXRange(*span, padding=0)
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

    def _print(self, chosen: list[Diary], name: str) -> None:
        out = self.data / "logs" / f"{date.today()}_{folder_name(name)}.html"

        def work() -> None:
            from rig.care.vet_log import write_vet_log

            write_vet_log(chosen, out)

        def done(_: None) -> None:
            theme.say(self.message, f"The log is in {out}. Print it from your browser.", "good")
            QDesktopServices.openUrl(QUrl.fromLocalFile(str(out)))

        theme.say(self.message, "Writing the log…", "muted")
        in_background(self, work, done, self.complain)
