"""Commands that analyse sessions, and that bring in other programs' files."""

import atexit
import gc
import sys
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from protocols.errors import UserError
from protocols.words import counted
from rig.cli.options import JsonOption, ProtocolOption, SchedulerOption

if TYPE_CHECKING:
    from analysis.behaviour.dataset import Dataset
    from analysis.behaviour.trials import Selection
    from analysis.fitting.compare import Comparison

app = typer.Typer()
imports = typer.Typer(help="Converts other programs' files.", no_args_is_help=True)
app.add_typer(imports, name="import")

Paths = Annotated[list[Path], typer.Argument(metavar="PATH...", help="Sessions, or folders with sessions below them.")]
FirstTrials = Annotated[
    int, typer.Option(min=0, metavar="N", help="Scored trials to take from each session; 0 is all.")
]
IncludeAided = Annotated[bool, typer.Option("--include-aided", help="Keeps warm-up and automatic-water trials.")]
Simulated = Annotated[bool, typer.Option("--simulated", help="Takes the dry runs where there are also real sessions.")]
OutFile = Annotated[Path, typer.Option(metavar="FILE", help="The CSV file to write.")]

_tell = partial(print, file=sys.stderr)


@app.command()
def analyze(
    paths: Paths,
    out: Annotated[Path, typer.Option(metavar="DIR", help="Gets report.html, summary.json and the figures.")],
    first_trials: FirstTrials = 300,
    include_aided: IncludeAided = False,
    simulated: Simulated = False,
    reaction_s: Annotated[float, typer.Option(min=0, max=2, help="The reaction time to allow for.")] = 0.2,
    protocol: Annotated[str, typer.Option(metavar="NAME|FILE", help="The task of any trial tables.")] = "mouse",
    fit: Annotated[bool, typer.Option("--fit", help="Also fits the models.")] = False,
    scheduler: SchedulerOption = None,
) -> None:
    """Reports on a session, a mouse or a cohort. A PATH may also be a CSV or Excel table of trials."""
    # The libraries make many objects that live to the end. Sweeping them, at exit too, took a quarter of the time.
    gc.set_threshold(200_000)
    atexit.register(gc.freeze)
    from analysis.behaviour.trials import Selection
    from analysis.report.page import write_report

    dataset = _load(paths, Selection(first_trials or None, include_aided, reaction_s), simulated, protocol)
    try:
        fits = _fit(dataset, [], scheduler) if fit or scheduler else None
    except UserError as error:
        write_report(dataset, out)
        raise UserError(f"{out / 'report.html'} is written, but has no fits. {error}") from None
    write_report(dataset, out, fits)
    print(out / "report.html")


@app.command()
def fit(
    paths: Paths,
    as_json: JsonOption = False,
    out: Annotated[Path | None, typer.Option(metavar="DIR", help="Gets fit.html, fit.json and the figures.")] = None,
    model: Annotated[list[str] | None, typer.Option(metavar="NAME", help="Fits only this model; repeatable.")] = None,
    first_trials: FirstTrials = 300,
    include_aided: IncludeAided = False,
    simulated: Simulated = False,
    scheduler: SchedulerOption = None,
) -> None:
    """Finds the model that best predicts each mouse's licks."""
    from analysis.behaviour.trials import Selection
    from analysis.fitting.compare import describe
    from analysis.output import as_json as dump

    dataset = _load(paths, Selection(first_trials or None, include_aided), simulated, "mouse")
    fits = _fit(dataset, [name.lower() for name in model or ()], scheduler)
    print(dump(fits.summary) if as_json else describe(fits.summary))
    if out:
        from analysis.report.page import write_fit_report

        write_fit_report(fits, out)
        _tell(f"Plots: {out / 'fit.html'}")


@imports.command()
def trials(
    file: Annotated[Path, typer.Argument(metavar="FILE", help="A CSV or Excel table with a row for each trial.")],
    out: OutFile,
    column: Annotated[list[str] | None, typer.Option(metavar="NAME=HEADING", help="Maps a column; repeatable.")] = None,
    outcome: Annotated[list[str] | None, typer.Option(metavar="NAME=WORD", help="Maps an outcome; repeatable.")] = None,
    subject: Annotated[str, typer.Option(help="The mouse, if the table does not name it.")] = "",
    dates: Annotated[Literal["day-first", "month-first"] | None, typer.Option(help="How to read 01/02/2024.")] = None,
    protocol: ProtocolOption = "mouse",
) -> None:
    """Rewrites a lab's earlier trial table in the columns that `analyze` reads."""
    from analysis.importing.trials import read_trials
    from analysis.tables import write_table
    from protocols.spec import load_protocol

    _keep_original(file, out)
    table, unused = read_trials(file, load_protocol(protocol), _pairs(column), _pairs(outcome), subject, dates)
    write_table(table.dropna(axis="columns", how="all"), out)
    sessions = table.groupby(["subject", "session"]).ngroups
    if unused:
        _tell(f"Columns not used: {', '.join(unused)}. Map any that matter with --column NAME=HEADING.")
    mice = counted(table["subject"].nunique(), "mouse", "mice")
    print(f"Wrote {out}: {counted(len(table), 'trial')} in {counted(sessions, 'session')} of {mice}.")


@imports.command()
def bonsai(
    file: Annotated[Path, typer.Argument(metavar="FILE", help="The output of Bonsai's CsvWriter.")],
    out: OutFile,
    matching: Annotated[str, typer.Option(metavar="FIELDS", help="Keeps only the lines with these fields.")] = "",
) -> None:
    """Rewrites Bonsai's timestamps as seconds from the file's first, one a line."""
    import pandas as pd

    from analysis.importing.times import read_times_s
    from analysis.tables import write_table

    _keep_original(file, out)
    times_s = read_times_s(file, matching)
    write_table(pd.DataFrame({"time_s": times_s}), out)
    print(f"{out}: {len(times_s)} times, from {times_s.min():.3f} to {times_s.max():.3f} s.")


def _load(paths: list[Path], selection: "Selection", simulated: bool, protocol: str) -> "Dataset":
    from analysis.behaviour.dataset import load_dataset
    from protocols.spec import load_protocol

    dataset = load_dataset(*paths, selection=selection, simulated=simulated, protocol=load_protocol(protocol))
    for path, reason in dataset.skipped:
        _tell(f"Skipped {path}: {reason}")
    return dataset


def _fit(dataset: "Dataset", models: list[str], scheduler: str | None) -> "Comparison":
    from analysis.fitting.compare import fit_mice

    fits = fit_mice(dataset, models, scheduler, _tell)
    for each in fits.summary["not_fitted"]:
        _tell(f"Not fitted: {each['path']}: {each['reason']}")
    return fits


def _pairs(given: list[str] | None) -> dict[str, str]:
    parts = [each.partition("=") for each in given or ()]
    for name, _, theirs in parts:
        if not theirs.strip():
            raise UserError(f"'{name}' is not a mapping. Write cuerig's name, = and the file's, such as theta=Noise.")
    return {name.strip().lower(): theirs.strip() for name, _, theirs in parts}


def _keep_original(file: Path, out: Path) -> None:
    if out.resolve() == file.resolve():
        raise UserError(f"--out is {file} itself, which would lose the original. Choose another name.")
