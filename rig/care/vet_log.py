"""The printable log: one sheet for each mouse, with its weights, water and every exception."""

from datetime import date, datetime, timedelta
from pathlib import Path
from typing import Any

from markupsafe import Markup

from analysis.colours import OUTCOMES, PLAYERS
from analysis.pages import write_page
from analysis.pages.figures import embed, new_figure
from protocols.errors import UserError
from rig.care import wording
from rig.care.days import Day, Diary


def write_vet_log(diaries: list[Diary], out: Path, since: date = date.min) -> None:
    if not diaries:
        raise UserError("The register has no mice. Add one first.")
    sheets = [
        {
            "id": diary.subject.id,
            "details": wording.details(diary.subject),
            "rows": list(wording.log_rows(diary, since)),
            "chart": _chart([day for day in diary.days() if day.day >= since and day.weight_g is not None]),
            "unreadable": diary.history.unreadable,
        }
        for diary in diaries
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


def _chart(days: list[Day]) -> Markup | None:
    if not days:
        return None
    figure, (axes,) = new_figure(height_in=2.0)
    # Fixed margins: working them out would double the time that a colony's log takes.
    figure.set_layout_engine(None)
    figure.subplots_adjust(0.06, 0.2, 0.86, 0.96)
    dates: Any = [day.day for day in days]
    axes.plot(dates, [day.weight_g or 0 for day in days], "o-", color=PLAYERS["mouse"], label="Weight")
    subject, limit = days[0].subject, days[0].lab.weight_limit_percent
    for percent, label, colour in (
        (100, "Baseline", OUTCOMES["miss"]),
        (limit, f"{limit:g}% limit", OUTCOMES["premature"]),
    ):
        if weight_g := subject.weight_at_g(percent):
            axes.axhline(weight_g, color=colour, linestyle="--", linewidth=1, label=label)
    axes.set_xlim(dates[0] - timedelta(3), dates[-1] + timedelta(3))
    axes.tick_params("x", labelsize=7)
    axes.set_ylabel("Weight (g)")
    axes.legend(loc="upper left", bbox_to_anchor=(1, 1))
    return embed(figure, f"The weight of {subject.id} by date")
