"""Commands on one stored session."""

import sys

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
