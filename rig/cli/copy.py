"""The command for the second copy."""

import sys
from typing import Annotated

import typer

from rig.cli.options import DataOption
from rig.folders import data_folder

app = typer.Typer()


@app.command()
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
