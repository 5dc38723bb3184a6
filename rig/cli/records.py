"""Commands on one stored session."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from rig.cli.options import SessionArgument

app = typer.Typer()
_SHOWN_PROBLEMS = 20


@app.command()
def verify(session: SessionArgument) -> None:
    """Re-scores a session from its licks and steps."""
    from analysis.verify import verify as rescore

    problems = rescore(session)
    if problems:
        print(*problems[:_SHOWN_PROBLEMS], sep="\n")
        print(f"{session} does not verify. Disagreements: {len(problems)}.", file=sys.stderr)
        raise typer.Exit(1)
    print("Every step, outcome and reward agrees with the licks.")


@app.command()
def export(
    session: SessionArgument,
    csv: Annotated[Path, typer.Option(metavar="DIR", help="Writes trials, steps, licks and events as CSV.")],
) -> None:
    """Writes a session as CSV files."""
    from analysis.export.spreadsheets import write_csv
    from analysis.session import load_session

    write_csv(load_session(session), csv)
    print(csv)
