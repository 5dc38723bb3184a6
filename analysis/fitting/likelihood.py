"""From a model's chance of deciding at each step to the chance of what the mouse did in each trial.

Every model shares this body. The first decision of a trial becomes a lick after a log-normal delay. On a lapse
no decision is acted on. A stray lick can come at any step.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.special import ndtr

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


class Body(NamedTuple):
    delay_s: float  # the median, from the onset of the deciding cue
    delay_spread: float
    stray_per_step: float
    lapse_share: float


def chances(spans: Spans, log_odds: Floats, body: Body) -> Floats:
    """The probability of each trial's lick in just its step, or of no lick at all. `log_odds` is that of deciding."""
    edges_s = np.outer(spans.step_s, np.arange(1, math.ceil(LONGEST_DELAY_S / spans.step_s.min()) + 1))
    on_its_way = ndtr(np.log(body.delay_s / edges_s) / body.delay_spread) * (edges_s < LONGEST_DELAY_S)
    return _chances(*spans[:4], log_odds, on_its_way, body.stray_per_step, body.lapse_share)


def lick_hazards(spans: Spans, log_odds: Floats, body: Body) -> Floats:
    """The chance of a lick in each step, given none earlier in its trial."""
    lengths = spans.end - spans.start
    start, timing, end = spans.start.repeat(lengths), spans.timing.repeat(lengths), np.arange(len(log_odds)) + 1
    lick, none = (
        chances(Spans(start, end, np.full(len(end), licked), timing, spans.step_s), log_odds, body)
        for licked in (True, False)
    )
    return lick / (lick + none)


@kernel
def _chances(
    start: NDArray[np.int64],
    end: NDArray[np.int64],
    licked: NDArray[np.bool_],
    timing: NDArray[np.int64],
    log_odds: Floats,
    on_its_way: Floats,
    stray: float,
    lapse: float,
) -> Floats:
    """`on_its_way[timing, k]` is the chance that a lick has not landed by the end of the k-th step after its cue."""
    found = np.empty(len(start))
    for trial in range(len(start)):
        undecided, landing, pending = 1.0, 0.0, 0.0
        for step in range(start[trial], end[trial]):
            if log_odds[step] < -30:
                continue
            decides = undecided / (1 + math.exp(-log_odds[step]))
            undecided -= decides
            lag = end[trial] - 1 - step
            if lag < on_its_way.shape[1]:
                later = on_its_way[timing[trial], lag]
                landing += decides * ((on_its_way[timing[trial], lag - 1] if lag else 1.0) - later)
                pending += decides * later
        withheld = lapse + (1 - lapse) * (undecided + pending)
        last = (1 - lapse) * landing + stray * withheld if licked[trial] else (1 - stray) * withheld
        found[trial] = (1 - stray) ** (end[trial] - start[trial] - 1) * last
    return found
