"""From a model's chance of deciding at each step to the chance of what the mouse did in each trial.

Every model shares this body. The first decision of a trial becomes a lick after a delay. On a lapse no decision is
acted on. A stray lick can come at any step, and a lick from before the trial may still be on its way. The delay is a
histogram: the model's own noise and threshold would make up for any fixed shape that the mouse does not have.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from protocols.kernels import kernel

LONGEST_DELAY_S = 2.0
Floats = NDArray[np.float64]


class Spans(NamedTuple):
    """Trials as ranges of steps. Each ends with a lick in its last step, or with none."""

    start: NDArray[np.int64]
    end: NDArray[np.int64]
    licked: NDArray[np.bool_]
    timing: NDArray[np.int64]  # index in `step_s`
    step_s: Floats

    @property
    def lags(self) -> int:
        """The steps in the longest delay."""
        return max(math.ceil(LONGEST_DELAY_S / self.step_s.min()), 2)

    @property
    def delay_edges_s(self) -> Floats:
        """Of the histogram: a step a bin, but for the long delays of a task with short steps."""
        return np.asarray(np.unique([0, *np.geomspace(1, self.lags, 20).round()]) * self.step_s.min(), float)


class Body(NamedTuple):
    edges_s: Floats  # of the delay's bins, from the onset of the deciding cue
    landing: Floats  # for each bin but the last, the chance that a lick still on its way lands in it
    stray_per_step: float
    lapse_share: float
    carried_share: float  # of trials that start with a lick on its way

    @property
    def on_its_way(self) -> Floats:
        """At each edge."""
        return np.cumprod([1, *(1 - self.landing), 0])

    @property
    def median_delay_s(self) -> float:
        return float(np.interp(-0.5, -self.on_its_way, self.edges_s))


def decisions(spans: Spans, log_odds: Floats) -> Floats:
    """For each trial, the chance of its first decision in its last step, the one before and so on; and then of none."""
    return _decisions(spans.start, spans.end, log_odds, spans.lags)


def chances(spans: Spans, decided: Floats, body: Body) -> Floats:
    """The probability of each trial's lick in just its step, or of no lick at all. `decided` is from `decisions`."""
    on_its_way = np.interp(np.outer(spans.step_s, np.arange(spans.lags + 1)), body.edges_s, body.on_its_way)
    return _chances(*spans[:4], decided, on_its_way, body.stray_per_step, body.lapse_share, body.carried_share)


def lick_hazards(spans: Spans, log_odds: Floats, body: Body) -> Floats:
    """The chance of a lick in each step, given none earlier in its trial."""
    lengths = spans.end - spans.start
    start, timing, end = spans.start.repeat(lengths), spans.timing.repeat(lengths), np.arange(len(log_odds)) + 1
    licked = Spans(start, end, np.ones(len(end), bool), timing, spans.step_s)
    decided = decisions(licked, log_odds)
    lick, none = (chances(each, decided, body) for each in (licked, licked._replace(licked=~licked.licked)))
    return lick / (lick + none)


@kernel
def _decisions(start: NDArray[np.int64], end: NDArray[np.int64], log_odds: Floats, lags: int) -> Floats:
    decided = np.zeros((len(start), lags + 1))
    for trial in range(len(start)):
        undecided = 1.0
        for step in range(start[trial], end[trial]):
            if log_odds[step] < -30:
                continue
            decides = undecided / (1 + math.exp(-log_odds[step]))
            undecided -= decides
            if end[trial] - step <= lags:
                decided[trial, end[trial] - 1 - step] = decides
        decided[trial, lags] = undecided
    return decided


@kernel
def _chances(
    start: NDArray[np.int64],
    end: NDArray[np.int64],
    licked: NDArray[np.bool_],
    timing: NDArray[np.int64],
    decided: Floats,
    on_its_way: Floats,
    stray: float,
    lapse: float,
    carried: float,
) -> Floats:
    """`on_its_way[timing, k]` is the chance that a lick has not landed k steps after its cue's onset."""
    found, lags, log_no_stray = np.empty(len(start)), decided.shape[1] - 1, math.log1p(-stray)
    for trial in range(len(start)):
        steps, waiting = end[trial] - start[trial], on_its_way[timing[trial]]
        landing, pending = 0.0, decided[trial, lags]
        for lag in range(lags):
            landing += decided[trial, lag] * (waiting[lag] - waiting[lag + 1])
            pending += decided[trial, lag] * waiting[lag + 1]
        landing, withheld = (1 - carried) * (1 - lapse) * landing, (1 - carried) * (lapse + (1 - lapse) * pending)
        if steps < lags:
            # It was as likely decided in any earlier step, so it lands in step k in proportion to `waiting[k]`.
            weight = carried / (waiting[1:].sum() + 1e-300)
            landing += weight * waiting[steps]
            withheld += weight * waiting[steps + 1 :].sum()
        last = landing + stray * withheld if licked[trial] else (1 - stray) * withheld
        found[trial] = math.exp(log_no_stray * (steps - 1)) * last
    return found
