"""What people record about a mouse, and what must hold before it is run."""

from datetime import date
from pathlib import Path
from typing import Any

from protocols.errors import UserError, unknown
from rig.care.days import Day, Diary
from rig.care.history import Run
from rig.care.register import DATED_FIELDS, Entry, Logged, Register
from rig.care.spouts import Spouts
from rig.care.subject import MAX_WEIGHT_G, MIN_WEIGHT_G

_MAX_TOP_UP_ML = 5.0
_PLAUSIBLE_PERCENT = (65, 130)
_COMPARED_WITHIN_DAYS = 14
_LATE_ENTRY_DAYS = 14


class Underweight(UserError):
    """The stop that only a recorded override passes."""


def weight_queries(data: Path, name: str, weight_g: float, day: date | None = None) -> list[str]:
    """Reasons to look at the scale again, before the weight is recorded."""
    _check_weight(weight_g)
    diary = Diary(data, name)
    then = diary.on(day or date.today())
    return _entry_queries(then) + _odd_weight(diary, then, weight_g)


def top_up_queries(data: Path, name: str, water_ml: float, day: date | None = None) -> list[str]:
    """Reasons to think that this water is mistyped or another mouse's, which would hide that a mouse has had none."""
    _check_top_up(water_ml)
    then = Diary(data, name).on(day or date.today())
    queries = _entry_queries(then)
    if then.top_up_ml and not then.owed_ml:
        queries.append(f"{then.subject.id} already has a top-up of {then.top_up_ml:.2f} ml, and is owed nothing.")
    if water_ml >= 2 * then.lab.min_water_ml:
        queries.append(f"{water_ml:g} ml is twice a day's minimum or more.")
    return queries


def _entry_queries(day: Day) -> list[str]:
    late_days = (date.today() - day.day).days
    queries = [f"{day.day} was {late_days} days ago."] * (late_days > _LATE_ENTRY_DAYS)
    return queries + [f"{day.subject.id} is retired."] * (day.status == "retired")


def _odd_weight(diary: Diary, day: Day, weight_g: float) -> list[str]:
    subject, last = day.subject, diary.last_weighed(day.day)
    if last and last.weight_g and (day.day - last.day).days <= _COMPARED_WITHIN_DAYS:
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
        state = "on free water" if today.status == "free" else "retired"
        queries.append(f"{mouse} is {state}, so no top-up will be asked for. If it is restricted, change its status.")
    return queries


def weigh(data: Path, name: str, weight_g: float, day: date | None = None, person: str = "") -> Day:
    """The day's weight given again, as at a second try to start, is not a second weighing."""
    _check_weight(weight_g)
    if (known := Diary(data, name).on(day or date.today())).weight_g == weight_g:
        return known
    return _log(data, name, day, Logged.WEIGHT, value=weight_g, person=person)


def top_up(data: Path, name: str, water_ml: float, day: date | None = None, person: str = "") -> Day:
    _check_top_up(water_ml)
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


def strikable(diary: Diary) -> dict[str, Entry | Run]:
    """A change to the register is undone by another change, and not by striking it out."""
    fixed = (*DATED_FIELDS, Logged.EDIT, Logged.STRUCK)
    listed = ((key, each) for key, each in diary.listed().items() if key not in diary.struck)
    return {key: each for key, each in listed if isinstance(each, Run) or each.kind not in fixed}


def strike_out(data: Path, name: str, entry: int | str, reason: str, person: str = "") -> Day:
    """An entry, or a session that was run under the wrong mouse, stays in the log and no longer counts."""
    diary = Diary(data, name)
    if (found := strikable(diary).get(str(entry))) is None:
        raise UserError(f"{diary.subject.id} has no entry {entry} that can be struck out. See `cuerig subjects log`.")
    kind = Logged.SESSION_STRUCK if isinstance(found, Run) else Logged.STRUCK
    reason = _required(reason, "Say why the entry is wrong.")
    return _log(data, name, found.day, kind, note=reason, person=person, about=str(entry))


def needs_test_drop(data: Path, rig: str) -> bool:
    return not Spouts(Register(data)).tested_now(rig)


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
        diary.register.log([Entry("", run.day, Logged.SPOUT_BLOCKED, None, run.started_at, person, run.rig)])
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
    weighs = "weighs" if day.day == date.today() else f"on {day.day} weighed"
    again = " A day's lowest weight counts, so strike it out if it was mistyped." * (len(day.values(Logged.WEIGHT)) > 1)
    return (
        f"{day.subject.id} {weighs} {day.weight_g:g} g, which is {day.shown_percent} of its baseline and below the "
        f"limit of {day.lab.weight_limit_percent:g}%. Give it water, and follow your licence.{again}"
    )


def check_past(day: date) -> None:
    if day > date.today():
        raise UserError(f"{day} is in the future. Check the date.")


def _log(data: Path, name: str, day: date | None, kind: Logged, **fields: Any) -> Day:
    register, day = Register(data), day or date.today()
    check_past(day)
    register.log([Entry(register.subject(name).id, day, kind, **fields)])
    return Diary(data, name).on(day)


def _check_weight(weight_g: float) -> None:
    if not MIN_WEIGHT_G <= weight_g <= MAX_WEIGHT_G:
        raise UserError(
            f"{weight_g:g} g is not the weight of a mouse. Give it in grams, {MIN_WEIGHT_G:g} to {MAX_WEIGHT_G:g}."
        )


def _check_top_up(water_ml: float) -> None:
    if not 0 < water_ml <= _MAX_TOP_UP_ML:
        raise UserError(f"{water_ml:g} ml is not a top-up for a mouse. Give it in ml, up to {_MAX_TOP_UP_ML:g}.")


def _required(text: str, problem: str) -> str:
    if not text.strip():
        raise UserError(problem)
    return text.strip()
