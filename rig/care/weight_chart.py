"""The lines of a mouse's weight chart, which the window and the vet's log both draw. Days are ordinals."""

from datetime import date
from typing import NamedTuple

from rig.care.days import Diary

_MOST_TICKS = 8
_MARGIN_DAYS = 3


class Line(NamedTuple):
    name: str
    days: list[float]
    weights_g: list[float]


class WeightChart(NamedTuple):
    weights: Line
    levels: list[Line]  # the baseline and the limit as the scale shows them, implant included; none without a baseline
    span: tuple[int, int]
    ticks: dict[int, str]


def weight_chart(diary: Diary, since: date = date.min) -> WeightChart | None:
    days = [day for day in diary.days() if day.day >= since]
    weighed = {day.day.toordinal(): day.weight_g for day in days if day.weight_g is not None}
    if not weighed:
        return None
    first, last = min(weighed), max(weighed)
    span = (first - _MARGIN_DAYS, last + _MARGIN_DAYS)
    ticks = range(last, span[0], -1 - (span[1] - span[0]) // _MOST_TICKS)
    shown = [day for day in days if first <= day.day.toordinal() <= last]
    edges = [span[0], *(day.day.toordinal() - 0.5 for day in shown[1:]), span[1]]
    limit, levels = diary.lab.weight_limit_percent, []
    baseline = "Baseline" + " + implant" * any(day.subject.implant_g for day in shown)
    for percent, name in ((100, baseline), (limit, f"{limit:g}% limit")) if diary.subject.baseline_g else ():
        steps_g = [day.subject.weight_at_g(percent) or 0 for day in shown for _ in range(2)]
        levels.append(Line(name, [edge for edge in edges for _ in range(2)][1:-1], steps_g))
    weights = Line("Weight", list(weighed), list(weighed.values()))
    return WeightChart(weights, levels, span, {day: str(date.fromordinal(day)) for day in ticks})
