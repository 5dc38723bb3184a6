"""Commands that run models without hardware."""

import typer

app = typer.Typer()
