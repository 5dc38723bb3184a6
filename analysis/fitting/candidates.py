"""The models that `fit` compares. Each gives the log odds of deciding to lick at every counted step."""

from collections.abc import Callable
from functools import lru_cache, partial
from itertools import product
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.interpolate import CubicSpline
from scipy.special import logit

from analysis.fitting.heard import Mouse
from analysis.fitting.likelihood import Floats
from analysis.models.bayes import JointBayes
from analysis.models.catalog import make_agent
from analysis.models.naive import NaiveBayes
from analysis.models.observer import DiffusionObserver
from protocols.events import Follows
from protocols.spec import Protocol


class Parameter(NamedTuple):
    """One whose range is positive is searched on a log scale."""

    name: str
    start: float
    low: float
    high: float
    nodes: int = 0  # of the grid that it is interpolated on, if it is
    rare: bool = False
    interval: bool = True  # False where none would hold its level


Model = tuple[tuple[Parameter, ...], Callable[..., Floats]]

# In log odds: how far above its own threshold a model licks, and how blurred that threshold is.
_THRESHOLD = (Parameter("threshold_shift", 0, -10, 10), Parameter("noise", 1, 0.02, 20))
_THETA_JUMP = Parameter("theta_jump_per_step", 0.002, 1e-4, 0.05, nodes=5)


def _fixed(mouse: Mouse) -> Model:
    wait = Parameter("wait_steps", _at_licks(mouse, mouse.run), -5, 100)
    return (wait, Parameter("noise_steps", 1, 0.02, 30)), lambda steps, noise: (mouse.run - steps) / noise


def _timer(mouse: Mouse) -> Model:
    """Deaf: the interval from its last lick is log-logistic, with the median `interval_s`.

    The motor delay trades freely against both parameters, so neither gets a confidence interval.
    """
    spans = mouse.spans
    log_s = np.log(
        [mouse.since_lick_s, mouse.since_lick_s + spans.step_s[spans.timing].repeat(spans.end - spans.start)]
    )

    def log_odds(interval_s: float, spread: float) -> Floats:
        before, after = np.exp((log_s - np.log(interval_s)) / spread)
        return np.asarray(np.log((after - before) / (1 + before) + 1e-300), float)

    interval = Parameter("interval_s", max(_at_licks(mouse, mouse.since_lick_s), 1), 0.2, 1000, interval=False)
    return (interval, Parameter("interval_spread", 0.3, 0.02, 5, interval=False)), log_odds


def _learner(mouse: Mouse) -> Model:
    """A fixed wait, plus `gain_steps` times a running share of premature licks. It learns nothing from the cues."""

    def premature_share(rate: float) -> Floats:
        shares = []
        for steps, _, counted in mouse.sittings:
            ends_trial = np.isin(steps["follows"], (Follows.REWARD, Follows.PREMATURE))
            outcomes = pd.Series(np.append(0.0, steps["follows"][ends_trial] == Follows.PREMATURE))
            shares.append(outcomes.ewm(alpha=rate, adjust=False).mean().to_numpy()[ends_trial.cumsum()[counted]])
        return np.concatenate(shares)

    rate = Parameter("learning_rate", 0.2, 0.02, 0.9, nodes=8)
    share = _interpolated(premature_share, rate)
    parameters, counter = _fixed(mouse)

    def log_odds(rate: float, gain_steps: float, wait_steps: float, noise_steps: float) -> Floats:
        return counter(wait_steps + gain_steps * share(rate), noise_steps)

    return (rate, Parameter("gain_steps", 1, -30, 30), *parameters), log_odds


def _naive(mouse: Mouse) -> Model:
    return _thresholded(lambda jump: _margin(mouse.yoke(partial(NaiveBayes, theta_jump=jump))), _THETA_JUMP)


def _diffusion(mouse: Mouse) -> Model:
    def margin(variance: float) -> Floats:
        return _margin(mouse.yoke(partial(DiffusionObserver, drift_variance=variance)))

    return _thresholded(margin, Parameter("drift_variance", 0.003, 1e-4, 0.1, nodes=7))


def _bayes(mouse: Mouse) -> Model:
    """The mouse may believe in another λ than the task's, and sets its threshold by that belief."""

    def margin(hazard: float, jump: float) -> Floats:
        @lru_cache
        def believed(protocol: Protocol) -> Protocol:
            return protocol.changed(trial={"hazard_per_step": hazard})

        return _margin(mouse.yoke(partial(JointBayes, theta_jump=jump), believed))

    true = mouse.protocol.trial.hazard_per_step
    hazard = Parameter("hazard_per_step", min(true, 0.8), max(true / 3, 0.01), min(3 * true, 0.9), nodes=5)
    (*others, noise), log_odds = _thresholded(margin, hazard, _THETA_JUMP)
    # The threshold jumps with τ* as λ changes. The splines smooth the jumps away, and `noise` takes them up.
    return (*others, noise._replace(interval=False)), log_odds


def _lstm(mouse: Mouse) -> Model:
    """The shipped network, so that it is the same model in every session."""
    return _thresholded(lambda: _log_odds(mouse.yoke(partial(make_agent, "lstm"))["p_lick"]))


# From simple to complex: of two that the data cannot tell apart, the earlier is preferred.
CANDIDATES: dict[str, Callable[[Mouse], Model]] = {
    "timer": _timer,
    "fixed": _fixed,
    "learner": _learner,
    "naive": _naive,
    "diffusion": _diffusion,
    "bayes": _bayes,
    "lstm": _lstm,
}


def _thresholded(margin: Callable[..., Floats], *parameters: Parameter) -> Model:
    smooth = _interpolated(margin, *parameters)
    return (*parameters, *_THRESHOLD), lambda *values: (smooth(*values[:-2]) - values[-2]) / values[-1]


def _interpolated(compute: Callable[..., Floats], *parameters: Parameter) -> Callable[..., Floats]:
    """`compute` runs an agent through every session, too slow for a search: so run it on a grid and use splines."""
    grids = [np.geomspace(each.low, each.high, each.nodes) for each in parameters]
    table = np.array([compute(*point) for point in product(*grids)])
    splines = [CubicSpline(np.log(grid), np.eye(len(grid))) for grid in grids]

    @lru_cache(maxsize=1)
    def between(*values: float) -> Floats:
        weights: Floats = np.ones(1)
        for spline, value in zip(splines, values, strict=True):
            weights = np.outer(weights, spline(np.log(value))).ravel()
        return weights @ table

    return between


def _margin(trace: NDArray[np.void]) -> Floats:
    return _log_odds(trace["p_safe"]) - _log_odds(trace["threshold"])


def _log_odds(chance: Floats) -> Floats:
    return np.asarray(logit(np.clip(chance, 1e-12, 1 - 1e-12)), float)


def _at_licks(mouse: Mouse, values: Floats) -> float:
    """A start for the search: the median of `values` at the steps with a lick."""
    licks = (mouse.spans.end - 1)[mouse.spans.licked]
    return float(min(np.median(values[licks]), 50)) if len(licks) else 50.0
