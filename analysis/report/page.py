"""Writes report.html, summary.json and the figures."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

from markupsafe import Markup

from analysis.behaviour.dataset import Dataset
from analysis.behaviour.statistics import SETTLED_TRIALS
from analysis.behaviour.trials import EXCLUSIONS
from analysis.live.history import NOT_FOR_READING
from analysis.output import as_json, writing
from analysis.pages import write_page
from analysis.record import folder_name
from analysis.report import cohort_figures, panels, session_figures
from analysis.report.figure_files import FigureFiles
from analysis.report.fit_figures import fitted_against_observed
from analysis.report.summary import analyse
from analysis.session import load_session

if TYPE_CHECKING:
    from analysis.fitting.compare import Comparison

_TEMPLATES = Path(__file__).parent / "templates"


def write_report(dataset: Dataset, out: Path | str, fits: "Comparison | None" = None) -> dict[str, Any]:
    """Returns what it puts in summary.json."""
    out, results = Path(out), analyse(dataset)
    summary, figures, log = results.summary, {}, []
    if summary["trials_analysed"]:
        figures["wait-by-theta"] = panels.waits_and_rates(results)
        figures["wait-distributions"] = session_figures.wait_distributions(results)
    if summary["scope"] == "session":
        (only,) = summary["sessions"]
        session = None if only["imported"] else load_session(only["path"])
        figures["course"] = session_figures.course(results.trials, session)
        if session:
            figures["quality"] = session_figures.quality(session)
            log = session.events[~session.events["kind"].isin(NOT_FOR_READING)].to_dict("records")
    else:
        figures["learning"] = cohort_figures.learning(results)
        if results.players["mouse"]["from_switch"].notna().any():
            figures["switches"] = cohort_figures.switches(results)
            figures["blocks"] = cohort_figures.blocks(results)
            figures["nulls"] = cohort_figures.against_nulls(results)
    if fits:
        summary["fit"] = fits.summary
    files = FigureFiles(out / "figures", dataset.simulated)
    images = {name: files.add(name, figure) for name, figure in figures.items()}
    subjects = summary["subjects"]
    write_page(
        _TEMPLATES / "report.html",
        out / "report.html",
        title=f"Cohort of {len(subjects)} mice" if len(subjects) > 1 else f"Mouse {subjects[0]}",
        images=images,
        fit_images=_fit_images(fits, files) if fits else [],
        log=log,
        exclusions=EXCLUSIONS,
        settled=SETTLED_TRIALS,
        **summary,
    )
    _write_summary(summary, out / "summary.json")
    return summary


def write_fit_report(fits: "Comparison", out: Path) -> None:
    images = _fit_images(fits, FigureFiles(out / "fit-figures", fits.summary["simulated"]))
    values = {"fit": fits.summary, "fit_images": images, **fits.summary}
    write_page(_TEMPLATES / "fit.html", out / "fit.html", title="Model fits", **values)
    _write_summary(fits.summary, out / "fit.json")


def _fit_images(fits: "Comparison", files: FigureFiles) -> list[Markup]:
    return [
        files.add(
            f"fit-{number}-{folder_name(mouse['subject'])}",
            fitted_against_observed(mouse, fits.hazards[mouse["subject"]]),
        )
        for number, mouse in enumerate(fits.summary["mice"], 1)
    ]


def _write_summary(summary: dict[str, Any], path: Path) -> None:
    with writing(path):
        path.write_text(as_json(summary), encoding="utf-8")
