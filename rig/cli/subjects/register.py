"""Commands that change or show the register."""

import json
from datetime import date
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from rig.cli.options import DataOption, JsonOption
from rig.cli.subjects.common import Mouse, Person, Reason, print_table
from rig.folders import data_folder

if TYPE_CHECKING:
    from rig.care.days import Diary

app = typer.Typer()

Sex = Annotated[str | None, typer.Option(metavar="F|M")]
Born = Annotated[str | None, typer.Option("--birth-date", metavar="YYYY-MM-DD")]
Strain = Annotated[str | None, typer.Option(metavar="TEXT")]
Baseline = Annotated[str | None, typer.Option(metavar="GRAMS", help="Weight on free water, without the implant.")]
Implant = Annotated[str | None, typer.Option(metavar="GRAMS", help="Taken off every weighing.")]
GoTone = Annotated[str | None, typer.Option(metavar="high|low", help="Left out, it is balanced across mice.")]
Status = Annotated[str | None, typer.Option(metavar="restricted|free", help="Its water. Left out, restricted.")]
Since = Annotated[str, typer.Option("--from", metavar="YYYY-MM-DD", help="The first day for which it holds.")]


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
    from rig.care.register import Register
    from rig.care.subject import subject_from

    typed = _given(sex=sex, birth_date=born, strain=strain, baseline_g=baseline, implant_g=implant, go_tone=go_tone)
    Register(data_folder(data)).add(subject_from(typed | _given(id=mouse, status=status)))
    _print_details(data, mouse)


@app.command()
def edit(
    mouse: Mouse,
    sex: Sex = None,
    born: Born = None,
    strain: Strain = None,
    baseline: Baseline = None,
    implant: Implant = None,
    go_tone: GoTone = None,
    since: Since = "today",
    person: Person = "",
    reason: Reason = "",
    data: DataOption = None,
) -> None:
    """Changes a mouse's details, and logs the change. A lower weight limit needs --by and --reason."""
    from rig.care import changes
    from rig.care.subject import typed_date

    typed = _given(sex=sex, birth_date=born, strain=strain, baseline_g=baseline, implant_g=implant, go_tone=go_tone)
    changes.edit(data_folder(data), mouse, typed_date(since), person, reason, **typed)
    _print_details(data, mouse)


@app.command()
def status(
    mice: Annotated[list[str], typer.Argument(metavar="ID...", help="The mice.")],
    to: Annotated[str, typer.Option(metavar="restricted|free|retired", help="Retired: died, or left the study.")],
    since: Since = "today",
    until: Annotated[str | None, typer.Option(metavar="YYYY-MM-DD", help="The last day of free water.")] = None,
    person: Person = "",
    reason: Reason = "",
    data: DataOption = None,
) -> None:
    """Puts mice on free or restricted water, or retires them."""
    from rig.care.changes import set_status
    from rig.care.subject import typed_date

    set_status(data_folder(data), mice, to, typed_date(since), typed_date(until) if until else None, person, reason)
    _print_details(data, *mice)


@app.command("import")
def import_(
    file: Annotated[Path, typer.Argument(help="CSV or Excel: a row, a column or a sheet for each mouse.")],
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
    lasts = [(diary, diary.last_weighed()) for diary in mice]
    rows = [
        (mouse.subject.id, f"{last.weight_g:g} g on {last.day}" if last else "", wording.details(mouse))
        for mouse, last in lasts
    ]
    print_table(("Mouse", "Last weighed", "Details"), rows)


@app.command()
def log(
    mice: Annotated[list[str] | None, typer.Argument(metavar="[ID]...", help="Left out, every mouse.")] = None,
    out: Annotated[Path | None, typer.Option(metavar="FILE.html", help="Writes the printable log for the vet.")] = None,
    since: Annotated[str | None, typer.Option(metavar="YYYY-MM-DD")] = None,
    data: DataOption = None,
) -> None:
    """Shows the numbered entries of the log, or writes the vet's copy."""
    from rig.care import wording
    from rig.care.days import Diary, diaries
    from rig.care.subject import typed_date

    folder, first = data_folder(data), typed_date(since) if since else date.min
    chosen = [Diary(folder, mouse) for mouse in mice] if mice else diaries(folder)
    if out:
        from rig.care.vet_log import write_vet_log

        write_vet_log(chosen, out, first)
        print(out)
        return
    rows = [
        (key, diary.subject.id, str(entry.day), wording.describe(entry) + ", struck out" * (key in diary.struck))
        for diary in chosen
        for key, entry in diary.listed().items()
        if entry.day >= first
    ]
    print_table(("Entry", "Mouse", "Day", "What"), rows)


def _given(**typed: str | None) -> dict[str, Any]:
    return {key: value for key, value in typed.items() if value is not None}


def _print_details(data: Path | None, *mice: str) -> None:
    from rig.care import wording
    from rig.care.days import Diary

    for diary in (Diary(data_folder(data), mouse) for mouse in mice):
        print(f"{diary.subject.id}: {wording.details(diary)}")


def _as_json(diary: "Diary") -> dict[str, Any]:
    from rig.care.register import Logged

    day, last = diary.today(), diary.last_weighed()
    return diary.subject.model_dump(mode="json") | {
        "status": day.status,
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
