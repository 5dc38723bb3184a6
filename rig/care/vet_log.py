"""The printable log: one sheet for each mouse, with its weights, water and every exception."""

from datetime import date, datetime
from pathlib import Path

from markupsafe import Markup

from analysis.colours import OUTCOMES, PLAYERS
from analysis.pages import write_page
from analysis.pages.figures import embed, new_figure
from protocols.errors import UserError
from rig.care import wording
from rig.care.days import Diary
from rig.care.weight_chart import weight_chart


def write_vet_log(diaries: list[Diary], out: Path, since: date = date.min) -> None:
    if not diaries:
        raise UserError("The register has no mice. Add one first.")
    sheets = [
        {
            "id": diary.subject.id,
            "details": wording.details(diary),
            "rows": list(wording.log_rows(diary, since)),
            "chart": _chart(diary, since),
            "unreadable": diary.history.unreadable,
        }
        for diary in diaries
        if len(diaries) == 1 or not _left_before(diary, since)
    ]
    write_page(
        Path(__file__).with_name("vet_log.html"),
        out,
        title="Weight and water log",
        written=f"{datetime.now():%Y-%m-%d %H:%M}",
        lab=diaries[0].lab,
        headings=wording.DAY_HEADINGS,
        sheets=sheets,
    )


def _left_before(diary: Diary, since: date) -> bool:
    return diary.on(since).status == "retired" and all(day.day < since for day in diary.days())


def _chart(diary: Diary, since: date) -> Markup | None:
    if not (chart := weight_chart(diary, since)):
        return None
    figure, (axes,) = new_figure(height_in=2.0)
    # Fixed margins: working them out would double the time that a colony's log takes.
    figure.set_layout_engine(None)
    figure.subplots_adjust(0.06, 0.2, 0.83, 0.96)
    axes.plot(*chart.weights[1:], "o-", color=PLAYERS["mouse"], label=chart.weights.name)
    for line, colour in zip(chart.levels, (OUTCOMES["miss"], OUTCOMES["premature"]), strict=False):
        axes.plot(*line[1:], color=colour, linestyle="--", linewidth=1, label=line.name)
    axes.set_xlim(*chart.span)
    axes.set_xticks(list(chart.ticks), list(chart.ticks.values()), fontsize=7)
    axes.set_ylabel("Weight (g)")
    axes.legend(loc="upper left", bbox_to_anchor=(1, 1))
    return embed(figure, f"The weight of {diary.subject.id} by date")
