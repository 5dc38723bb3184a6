"""Commands for the care of the mice."""

import json
import sys
from collections.abc import Iterable, Sequence
from datetime import date, datetime
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from protocols.errors import UserError
from rig.cli.options import DataOption, JsonOption
from rig.cli.weigh_in import Yes, report_doubts, settle
from rig.folders import data_folder

if TYPE_CHECKING:
    from rig.care.days import Day, Diary

app = typer.Typer(help="Keeps the register of mice, with their weights and water.", no_args_is_help=True)
copy_app = typer.Typer()

Mouse = Annotated[str, typer.Argument(metavar="ID", help="The mouse.")]
Sex = Annotated[str | None, typer.Option(metavar="F|M")]
Born = Annotated[str | None, typer.Option("--birth-date", metavar="YYYY-MM-DD")]
Strain = Annotated[str | None, typer.Option(metavar="TEXT")]
Baseline = Annotated[str | None, typer.Option(metavar="GRAMS", help="Weight on free water, without the implant.")]
Implant = Annotated[str | None, typer.Option(metavar="GRAMS", help="Taken off every weighing.")]
GoTone = Annotated[str | None, typer.Option(metavar="high|low", help="Left out, it is balanced across mice.")]
Status = Annotated[str | None, typer.Option(metavar="restricted|free|retired", help="Its water, or out of the study.")]
When = Annotated[
    datetime | None, typer.Option("--date", formats=["%Y-%m-%d"], metavar="YYYY-MM-DD", help="If not today.")
]
Person = Annotated[str, typer.Option("--by", metavar="NAME", help="Who did it, for the log.")]
Reason = Annotated[str, typer.Option(metavar="TEXT", help="Why, for the log.")]


@app.command()
def add(
    mouse: Mouse,
    sex: Sex = None,
    born: Born = None,
    strain: Strain = None,
    baseline: Baseline = None,
    implant: Implant = None,
    go_tone: GoTone = None,
    status: Status = None,
    data: DataOption = None,
) -> None:
    """Adds a mouse to the register."""
    from rig.care import wording
    from rig.care.register import Register
    from rig.care.subject import subject_from

    typed = _given(sex, born, strain, baseline, implant, go_tone, status)
    subject = Register(data_folder(data)).add(subject_from(typed | {"id": mouse}))
    print(f"{subject.id}: {wording.details(subject)}")


@app.command()
def edit(
    mouse: Mouse,
    sex: Sex = None,
    born: Born = None,
    strain: Strain = None,
    baseline: Baseline = None,
    implant: Implant = None,
    go_tone: GoTone = None,
    status: Status = None,
    person: Person = "",
    data: DataOption = None,
) -> None:
    """Changes a mouse's details, and logs the change."""
    from rig.care import wording
    from rig.care.register import Register

    typed = _given(sex, born, strain, baseline, implant, go_tone, status)
    subject = Register(data_folder(data)).edit(mouse, person, **typed)
    print(f"{subject.id}: {wording.details(subject)}")


@app.command()
def weigh(
    mouse: Mouse,
    grams: Annotated[str, typer.Argument(help="What the scale shows, implant included.")],
    when: When = None,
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
    when: When = None,
    person: Person = "",
    data: DataOption = None,
) -> None:
    """Records a top-up of water."""
    from rig.care import welfare
    from rig.care.days import Diary
    from rig.care.subject import typed_number

    if ml is not None:
        welfare.top_up(data_folder(data), mouse, typed_number(ml, "ml"), _day(when), person)
    _show([Diary(data_folder(data), mouse).on(_day(when))])


@app.command("import")
def import_(
    file: Annotated[Path, typer.Argument(help="CSV or Excel, with a row for each mouse and day.")],
    day_first: Annotated[bool | None, typer.Option("--day-first/--month-first", help="How to read 01/02/2024.")] = None,
    data: DataOption = None,
) -> None:
    """Reads mice, weights and water from a spreadsheet."""
    from rig.care.importing import import_sheet

    print(
        import_sheet(
            data_folder(data), file, None if day_first is None else "day-first" if day_first else "month-first"
        )
    )


@app.command("list")
def list_(as_json: JsonOption = False, data: DataOption = None) -> None:
    """Lists the register."""
    from rig.care import wording
    from rig.care.days import diaries

    mice = diaries(data_folder(data))
    if as_json:
        print(json.dumps([_as_json(diary) for diary in mice], indent=2, ensure_ascii=False))
        return
    lasts = [(diary.subject, diary.last_weighed()) for diary in mice]
    rows = [
        (mouse.id, f"{last.weight_g:g} g on {last.day}" if last else "", wording.details(mouse))
        for mouse, last in lasts
    ]
    _print_table(("Mouse", "Last weighed", "Details"), rows)


@app.command()
def today(data: DataOption = None) -> None:
    """Shows who has not yet been weighed, run or watered."""
    from rig.care.days import diaries

    _show([diary.today() for diary in diaries(data_folder(data)) if diary.subject.status != "retired"])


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
def log(
    mice: Annotated[list[str] | None, typer.Argument(metavar="[ID]...", help="Left out, every mouse.")] = None,
    out: Annotated[Path | None, typer.Option(metavar="FILE.html", help="Writes the printable log for the vet.")] = None,
    since: Annotated[datetime | None, typer.Option(formats=["%Y-%m-%d"], metavar="YYYY-MM-DD")] = None,
    data: DataOption = None,
) -> None:
    """Shows the numbered entries of the log, or writes the vet's copy."""
    from rig.care import wording
    from rig.care.days import Diary, diaries

    folder, first = data_folder(data), since.date() if since else date.min
    chosen = [Diary(folder, mouse) for mouse in mice] if mice else diaries(folder)
    if out:
        from rig.care.vet_log import write_vet_log

        write_vet_log(chosen, out, first)
        print(out)
        return
    entries = (entry for diary in chosen for entry in diary.entries if entry.day >= first)
    rows = [(str(entry.number), entry.subject, str(entry.day), wording.describe(entry)) for entry in entries]
    _print_table(("Entry", "Mouse", "Day", "What"), rows)


@app.command()
def note(mouse: Mouse, text: str, when: When = None, person: Person = "", data: DataOption = None) -> None:
    """Adds a remark, such as a health check, to the log."""
    from rig.care import welfare

    _show([welfare.note(data_folder(data), mouse, text, _day(when), person)])


@app.command()
def strike(
    mouse: Mouse,
    entry: Annotated[int, typer.Argument(help="Its number in `log`.")],
    reason: Reason,
    person: Person = "",
    data: DataOption = None,
) -> None:
    """Strikes out a mistaken entry. It stays in the log, and no longer counts."""
    from rig.care import welfare

    _show([welfare.strike_out(data_folder(data), mouse, entry, reason, person)])


@app.command()
def override(mouse: Mouse, person: Person, reason: Reason, data: DataOption = None) -> None:
    """Lets a mouse that is below the weight limit run today."""
    from rig.care import welfare

    _show([welfare.override(data_folder(data), mouse, person, reason)])


@app.command()
def test_drop(
    rig: Annotated[str, typer.Argument(help="The rig's name, or its file.")],
    person: Person = "",
    data: DataOption = None,
) -> None:
    """Confirms that a test drop came out of a rig's spout today."""
    from rig.care import welfare
    from rig.devices.config import load_rig

    rig = load_rig(rig).name if rig.lower().endswith(".toml") else rig
    welfare.confirm_test_drop(data_folder(data), rig, person)
    print(f"Today's test drop on {rig} is confirmed.")


@app.command()
def confirm(
    mouse: Mouse,
    blocked: Annotated[bool, typer.Option("--blocked", help="No water came, so it does not count.")] = False,
    when: When = None,
    person: Person = "",
    data: DataOption = None,
) -> None:
    """Confirms, after a check of the spout, that a mouse got the water of the day's doubted sessions."""
    from rig.care import welfare
    from rig.care.days import Diary

    day = Diary(data_folder(data), mouse).on(_day(when))
    doubted = [each.run.name for each in day.sessions if each.open]
    # A blockage may be found after a session that nobody doubted.
    names = doubted or [each.run.name for each in day.sessions[-1:] if blocked or each.doubt]
    if not names:
        raise UserError(f"{day.subject.id} has no session to confirm on {day.day}. Give another day with --date.")
    for name in names:
        day = welfare.confirm_water(data_folder(data), mouse, name, not blocked, person)
    _show([day])


@copy_app.command()
def copy(
    check: Annotated[bool, typer.Option("--check", help="Also reads the earlier copies again.")] = False,
    data: DataOption = None,
) -> None:
    """Copies finished sessions to the second folder, and verifies them."""
    from rig.care.copying import copy_sessions, describe_copies

    made, problems = copy_sessions(data_folder(data), check)
    for folder in made:
        print(folder)
    print(*(problems or describe_copies(data_folder(data))[:1]), sep="\n", file=sys.stderr)
    raise typer.Exit(bool(problems))


def _given(*typed: str | None) -> dict[str, Any]:
    keys = ("sex", "birth_date", "strain", "baseline_g", "implant_g", "go_tone", "status")
    return {key: value for key, value in zip(keys, typed, strict=True) if value is not None}


def _day(when: datetime | None) -> date:
    return when.date() if when else date.today()


def _as_json(diary: "Diary") -> dict[str, Any]:
    from rig.care.register import Logged

    day, last = diary.today(), diary.last_weighed()
    return diary.subject.model_dump(mode="json") | {
        "last_weighed": last and str(last.day),
        "weight_g": last and last.weight_g,
        "percent_of_baseline": last and last.percent,
        "below_limit": bool(last and last.underweight),
        "weighings": sum(len(each.values(Logged.WEIGHT)) for each in diary.days()),
        "sessions": len(diary.history.runs),
        "run_today": day.was_run,
        "water_today_ml": day.water_ml,
        "unconfirmed_today_ml": round(day.unconfirmed_ml, 6),
        "owed_today_ml": day.owed_ml,
    }


def _show(days: list["Day"]) -> None:
    from rig.care import wording

    rows = [(day.subject.id, *wording.figures(day), wording.to_do(day)) for day in days]
    _print_table(("Mouse", *wording.DAY_HEADINGS, "To do"), rows)
    for day in days:
        report_doubts(day)


def _print_table(headings: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    lines = [headings, *rows]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    for line in lines:
        print("  ".join(map(str.ljust, line, widths)).rstrip())
