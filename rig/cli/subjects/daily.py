"""Commands for a mouse's day: its weight, its water and its next session."""

import sys
from datetime import date
from typing import TYPE_CHECKING, Annotated

import typer

from protocols.errors import UserError
from rig.cli.options import DataOption
from rig.cli.subjects.common import Mouse, Person, Reason, print_table
from rig.cli.weigh_in import Yes, report_doubts, settle
from rig.folders import data_folder

if TYPE_CHECKING:
    from rig.care.days import Day

app = typer.Typer()

When = Annotated[str, typer.Option("--date", metavar="YYYY-MM-DD", help="Or yesterday.")]


@app.command()
def weigh(
    mouse: Mouse,
    grams: Annotated[str, typer.Argument(help="What the scale shows, implant included.")],
    when: When = "today",
    person: Person = "",
    yes: Yes = False,
    data: DataOption = None,
) -> None:
    """Records a weight. Exits 1 if it is below the limit."""
    from rig.care import welfare
    from rig.care.subject import typed_number

    folder, weight_g = data_folder(data), typed_number(grams, "g")
    settle(welfare.weight_queries(folder, mouse, weight_g, _day(when)), yes)
    day = welfare.weigh(folder, mouse, weight_g, _day(when), person)
    _show([day])
    if day.underweight:
        print(welfare.below_limit(day), file=sys.stderr)
        raise typer.Exit(1)


@app.command()
def water(
    mouse: Mouse,
    ml: Annotated[str | None, typer.Argument(help="The top-up that was given. Left out, shows what is owed.")] = None,
    when: When = "today",
    person: Person = "",
    yes: Yes = False,
    data: DataOption = None,
) -> None:
    """Records a top-up of water."""
    from rig.care import welfare
    from rig.care.days import Diary
    from rig.care.subject import typed_number

    if ml is not None:
        water_ml = typed_number(ml, "ml")
        settle(welfare.top_up_queries(data_folder(data), mouse, water_ml, _day(when)), yes)
        welfare.top_up(data_folder(data), mouse, water_ml, _day(when), person)
    _show([Diary(data_folder(data), mouse).on(_day(when))])


@app.command()
def today(data: DataOption = None) -> None:
    """Shows who has not yet been weighed, run or watered."""
    from rig.care import wording
    from rig.care.days import diaries

    mice = [diary for diary in diaries(data_folder(data)) if diary.subject.status != "retired"]
    _show([diary.today() for diary in mice], {diary.subject.id: diary.left_over() for diary in mice})
    print(f"Today: {wording.colony(mice)}.")


@app.command("next")
def next_(
    mouse: Mouse,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Goes by its dry runs.")] = False,
    data: DataOption = None,
) -> None:
    """Proposes a mouse's next stage, with the reason."""
    from rig.care.register import Register
    from rig.care.shaping import propose

    name = mouse if dry_run else Register(data_folder(data)).subject(mouse).id
    proposal = propose(data_folder(data), name, dry_run)
    print(f"{proposal.title}. {proposal.reason}")


@app.command()
def note(mouse: Mouse, text: str, when: When = "today", person: Person = "", data: DataOption = None) -> None:
    """Adds a remark, such as a health check, to the log."""
    from rig.care import welfare

    _show([welfare.note(data_folder(data), mouse, text, _day(when), person)])


@app.command()
def strike(
    mouse: Mouse,
    entry: Annotated[str, typer.Argument(help="Its number in `log`, or a session's name there.")],
    reason: Reason,
    person: Person = "",
    data: DataOption = None,
) -> None:
    """Strikes out a mistaken entry, or another mouse's session. It stays in the log, and no longer counts."""
    from rig.care import welfare

    _show([welfare.strike_out(data_folder(data), mouse, entry, reason, person)])


@app.command()
def override(mouse: Mouse, person: Person, reason: Reason, data: DataOption = None) -> None:
    """Lets a mouse that is below the weight limit run today."""
    from rig.care import welfare

    _show([welfare.override(data_folder(data), mouse, person, reason)])


@app.command()
def test_drop(
    rig: Annotated[str, typer.Argument(help="As for `run --rig`.")],
    person: Person = "",
    data: DataOption = None,
) -> None:
    """Confirms that a test drop came out of a rig's spout today."""
    from rig.care import welfare
    from rig.devices.config import find_rig, load_rig

    rig = load_rig(find_rig(rig, data_folder(data))).name
    welfare.confirm_test_drop(data_folder(data), rig, person)
    print(f"Today's test drop on {rig} is confirmed.")


@app.command()
def confirm(
    mouse: Mouse,
    blocked: Annotated[bool, typer.Option("--blocked", help="No water came, so it does not count.")] = False,
    when: When = "today",
    person: Person = "",
    data: DataOption = None,
) -> None:
    """Confirms, after a check of the spout, that a mouse got the water of the day's doubted sessions."""
    from rig.care import welfare
    from rig.care.days import Diary

    day = Diary(data_folder(data), mouse).on(_day(when))
    names = [each.run.name for each in day.to_check if blocked or each.doubt]
    if not names:
        raise UserError(f"{day.subject.id} has no session to confirm on {day.day}. Give another day with --date.")
    for name in names:
        day = welfare.confirm_water(data_folder(data), mouse, name, not blocked, person)
    _show([day])


def _day(when: str) -> date:
    from rig.care.subject import typed_date

    return typed_date(when)


def _show(days: list["Day"], left_over: dict[str, list[str]] | None = None) -> None:
    from rig.care import wording

    earlier = left_over or {}
    rows = [
        (day.subject.id, *wording.figures(day), wording.to_do(day, earlier.get(day.subject.id, []))) for day in days
    ]
    print_table(("Mouse", *wording.DAY_HEADINGS, "To do"), rows)
    for day in days:
        report_doubts(day)
        if day.day != date.today():
            print(f"This is {day.day}, not today.", file=sys.stderr)
