"""Fits every model to every mouse, and says which wins and which the data cannot tell from it."""

from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import Any

import numpy as np
import pandas as pd

from analysis.behaviour.catalogue import Skipped, nothing_left
from analysis.behaviour.dataset import Dataset
from analysis.fitting.candidates import CANDIDATES
from analysis.fitting.heard import Mouse, mouse_of
from analysis.fitting.search import FOLDS, RUN_TRIALS, Fit, fit_model
from analysis.parallel import run_all
from protocols.errors import unknown

FEWEST_TRIALS = FOLDS * RUN_TRIALS
_STANDARD_ERRORS = 2
_LONGEST_RUN_PLOTTED, _FEWEST_STEPS_PLOTTED = 20, 20


@dataclass
class Comparison:
    summary: dict[str, Any]  # what `cuerig fit --json` prints
    # For each mouse: at each θ and run of go cues, the observed chance of a lick and each model's.
    hazards: dict[str, pd.DataFrame]


def fit_mice(
    dataset: Dataset,
    models: Sequence[str] = (),
    scheduler: str | None = None,
    progress: Callable[[str], None] = lambda _: None,
) -> Comparison:
    """Fits the trials that a report on `dataset` analyses."""
    for name in set(models) - CANDIDATES.keys():
        raise unknown("model", name, CANDIDATES)
    names = [name for name in CANDIDATES if name in models or not models]
    mice, not_fitted = _mice(dataset)
    if not mice:
        raise nothing_left(not_fitted)
    # The slowest model goes first, so that no core is left alone with it at the end.
    order = sorted(names, key=lambda name: name != "bayes")
    fits = run_all(fit_model, [(name, mouse) for mouse in mice for name in order], scheduler)
    summaries, hazards = [], {}
    for mouse in mice:
        own_fits = sorted(islice(fits, len(names)), key=lambda fit: names.index(fit.name))
        summaries.append({"subject": mouse.subject, "sessions": len(mouse.sittings)} | compare(own_fits))
        hazards[mouse.subject] = _hazards(mouse, own_fits)
        progress(f"Fitted mouse {len(summaries)} of {len(mice)}.")
    about = {
        "simulated": dataset.simulated,
        "mice": summaries,
        "skipped": [each._asdict() for each in dataset.skipped],
        "not_fitted": [each._asdict() for each in not_fitted],
    }
    return Comparison(_across_mice(summaries) | about, hazards)


def _mice(dataset: Dataset) -> tuple[list[Mouse], list[Skipped]]:
    sessions = dataset.sessions
    tables = sessions["path"][sessions["imported"]].unique()
    mice, not_fitted = [], [Skipped(path, "A trial table has no cues to fit.") for path in tables]
    recorded = sessions.loc[~sessions["imported"], ["subject", "session"]]
    kept = dataset.kept.merge(recorded)
    for subject in sorted(set(recorded["subject"])):
        own = kept[kept["subject"] == subject]
        if len(own) >= FEWEST_TRIALS:
            mice.append(mouse_of(dataset, subject, own))
        else:
            why = f"A fit needs {FEWEST_TRIALS} analysed trials, and it has {len(own)}. Add sessions."
            not_fitted.append(Skipped(f"Mouse {subject}", why))
    return mice, not_fitted


def compare(fits: Sequence[Fit]) -> dict[str, Any]:
    """`fits` go from simple to complex. The best is the simplest within two standard errors of the top score."""
    top = max(fits, key=lambda fit: fit.held_out.sum())
    trials, models = len(top.held_out), list[dict[str, Any]]()
    for fit in fits:
        runs = np.add.reduceat(top.held_out - fit.held_out, np.arange(0, trials, RUN_TRIALS))
        models.append(
            {
                "name": fit.name,
                "log_likelihood_per_trial": float(fit.held_out.mean()),
                "behind_per_trial": float(runs.sum() / trials),
                "standard_error": float(runs.std(ddof=1) * np.sqrt(len(runs)) / trials),
                "parameters": {name: each._asdict() for name, each in fit.parameters.items()},
            }
        )
    best, *tied = (each["name"] for each in models if _is_tied(each))
    ranked = sorted(models, key=lambda each: each["behind_per_trial"])
    return {"trials": trials, "best": best, "cannot_tell_from": tied, "models": ranked}


def describe(summary: dict[str, Any]) -> str:
    """A Comparison's summary as text."""
    lines = ["Simulated sessions."] * summary["simulated"]
    for mouse in summary["mice"]:
        lines += [f"Mouse {mouse['subject']}, {mouse['trials']} trials. {_verdict(mouse)}"]
        lines += ["  model      held-out log likelihood a trial   behind the top (± standard error)"]
        lines += [
            f"  {each['name']:<10} {each['log_likelihood_per_trial']:31.3f}   "
            f"{each['behind_per_trial']:.3f} ± {each['standard_error']:.3f}"
            for each in mouse["models"]
        ]
        best = next(each for each in mouse["models"] if each["name"] == mouse["best"])
        lines += [f"  Parameters of {mouse['best']}, with 95% intervals where they hold:"]
        lines += [
            f"    {name:<20} {each['value']:.3g}"
            + ("" if each["low"] is None else f" ({each['low']:.3g} to {each['high']:.3g})")
            for name, each in best["parameters"].items()
        ]
    if len(summary["mice"]) > 1:
        won = ", ".join(f"{each['name']} {each['mice_won']}" for each in summary["models"] if each["mice_won"])
        lines += [f"Mice won: {won}. {_verdict(summary)}"]
    return "\n".join(lines)


def _verdict(summary: dict[str, Any]) -> str:
    others = ", ".join(summary["cannot_tell_from"])
    return f"Best model: {summary['best']}." + (f" The data cannot tell it from: {others}." if others else "")


def _is_tied(model: dict[str, Any]) -> bool:
    return bool(model["behind_per_trial"] <= _STANDARD_ERRORS * model["standard_error"])


def _across_mice(mice: list[dict[str, Any]]) -> dict[str, Any]:
    """Each mouse has one vote. A model ties the winner with as many votes, or by tying in half of the winner's mice."""
    if len(mice) == 1:
        return {key: mice[0][key] for key in ("best", "cannot_tell_from", "models")}
    won = Counter(mouse["best"] for mouse in mice)
    scores = defaultdict(list)
    for model in (model for mouse in mice for model in mouse["models"]):
        scores[model["name"]].append(model["log_likelihood_per_trial"])
    ranked = sorted(scores, key=lambda name: (won[name], np.mean(scores[name])), reverse=True)
    tied = Counter(name for mouse in mice if mouse["best"] == ranked[0] for name in mouse["cannot_tell_from"])
    return {
        "best": ranked[0],
        "cannot_tell_from": [name for name in ranked[1:] if max(2 * tied[name], won[name]) >= won[ranked[0]]],
        "models": [
            {"name": name, "mice_won": won[name], "log_likelihood_per_trial": float(np.mean(scores[name]))}
            for name in ranked
        ],
    }


def _hazards(mouse: Mouse, fits: Sequence[Fit]) -> pd.DataFrame:
    licked = np.zeros(len(mouse.run))
    licked[mouse.spans.end - 1] = mouse.spans.licked
    steps = pd.DataFrame({"theta": mouse.theta, "run": mouse.run, "mouse": licked})
    grouped = steps.assign(**{fit.name: fit.lick_hazard for fit in fits}).groupby(["theta", "run"])
    means = grouped.mean()[grouped.size() >= _FEWEST_STEPS_PLOTTED].reset_index()
    return means[means["run"] <= _LONGEST_RUN_PLOTTED]
