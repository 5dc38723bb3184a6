"""Options that several commands share."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from rig.folders import data_folder

if TYPE_CHECKING:
    from rig.devices.config import Rig

DataOption = Annotated[Path | None, typer.Option("--data", metavar="DIR", help="Replaces your data folder.")]
ProtocolOption = Annotated[str, typer.Option(metavar="NAME|FILE", help="A built-in protocol or a TOML file.")]
RigOption = Annotated[
    str, typer.Option(metavar="sim|NAME|FILE", help="Your rig's name or its TOML file, or sim for a dry run.")
]
DryRunOption = Annotated[bool, typer.Option("--dry-run", help="Simulates the devices of a real rig file.")]
SeedOption = Annotated[int, typer.Option(min=0, max=2**63 - 1, help="The same seed gives the same result.")]
JsonOption = Annotated[bool, typer.Option("--json", help="Prints JSON.")]
SessionArgument = Annotated[Path, typer.Argument(metavar="SESSION", help="A session's folder.")]
SchedulerOption = Annotated[
    str | None, typer.Option(metavar="ADDRESS", help="Runs on this Dask cluster, not on this computer's cores.")
]


def rig_of(name_or_file: str, dry_run: bool, data: Path | None) -> "Rig":
    from rig.devices.config import find_rig, load_rig

    rig = load_rig(find_rig(name_or_file, data_folder(data)))
    return rig.changed(simulated=True) if dry_run else rig
