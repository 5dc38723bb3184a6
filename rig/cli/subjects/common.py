"""The arguments and the tables that the commands for the mice share."""

from collections.abc import Iterable, Sequence
from typing import Annotated

import typer

Mouse = Annotated[str, typer.Argument(metavar="ID", help="The mouse.")]
Person = Annotated[str, typer.Option("--by", metavar="NAME", help="Who did it, for the log.")]
Reason = Annotated[str, typer.Option(metavar="TEXT", help="Why, for the log.")]


def print_table(headings: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    lines = [headings, *rows]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    for line in lines:
        print("  ".join(map(str.ljust, line, widths)).rstrip())
