"""Commands on one stored session."""

import sys
from datetime import datetime
from pathlib import Path
from typing import Annotated, Literal

import typer

from protocols.errors import UserError
from rig.cli.options import SessionArgument

app = typer.Typer()
_SHOWN_PROBLEMS = 20
_FOR_NWB = "For NWB, in place of what the session recorded."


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
    csv: Annotated[Path | None, typer.Option(metavar="DIR", help="Gets trials, steps, licks and events.")] = None,
    nwb: Annotated[Path | None, typer.Option(metavar="FILE", help="An NWB file to write.")] = None,
    sync: Annotated[
        Path | None, typer.Option(metavar="FILE", help="The sync pulses' times on a recorder, to export on its clock.")
    ] = None,
    matching: Annotated[str, typer.Option(metavar="FIELDS", help="Picks the pulses' lines in a Bonsai file.")] = "",
    sex: Annotated[Literal["M", "F"] | None, typer.Option(case_sensitive=False, help=_FOR_NWB)] = None,
    birth_date: Annotated[datetime | None, typer.Option(formats=["%Y-%m-%d"], help=_FOR_NWB)] = None,
    strain: Annotated[str | None, typer.Option(help=_FOR_NWB)] = None,
    weight_g: Annotated[float | None, typer.Option(min=5, max=80, help=_FOR_NWB)] = None,
) -> None:
    """Writes a session as CSV files or as NWB."""
    from analysis.session import load_session

    if not (csv or nwb):
        raise UserError("Say what to write: --csv DIR, --nwb FILE or both.")
    loaded, clock = load_session(session), None
    if sync:
        from analysis.importing.times import read_pulses_s
        from analysis.sync import align

        clock = align(loaded.events.query("kind == 'sync'")["time_s"], read_pulses_s(sync, matching))
        drift = f"drift {(clock.slope - 1) * 1e6:+.0f} ppm, RMS error {clock.residual_s * 1000:.2f} ms"
        print(f"Matched {clock.matched} sync pulses: offset {clock.offset_s:.3f} s, {drift}.", file=sys.stderr)
    if csv:
        from analysis.export.spreadsheets import write_csv

        write_csv(loaded, csv, clock)
        print(csv)
    if nwb:
        from analysis.export.nwb import write_nwb

        given = {
            "sex": sex,
            "birth_date": birth_date and str(birth_date.date()),
            "strain": strain,
            "weight_g": weight_g,
        }
        details = loaded.header.subject_details | {key: value for key, value in given.items() if value}
        write_nwb(loaded, nwb, clock, details)
        for key in ("sex", "birth_date"):
            if not details.get(key):
                option = key.replace("_", "-")
                print(f"The mouse's {key.replace('_', ' ')} is written as unknown. Give --{option}.", file=sys.stderr)
        print(nwb)
