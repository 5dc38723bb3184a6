"""A mouse's records as the rows of text that the window, the command line and the vet's log all show."""

from collections.abc import Iterator, Sequence
from datetime import date, timedelta
from typing import NamedTuple

from protocols.words import counted
from rig.care.days import Day, Diary, SessionWater
from rig.care.history import Run
from rig.care.register import Entry, Logged
from rig.care.subject import STATUS_TITLES

DAY_HEADINGS = ("Weight (g)", "Of baseline", "Sessions (ml)", "Top-up (ml)", "Total (ml)")
_MOST_LISTED = 24


class LogRow(NamedTuple):
    day: str
    figures: tuple[str, ...]  # under DAY_HEADINGS
    remarks: str
    alarming: bool


def listed(items: Sequence[str]) -> str:
    """Few enough to fit a message."""
    more = len(items) - _MOST_LISTED
    return ", ".join(items[:_MOST_LISTED]) + f" and {more} more" * (more > 0)


def figures(day: Day) -> tuple[str, ...]:
    water = (f"{ml:.2f}" if ml else "" for ml in (day.session_ml, day.top_up_ml, day.water_ml))
    return ("" if day.weight_g is None else f"{day.weight_g:.1f}", day.shown_percent, *water)


def to_do(day: Day, left_over: Sequence[str] = ()) -> str:
    needs = ", ".join(day.to_do) or ("done" if day.status == "restricted" else STATUS_TITLES[day.status].lower())
    if day.underweight:
        needs = f"BELOW THE LIMIT{', overridden' * day.overridden}; {'tell the vet' if needs == 'done' else needs}"
    return "; ".join((*left_over, needs))


def colony(diaries: list[Diary]) -> str:
    """How far the day's work has come."""
    days = [diary.today() for diary in diaries]
    restricted = [day for day in days if day.status == "restricted"]
    counts = {
        "below the limit": sum(day.underweight for day in days),
        "overdue": sum(bool(diary.left_over()) for diary in diaries),
        "not weighed": sum(day.weight_g is None for day in restricted),
        "not run": sum("run" in day.to_do for day in restricted),
        "owed water": sum(day.owed_ml > 0 for day in restricted),
        "without a baseline": sum(day.subject.baseline_g is None for day in restricted),
    }
    free = sum(day.status == "free" for day in days)
    done = f"every {'restricted ' * bool(free)}mouse is weighed and watered"
    done = done if restricted else "no mouse is on restricted water"
    work = ", ".join(f"{count} {what}" for what, count in counts.items() if count) or done
    return work + f"; {free} on free water" * bool(free)


def owed(day: Day) -> str:
    when = "today" if day.day == date.today() else f"on {day.day}"
    return f"{day.subject.id} has had {day.water_ml:.2f} ml {when}, and is owed {day.owed_ml:.2f} ml."


def doubt(water: SessionWater) -> str:
    return f"{water.run.water_ml:.2f} ml from {water.run.started_at[11:16]} is not counted, as {water.doubt}"


def details(diary: Diary) -> str:
    subject = diary.subject
    parts = [
        f"sex {subject.sex}" if subject.sex == "unknown" else subject.sex,
        subject.strain,
        f"born {subject.birth_date}" if subject.birth_date else "",
        f"baseline {subject.baseline_g:g} g" if subject.baseline_g else "no baseline",
        f"implant {subject.implant_g:g} g" if subject.implant_g else "",
        f"go is the {subject.go_tone} tone",
        STATUS_TITLES[diary.today().status].lower(),
    ]
    return ", ".join(filter(None, parts))


def describe(entry: Entry | Run) -> str:
    if isinstance(entry, Run):
        return f"Session at {entry.started_at[11:16]}: {counted(entry.trials, 'trial')}, {entry.water_ml:.2f} ml"
    what = {
        Logged.WEIGHT: f"Weighed {entry.value} g",
        Logged.TOP_UP: f"Top-up of {entry.value} ml",
        Logged.DAY_TOTAL: f"{entry.value} ml in all",
        Logged.FREE_WATER: "Free water",
        Logged.OVERRIDE: f"Weight limit overridden at {entry.value} g",
        Logged.WATER_CAME: f"Spout checked after {entry.about}: water came",
        Logged.SPOUT_BLOCKED: f"Spout checked after {entry.about}: blocked",
        Logged.SESSION_STRUCK: f"Session {entry.about} struck out",
        Logged.STRUCK: f"Entry {entry.about} struck out",
    }.get(entry.kind, "")
    return ": ".join(filter(None, (what, entry.note))) + _source(entry)


def _source(entry: Entry) -> str:
    written = entry.written_at[:10]
    late = f"entered {written}" * (written > str(entry.day))
    source = "imported" if entry.about == "import" else ", ".join(filter(None, (entry.person, late)))
    return f" ({source})" if source else ""


def log_rows(diary: Diary, since: date = date.min) -> Iterator[LogRow]:
    """A row for each day with a record, and one for each stretch of restriction without any, up to yesterday."""
    by_number = {str(entry.number): entry for entry in diary.entries}
    struck: dict[date, list[str]] = {}
    for entry in diary.entries:
        if entry.kind == Logged.STRUCK and entry.day <= date.today():
            text = f"{describe(by_number[entry.about])}, struck out: {entry.note}{_source(entry)}"
            struck.setdefault(entry.day, []).append(text)
    dates = sorted({day.day for day in diary.days()} | set(struck))
    for when, following in zip(dates, [*dates[1:], date.today()], strict=False):
        if when >= since:
            day = diary.on(when)
            alarms = _alarms(day)
            remarks = [*alarms, *_remarks(day), *struck.get(when, [])]
            yield LogRow(str(when), figures(day), "; ".join(remarks), bool(alarms))
        first, last = max(when + timedelta(1), since), following - timedelta(1)
        if first <= last:
            status = diary.on(first).status
            stretch = str(first) if first == last else f"{first} to {last}"
            remark = "No record" if status == "restricted" else STATUS_TITLES[status]
            yield LogRow(stretch, ("",) * len(DAY_HEADINGS), remark, status == "restricted")


def _alarms(day: Day) -> list[str]:
    alarms = [f"Below the limit of {day.lab.weight_limit_percent:g}%"] * day.underweight
    if day.owed_ml:
        alarms.append(f"{day.owed_ml:.2f} ml short of the minimum" if day.water_ml else "No water recorded")
    return alarms


def _remarks(day: Day) -> list[str]:
    remarks = [doubt(each) for each in day.sessions if each.doubt]
    weights_g = day.values(Logged.WEIGHT)
    remarks += ["Not weighed"] * (not weights_g and day.status == "restricted")
    remarks += [f"Weighed {', '.join(map(str, weights_g))} g"] * (len(weights_g) > 1)
    in_columns = (Logged.WEIGHT, Logged.TOP_UP, Logged.DAY_TOTAL)
    return remarks + [describe(entry) for entry in day.entries if entry.kind not in in_columns]
