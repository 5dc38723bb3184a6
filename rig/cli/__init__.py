"""The command line. Commands import what they need when they run, so that `--help` is instant."""

import io
import sys

import typer

from protocols.errors import UserError
from rig.cli import bench, copy, models, records, reports, sessions, subjects, window

app = typer.Typer(
    help="Runs an auditory change-detection task for head-fixed mice. With no command, opens the window.",
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
)
app.callback(invoke_without_command=True)(window.application)
app.add_typer(sessions.app)
app.add_typer(window.app)
app.add_typer(records.app)
app.add_typer(reports.app)
app.add_typer(models.app)
app.add_typer(bench.app)
app.add_typer(copy.app)
app.add_typer(subjects.app, name="subjects")


def main() -> None:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8")  # Windows pipes default to a code page without θ
    try:
        app(prog_name="cuerig")
    except UserError as error:
        print(error, file=sys.stderr)
        sys.exit(error.exit_code)
