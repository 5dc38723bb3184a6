"""Fits one model to one mouse: maximum likelihood, intervals and cross-validation."""

from collections.abc import Callable
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
from scipy.optimize import minimize

from analysis.fitting.candidates import CANDIDATES, Parameter
from analysis.fitting.heard import Mouse
from analysis.fitting.likelihood import Body, Floats, chances, decisions, lick_hazards

FOLDS = 5
# Neighbouring trials are not independent, so they are held out, and their errors summed, in runs of this length.
RUN_TRIALS = 20
_SLIPS = (
    Parameter("stray_per_step", 0.003, 1e-6, 0.5, rare=True),
    Parameter("lapse_share", 0.02, 1e-5, 0.999, rare=True),
    Parameter("carried_share", 0.01, 1e-5, 0.9, rare=True, interval=False),
)
_LANDING = Parameter("landing", 0.4, 0, 0.999)
_NUDGE = 1e-6


class Estimate(NamedTuple):
    value: float
    low: float | None = None  # of the 95% interval, within the range searched
    high: float | None = None


class Fit(NamedTuple):
    name: str
    parameters: dict[str, Estimate]
    held_out: Floats  # each trial's log likelihood, under parameters fitted without it
    lick_hazard: Floats  # at each counted step


def fit_model(name: str, mouse: Mouse) -> Fit:
    (its_own, log_odds), spans, edges_s = CANDIDATES[name](mouse), mouse.spans, mouse.spans.delay_edges_s
    own, named = len(its_own), (*its_own, *_SLIPS)
    parameters = (*named, *[_LANDING] * (len(edges_s) - 2))
    logarithmic = np.array([each.low > 0 for each in parameters])
    limits = np.array([[each.start, each.low, each.high] for each in parameters])
    limits[logarithmic] = np.log(limits[logarithmic])
    start, low, high = limits.T

    def natural(point: Floats) -> Floats:
        return np.exp(point, where=logarithmic, out=point.copy())

    def body(values: Floats) -> Body:
        return Body(edges_s, values[len(named) :], *values[own : len(named)])

    @lru_cache(maxsize=1)
    def decided(*values: float) -> Floats:
        return decisions(spans, log_odds(*values))

    def log_likelihoods(point: Floats) -> Floats:
        values = natural(point)
        return np.log(chances(spans, decided(*values[:own]), body(values)) + 1e-300)

    fold = np.arange(len(spans.start)) // RUN_TRIALS % FOLDS
    best = start
    for _ in range(2):  # the second climb has the units that suit the peak
        best = _climb(log_likelihoods, np.ones(len(fold)), best, low, high)
    held_out = np.empty(len(fold))
    for index in range(FOLDS):
        without = _climb(log_likelihoods, (fold != index) * 1.0, best, low, high)
        held_out[fold == index] = log_likelihoods(without)[fold == index]

    # A rare event's interval is on its own scale, because the log of a rate that was never seen has none.
    values, rare = natural(best), np.array([each.rare for each in parameters])
    scores = _scores(log_likelihoods, best)[1] / np.where(rare, values, 1)[:, None]
    reach = _reach(scores, high - low, [each.nodes for each in parameters])
    ends = [np.where(rare, values + sign * reach, natural(best + sign * reach)) for sign in (-1, 1)]
    found = np.clip([values, *ends], natural(low), natural(high)).T.tolist()
    estimates = {
        each.name: Estimate(*row[: 3 if each.interval else 1]) for each, row in zip(named, found, strict=False)
    }
    if name == "timer":  # no cue marks its decision, so only the time from lick to lick is known
        estimates["interval_s"] = Estimate(estimates["interval_s"].value + body(values).median_delay_s)
    else:
        estimates["delay_s"] = Estimate(body(values).median_delay_s)
    return Fit(name, estimates, held_out, lick_hazards(spans, log_odds(*values[:own]), body(values)))


def _reach(scores: Floats, ranges: Floats, nodes: list[int]) -> Floats:
    """Half of each 95% interval. The scores' outer product stays positive at a limit, where the Hessian may not."""
    covariance = np.linalg.inv(scores @ scores.T + np.diag(ranges**-2.0))
    squared = 1.96**2 * np.diag(covariance)
    # An interpolated parameter may be off by half its grid's step, and takes those that trade against it along.
    for index in np.flatnonzero(nodes):
        half_step = ranges[index] / (nodes[index] - 1) / 2
        squared = squared + (half_step * covariance[index] / covariance[index, index]) ** 2
    return np.asarray(np.sqrt(squared), float)


def _scores(log_likelihoods: Callable[[Floats], Floats], point: Floats) -> tuple[Floats, Floats]:
    """Each trial's log likelihood, and its slope along each parameter: (parameter, trial)."""
    here = log_likelihoods(point)
    # The body's parameters go first: they reuse the model's last read-out.
    moved = [log_likelihoods(point + nudge) for nudge in np.eye(len(point))[::-1] * _NUDGE]
    return here, (np.array(moved[::-1]) - here) / _NUDGE


def _climb(
    log_likelihoods: Callable[[Floats], Floats], weights: Floats, start: Floats, low: Floats, high: Floats
) -> Floats:
    # In units of about one standard error, the search needs a fraction of the steps.
    unit = 1 / np.sqrt(_scores(log_likelihoods, start)[1] ** 2 @ weights + 1)

    def cost(moved: Floats) -> tuple[float, Floats]:
        here, scores = _scores(log_likelihoods, start + moved * unit)
        return float(-here @ weights), -scores @ weights * unit

    bounds = list(zip((low - start) / unit, (high - start) / unit, strict=True))
    options: Any = {"gtol": 0.03, "ftol": 1e-7, "maxiter": 200, "maxcor": 20}
    found = minimize(cost, np.zeros(len(start)), jac=True, method="L-BFGS-B", bounds=bounds, options=options)
    return np.asarray(start + found.x * unit, float)
