"""The care around `cuerig run`: the stage, the weight and the queries before it, and what is owed after it."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from protocols.errors import UserError

if TYPE_CHECKING:
    from protocols.spec import Protocol
    from rig.care.days import Day

Yes = Annotated[bool, typer.Option("--yes", help="Goes ahead despite a query, such as an implausible weight.")]


def protocol_for(data: Path, subject: str, name: str, simulated: bool) -> tuple["Protocol", bool]:
    """A protocol, a stage, or with `next` the proposed one; and whether it opens with placing the spout."""
    from protocols.spec import load_protocol
    from rig.care.shaping import lab_curriculum, propose

    if name.lower() == "next":
        proposal = propose(data, subject, simulated)
        print(f"{proposal.title}. {proposal.reason}", file=sys.stderr)
        return proposal.protocol, proposal.position_spout
    try:
        return load_protocol(name), False
    except UserError:
        if Path(name).exists() or not (curriculum := lab_curriculum(data)).has(name):
            raise
    stage = curriculum.stage(name)
    return curriculum.protocol_of(stage), stage.position_spout


def weigh_in(data: Path, subject: str, typed_weight: str | None, rig: str, yes: bool) -> None:
    from rig.care import welfare
    from rig.care.subject import typed_number

    settle(welfare.run_queries(data, subject), yes)
    if typed_weight is not None:
        weight_g = typed_number(typed_weight, "g")
        settle(welfare.weight_queries(data, subject, weight_g), yes)
        welfare.weigh(data, subject, weight_g)
    try:
        welfare.fit_to_run(data, subject)
    except welfare.Underweight as stop:
        raise UserError(f"{stop} See `cuerig subjects override`.") from None
    if welfare.needs_test_drop(data, rig):
        command = "`cuerig subjects test-drop`"
        print(f"Water from {rig} counts only once today's test drop is confirmed, with {command}.", file=sys.stderr)


def remind(data: Path, subject: str) -> None:
    from rig.care import wording
    from rig.care.days import Diary

    today = Diary(data, subject).today()
    report_doubts(today)
    print(wording.owed(today), file=sys.stderr)


def report_doubts(day: "Day") -> None:
    from rig.care import wording

    for each in day.sessions:
        if each.open:
            print(f"{day.subject.id}: {wording.doubt(each)}. See `cuerig subjects confirm`.", file=sys.stderr)


def settle(queries: list[str], yes: bool) -> None:
    """Returns if there is no query, or if the user goes ahead."""
    text = " ".join(queries)
    if queries and not yes and not (sys.stdin.isatty() and typer.confirm(f"{text} Go ahead?", err=True)):
        raise UserError(f"{text} Check it, and add --yes to go ahead.")
