"""Options that several commands share."""

from pathlib import Path
from typing import Annotated

import typer

DataOption = Annotated[Path | None, typer.Option("--data", metavar="DIR", help="Replaces your data folder.")]
ProtocolOption = Annotated[str, typer.Option(metavar="NAME|FILE", help="A built-in protocol or a TOML file.")]
RigOption = Annotated[str, typer.Option(metavar="sim|FILE", help="A rig's TOML file, or sim for a dry run.")]
SeedOption = Annotated[int, typer.Option(min=0, max=2**63 - 1, help="The same seed gives the same result.")]
JsonOption = Annotated[bool, typer.Option("--json", help="Prints JSON.")]
SessionArgument = Annotated[Path, typer.Argument(metavar="SESSION", help="A session's folder.")]
