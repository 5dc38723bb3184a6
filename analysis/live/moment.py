"""The last seconds before a moment, step by step. Times are relative to that moment, so none is positive."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from analysis.live.history import History

SPAN_S = 30.0
_SIGNAL_BINS = 600

Times = NDArray[np.float64]


@dataclass(frozen=True)
class Moment:
    time_s: float
    trial: int
    theta: float | None
    water_ul: float
    steps: NDArray[np.void]
    onsets_s: Times
    ends_s: Times
    licks_s: Times
    rewards_s: Times
    free_water_s: Times
    stimulations_s: Times
    signal: tuple[Times, NDArray[np.float64]]  # times and volts; NaN where nothing was recorded
    traces: dict[str, NDArray[np.void]]  # yoked; a model that is still catching up has fewer rows than `steps`


def moment_at(history: History, traces: Mapping[str, NDArray[np.void]], time_s: float) -> Moment:
    def span(times_s: Times) -> slice:
        return slice(*np.searchsorted(times_s, [time_s - SPAN_S, time_s], "right"))

    def recent(times_s: Times) -> Times:
        return times_s[span(times_s)] - time_s

    all_steps, water, interrupts_s = history.steps.rows, history.water.rows, history.interrupts_s.rows
    shown, drops = span(all_steps["onset_s"]), span(water["time_s"])
    shown = slice(max(shown.start - 1, 0), shown.stop)
    steps = all_steps[shown]
    onsets_s = steps["onset_s"]
    ends_s = np.append(onsets_s[1:], time_s)[: len(steps)]
    cuts_s = np.append(interrupts_s, np.inf)[np.searchsorted(interrupts_s, onsets_s)]
    drops_s, earned = water["time_s"][drops] - time_s, water["earned"][drops]
    return Moment(
        time_s=time_s,
        trial=int(steps["trial"][-1]) if len(steps) else 0,
        theta=float(steps["theta"][-1]) if len(steps) else None,
        water_ul=float(water["total_ul"][: drops.stop][-1:].sum()),
        steps=steps,
        onsets_s=onsets_s - time_s,
        ends_s=np.minimum(ends_s, cuts_s) - time_s,
        licks_s=recent(history.licks_s.rows),
        rewards_s=drops_s[earned],
        free_water_s=drops_s[~earned],
        stimulations_s=recent(history.stimulations_s.rows),
        signal=_envelope(history, time_s),
        traces={name: trace[shown] for name, trace in traces.items()},
    )


def _envelope(history: History, time_s: float) -> tuple[Times, NDArray[np.float64]]:
    """The lowest and highest sample of each bin, so that no brief contact is lost in the thinning.

    The bins are fixed on the session's clock; bins that moved with the moment would shimmer.
    """
    rate_hz = history.header.sample_rate_hz
    chunks = history.reader.signal(time_s - SPAN_S, time_s)
    if not chunks:
        return np.empty(0), np.empty(0)
    per_bin = max(1, round(SPAN_S * rate_hz / _SIGNAL_BINS))
    first = (round(time_s * rate_hz) // per_bin - _SIGNAL_BINS) * per_bin
    samples = np.full(_SIGNAL_BINS * per_bin, np.nan)
    for start_s, volts in chunks:
        start = round(start_s * rate_hz) - first
        inside = volts[max(-start, 0) : max(len(samples) - start, 0)]
        samples[max(start, 0) :][: len(inside)] = inside
    bins = samples.reshape(_SIGNAL_BINS, per_bin)
    centres_s = (first + (np.arange(_SIGNAL_BINS) + 0.5) * per_bin) / rate_hz - time_s
    return np.repeat(centres_s, 2), np.column_stack([np.fmin.reduce(bins, 1), np.fmax.reduce(bins, 1)]).ravel()
