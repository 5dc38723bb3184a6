"""Commands that open the window."""

from pathlib import Path

import typer

from protocols.errors import UserError
from rig.cli.options import DataOption, SessionArgument
from rig.cli.sessions import has_display
from rig.folders import data_folder

app = typer.Typer()


def application(context: typer.Context, data: DataOption = None) -> None:
    if context.invoked_subcommand is None:
        _open(data)
    if data is not None:
        raise UserError(f"--data goes after the command: cuerig {context.invoked_subcommand} --data DIR.")


@app.command()
def replay(session: SessionArgument, data: DataOption = None) -> None:
    """Plays a stored session in the window."""
    from analysis.record import Reader

    with Reader(session) as reader:  # a mistake is told here, before any window
        folder = reader.folder.absolute()
    _open(data, folder)


def _open(data: Path | None, session: Path | None = None) -> None:
    if not has_display():
        raise UserError("There is no display to open the window on. `cuerig --help` lists what works without one.")
    from rig.gui.app import open_window

    open_window(data_folder(data), session)
