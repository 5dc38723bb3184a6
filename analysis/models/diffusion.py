"""The multiresponse diffusion model of Jones, Mozer and Kinoshita (2008).

Each of N responses has an accumulator with noise σ. The correct one drifts at μ and the others at 0.
Recent trials give a prior μ ~ N(a, b²), which makes the model faster after easy trials.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from protocols.errors import UserError
from protocols.kernels import kernel

RESPONSES = np.dtype([("drift", "f8"), ("time_s", "f8"), ("correct", "?"), ("prior_mean", "f8")])


class Prior(NamedTuple):
    mean: float  # a
    variance: float  # b²


class Model(NamedTuple):
    responses: int = 10
    sigma: float = 1.0
    threshold: float = 0.95  # of the largest posterior
    drift_variance: float = 0.05  # q, added to b² between trials
    step_s: float = 0.001
    deadline_s: float = 60.0  # the best response so far is given then


def drift_log_likelihood(drift: ArrayLike, change: float, time_s: float, sigma: float) -> NDArray[np.float64]:
    """Eq. 2, up to a constant, for an accumulator that moved by `change`."""
    drifts = np.asarray(drift, float)
    return np.asarray((change * drifts - time_s * drifts**2 / 2) / sigma**2, float)


def estimate_drift(path: ArrayLike, step_s: float) -> float:
    """The maximum of Eq. 2. Only the path's ends matter."""
    return float(np.diff(np.asarray(path, float)).mean() / step_s)


def estimate_sigma(path: ArrayLike, step_s: float) -> float:
    """From the squared increments about the drift. It becomes exact as the steps shrink."""
    return float(np.diff(np.asarray(path, float)).std(ddof=1) / math.sqrt(step_s))


def posterior(changes: ArrayLike, time_s: float, prior: Prior, sigma: float) -> NDArray[np.float64]:
    """Eq. 3: the chance that each response is the correct one."""
    evidence = np.array([log_evidence(change, time_s, prior, sigma) for change in np.asarray(changes, float)])
    return np.asarray(np.exp(evidence - np.logaddexp.reduce(evidence)), float)


@kernel
def log_evidence(change: float, time_s: float, prior: Prior, sigma: float) -> float:
    """The exponent of Eq. 3."""
    noise = sigma**2
    return (prior.variance * change**2 + 2 * prior.mean * noise * change) / (
        2 * noise * (noise + time_s * prior.variance)
    )


@kernel
def carry_prior(prior: Prior, change: float, time_s: float, sigma: float, drift_variance: float) -> Prior:
    """The next trial's prior: the conjugate update on the chosen accumulator, widened by q."""
    variance = 1 / (1 / prior.variance + time_s / sigma**2)
    return Prior(variance * (prior.mean / prior.variance + change / sigma**2), variance + drift_variance)


def simulate(drifts: ArrayLike, seed: int, model: Model = Model()) -> NDArray[np.void]:  # noqa: B008
    """One trial at each drift, in order, as rows of RESPONSES. The first prior is N(mean drift, 1)."""
    drifts = np.array(drifts, float)
    if model.responses < 2 or min(model.sigma, model.step_s) <= 0 or not 0 < model.threshold < 1:
        raise UserError("The model needs 2 or more responses, sigma and step_s above 0, and a threshold within 0–1.")
    trials = np.zeros(len(drifts), RESPONSES)
    trials["drift"] = drifts
    _simulate(model, Prior(float(drifts.mean()), 1.0), np.random.default_rng(seed), trials)
    return trials


def blocking_effect(
    trials: int,
    seed: int,
    easy: float = 5.0,
    hard: float = 3.0,
    model: Model = Model(),  # noqa: B008
) -> dict[tuple[str, str], NDArray[np.void]]:
    """Rows of RESPONSES by (easy or hard, condition), from pure and mixed blocks of `trials` of each kind."""
    drifts = {"easy": easy, "hard": hard}
    mixed = simulate(np.random.default_rng(seed).choice([easy, hard], 2 * trials), seed + 1, model)
    found = {}
    for offset, (kind, drift) in enumerate(drifts.items(), 2):
        found[kind, "pure"] = simulate(np.full(trials, drift), seed + offset, model)
        found[kind, "mixed"] = mixed[mixed["drift"] == drift]
        for last, last_drift in drifts.items():
            found[kind, f"after {last}"] = mixed[1:][
                (mixed["drift"][1:] == drift) & (mixed["drift"][:-1] == last_drift)
            ]
    return found


@kernel
def _simulate(model: Model, prior: Prior, random: np.random.Generator, trials: NDArray[np.void]) -> None:
    changes, evidence = np.empty(model.responses), np.empty(model.responses)
    spread = model.sigma * math.sqrt(model.step_s)
    for index in range(len(trials)):
        row = trials[index]
        changes.fill(0.0)
        steps, best, certainty = 0, 0, 0.0
        while certainty < model.threshold and steps * model.step_s < model.deadline_s:
            steps += 1
            changes[0] += row["drift"] * model.step_s  # by symmetry, the first response is always the correct one
            best = 0
            for response in range(model.responses):
                changes[response] += spread * random.standard_normal()
                evidence[response] = log_evidence(changes[response], steps * model.step_s, prior, model.sigma)
                best = response if evidence[response] > evidence[best] else best
            total = 0.0
            for response in range(model.responses):
                total += math.exp(evidence[response] - evidence[best])
            certainty = 1 / total
        row["time_s"], row["correct"], row["prior_mean"] = steps * model.step_s, best == 0, prior.mean
        prior = carry_prior(prior, changes[best], steps * model.step_s, model.sigma, model.drift_variance)
