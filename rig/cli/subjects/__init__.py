"""Commands for the care of the mice."""

import typer

from rig.cli.subjects import daily, register

app = typer.Typer(help="Keeps the register of mice, with their weights and water.", no_args_is_help=True)
app.add_typer(register.app)
app.add_typer(daily.app)
