"""What people record about a mouse, and what must hold before it is run."""

from datetime import date
from pathlib import Path
from typing import Any

from protocols.errors import UserError, unknown
from rig.care.days import Day, Diary, tested_rigs
from rig.care.register import Entry, Logged, Register, key_of, standing
from rig.care.subject import MAX_WEIGHT_G, MIN_WEIGHT_G

MAX_TOP_UP_ML = 5.0
_PLAUSIBLE_PERCENT = (65, 130)
_COMPARED_WITHIN_DAYS = 14


class Underweight(UserError):
    """The stop that only a recorded override passes."""


def weight_queries(data: Path, name: str, weight_g: float, day: date | None = None) -> list[str]:
    """Reasons to look at the scale again, before the weight is recorded."""
    _check_weight(weight_g)
    diary = Diary(data, name)
    subject, last = diary.subject, diary.last_weighed(day)
    if last and last.weight_g and ((day or date.today()) - last.day).days <= _COMPARED_WITHIN_DAYS:
        change = 100 * (weight_g / last.weight_g - 1)
        if abs(change) <= diary.lab.query_change_percent:
            return []
        way = "more" if change > 0 else "less"
        return [f"{weight_g:g} g is {abs(change):.0f}% {way} than {subject.id}'s {last.weight_g:g} g on {last.day}."]
    percent = subject.percent(weight_g)
    if percent is not None and not _PLAUSIBLE_PERCENT[0] <= percent <= _PLAUSIBLE_PERCENT[1]:
        return [f"{weight_g:g} g is {percent:.0f}% of {subject.id}'s baseline."]
    return []


def run_queries(data: Path, name: str) -> list[str]:
    """Reasons to think that this is the wrong mouse."""
    today = Diary(data, name).today()
    mouse, queries = today.subject.id, []
    if today.was_run:
        last = [each.run for each in today.sessions if each.run.trials][-1]
        queries.append(f"{mouse} was already run today, at {last.started_at[11:16]}, for {last.trials} trials.")
    if today.status != "restricted":
        queries.append(f"{mouse} is {'on free water' if today.status == 'free' else 'retired'}.")
    return queries


def weigh(data: Path, name: str, weight_g: float, day: date | None = None, person: str = "") -> Day:
    """The day's weight given again, as at a second try to start, is not a second weighing."""
    _check_weight(weight_g)
    if (known := Diary(data, name).on(day or date.today())).weight_g == weight_g:
        return known
    return _log(data, name, day, Logged.WEIGHT, value=weight_g, person=person)


def top_up(data: Path, name: str, water_ml: float, day: date | None = None, person: str = "") -> Day:
    if not 0 < water_ml <= MAX_TOP_UP_ML:
        raise UserError(f"{water_ml:g} ml is not a top-up for a mouse. Give it in ml, up to {MAX_TOP_UP_ML:g}.")
    return _log(data, name, day, Logged.TOP_UP, value=water_ml, person=person)


def note(data: Path, name: str, text: str, day: date | None = None, person: str = "") -> Day:
    return _log(data, name, day, Logged.NOTE, note=_required(text, "The note is empty. Type it."), person=person)


def override(data: Path, name: str, person: str, reason: str) -> Day:
    """Lets the mouse run today, down to the weight that it has now."""
    today = Diary(data, name).today()
    if not today.underweight:
        raise UserError(f"{today.subject.id} has no weight below the limit today, so there is nothing to override.")
    person = _required(person, "An override needs the name of the person who answers for it.")
    reason = _required(reason, "An override needs a reason.")
    return _log(data, name, None, Logged.OVERRIDE, value=today.weight_g, note=reason, person=person)


def strike_out(data: Path, name: str, number: int, reason: str, person: str = "") -> Day:
    """The entry stays in the log, and no longer counts."""
    register = Register(data)
    subject = register.subject(name)
    entry = next((each for each in standing(register.entries(subject.id)) if each.number == number), None)
    if entry is None or entry.kind in (Logged.STATUS, Logged.EDIT):
        raise UserError(f"{subject.id} has no entry {number} that can be struck out. See `cuerig subjects log`.")
    reason = _required(reason, "Say why the entry is wrong.")
    return _log(data, name, entry.day, Logged.STRUCK, note=reason, person=person, about=str(number))


def needs_test_drop(data: Path, rig: str) -> bool:
    return (date.today(), key_of(rig)) not in tested_rigs(Register(data))


def confirm_test_drop(data: Path, rig: str, person: str = "") -> None:
    """Someone saw water come out of this rig's spout today."""
    Register(data).log([Entry("", date.today(), Logged.TEST_DROP, person=person, about=rig)])


def confirm_water(data: Path, name: str, session: str, came: bool, person: str = "") -> Day:
    """Records what a check of the spout found after a session, which is named by its folder."""
    diary = Diary(data, name)
    runs = {run.name: run for run in diary.history.runs}
    if session not in runs:
        raise unknown("session", session, runs) if runs else UserError(f"{name} has no sessions.")
    run = runs[session]
    if not came:  # the rig needs a new test drop before it is trusted again
        drops = [each for each in standing(diary.register.entries("")) if each.day == run.day]
        numbers = [str(each.number) for each in drops if key_of(each.about) == key_of(run.rig)]
        diary.register.log(Entry("", run.day, Logged.STRUCK, None, "blocked", person, number) for number in numbers)
    elif run.day == date.today() and needs_test_drop(data, run.rig):
        confirm_test_drop(data, run.rig, person)  # the check was one
    kind = Logged.WATER_CAME if came else Logged.SPOUT_BLOCKED
    return _log(data, name, run.day, kind, person=person, about=session)


def fit_to_run(data: Path, name: str) -> Day:
    """Today, for a mouse that may be run. Raises Underweight or another UserError for one that may not."""
    today = Diary(data, name).today()
    mouse = today.subject.id
    if today.subject.baseline_g is None:
        raise UserError(
            f"{mouse} has no baseline weight, so its limit is unknown. "
            "Give it in the window, or with `cuerig subjects edit --baseline`."
        )
    if today.weight_g is None:
        raise UserError(f"{mouse} has not been weighed today. Give its weight (`--weight` on the command line).")
    if today.underweight and not today.overridden:
        raise Underweight(f"{below_limit(today)} It cannot be run without a recorded override.")
    return today


def below_limit(day: Day) -> str:
    return (
        f"{day.subject.id} weighs {day.weight_g:g} g, which is {day.shown_percent} of its baseline and below the "
        f"limit of {day.lab.weight_limit_percent:g}%. Give it water, and follow your licence."
    )


def _log(data: Path, name: str, day: date | None, kind: Logged, **fields: Any) -> Day:
    register, day = Register(data), day or date.today()
    if day > date.today():
        raise UserError(f"{day} is in the future. Check the date.")
    register.log([Entry(register.subject(name).id, day, kind, **fields)])
    return Diary(data, name).on(day)


def _check_weight(weight_g: float) -> None:
    if not MIN_WEIGHT_G <= weight_g <= MAX_WEIGHT_G:
        raise UserError(
            f"{weight_g:g} g is not the weight of a mouse. Give it in grams, {MIN_WEIGHT_G:g} to {MAX_WEIGHT_G:g}."
        )


def _required(text: str, problem: str) -> str:
    if not text.strip():
        raise UserError(problem)
    return text.strip()
