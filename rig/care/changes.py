"""Changes to a mouse that move its weight limit or the water that it is owed."""

from datetime import date, timedelta
from pathlib import Path
from typing import Any

from protocols.errors import UserError, unknown
from rig.care.days import Diary
from rig.care.register import Entry, Logged, standing
from rig.care.subject import STATUS_TITLES
from rig.care.welfare import check_past

_MOST_FREE_DAYS = 31


def edit(data: Path, name: str, since: date, person: str = "", reason: str = "", **changes: Any) -> None:
    """A lower limit is signed like an override, since it can lift a stop."""
    check_past(since)
    diary = Diary(data, name)
    for old in (diary.subject, diary.on(since).subject):
        was_g, now_g = (each.weight_at_g(diary.lab.weight_limit_percent) or 0 for each in (old, old.changed(**changes)))
        if 0 < now_g < was_g and not (person.strip() and reason.strip()):
            raise UserError(
                f"This lowers {old.id}'s weight limit from {was_g:.1f} to {now_g:.1f} g. Give your name and a reason."
            )
    diary.register.edit(name, person.strip(), reason.strip(), since, **changes)


def set_status(
    data: Path,
    names: list[str],
    status: str,
    since: date,
    until: date | None = None,
    person: str = "",
    reason: str = "",
) -> None:
    """For all the mice or none. Free water `until` a day ends by itself, so that no mouse is forgotten after it."""
    status, person, reason = status.strip().lower(), person.strip(), reason.strip()
    if status not in STATUS_TITLES:
        raise unknown("status", status, STATUS_TITLES)
    if status == "retired" and not reason:
        raise UserError("A retired mouse is no longer listed for water. Give the reason, such as that it died.")
    if until is None:
        check_past(since)
    elif status != "free":
        raise UserError("Only free water has a last day. Leave it out.")
    elif until < since or (until - min(since, date.today())).days >= _MOST_FREE_DAYS:
        raise UserError(f"Free water from {since} to {until} is not 1 to {_MOST_FREE_DAYS} days. Check the dates.")
    diaries = [Diary(data, name) for name in names]
    register = diaries[0].register
    with register.transaction():
        for diary in diaries:
            mouse = diary.subject.id
            if until is None:
                register.edit(mouse, person, reason, since, status=status)
                ended = _free_days_ended(diary, status, since)
                note = f"status set to {status}"
                register.log(Entry(mouse, day, Logged.STRUCK, None, note, person, number) for day, number in ended)
            elif (lasting := diary.on(until).subject.status) != "restricted":
                raise UserError(f"{mouse} is {lasting} with no last day. Set it to restricted first.")
            else:
                days = (since + timedelta(ahead) for ahead in range((until - since).days + 1))
                new = [day for day in days if diary.on(day).status == "restricted"]
                register.log(Entry(mouse, day, Logged.FREE_WATER, None, reason, person) for day in new)


def _free_days_ended(diary: Diary, status: str, since: date) -> list[tuple[date, str]]:
    """Restriction ends the stretch of free water that it falls in; any other status ends all that follow."""
    ended, day = [], since
    for entry in standing(diary.entries):
        if entry.kind == Logged.FREE_WATER and entry.day >= since and (status != "restricted" or entry.day <= day):
            ended.append((entry.day, str(entry.number)))
            day = entry.day + timedelta(1)
    return ended
