"""Aligns another recorder's clock with a session's, from the sync train's random intervals."""

from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import ArrayLike, NDArray

from protocols.errors import UserError

_RUN = 8  # intervals in a row: enough to be unique in a day of pulses
_TRIES = 40
_TOLERANCE_S = 0.05  # a frame of a 20 Hz recorder
_MOST_DRIFT = 0.01


class Alignment(NamedTuple):
    """Recorder time = `offset_s` + `slope` × session time. `residual_s` is the RMS error of the matched pulses."""

    offset_s: float
    slope: float
    matched: int
    residual_s: float

    def to_recorder(self, session_s: ArrayLike) -> NDArray[np.float64]:
        return np.asarray(self.offset_s + np.multiply(self.slope, session_s), float)

    def to_session(self, recorder_s: ArrayLike) -> NDArray[np.float64]:
        return np.asarray(np.subtract(recorder_s, self.offset_s) / self.slope, float)


def align(session_pulses_s: ArrayLike, recorder_pulses_s: ArrayLike) -> Alignment:
    """Both are rising edges in seconds. The recorder may start late, stop early, drop pulses and drift."""
    ours, theirs = np.unique(np.asarray(session_pulses_s, float)), np.unique(np.asarray(recorder_pulses_s, float))
    if min(len(ours), len(theirs)) <= 2 * _RUN:
        raise UserError(
            f"Aligning needs over {2 * _RUN} sync pulses; the session has {len(ours)} and the recorder {len(theirs)}. "
            "Wire ttl.sync to the recorder."
        )
    for our_first, their_first in _matching_runs(ours, theirs):
        if found := _grow(ours, theirs, ours[our_first], theirs[their_first]):
            return found
    raise UserError("The recorder's pulses are not this session's sync train. Give its rising edges, in seconds.")


def _matching_runs(ours: NDArray[np.float64], theirs: NDArray[np.float64]) -> list[tuple[int, int]]:
    """Where runs of intervals agree, best first. Runs come from the shorter list, which is likelier to be shared."""
    swapped = len(theirs) < len(ours)
    few, many = (sliding_window_view(np.diff(each), _RUN) for each in ((theirs, ours) if swapped else (ours, theirs)))
    found = []
    for start in np.unique(np.linspace(0, len(few) - 1, _TRIES).astype(int)).tolist():
        errors_s = np.abs(many - few[start]).max(axis=1)
        best = int(errors_s.argmin())
        if errors_s[best] < _TOLERANCE_S + _MOST_DRIFT * few[start].max():
            found.append((errors_s[best], (best, start) if swapped else (start, best)))
    return [pair for _, pair in sorted(found)]


def _grow(ours: NDArray[np.float64], theirs: NDArray[np.float64], our_s: float, their_s: float) -> Alignment | None:
    """Refits over a span that doubles, so that drift never carries a pulse out of reach."""
    offset_s, slope, span_s = their_s - our_s, 1.0, 5.0
    while True:
        near = ours[np.abs(ours - our_s) <= span_s]
        expected = offset_s + slope * near
        after = np.searchsorted(theirs, expected - _TOLERANCE_S).clip(max=len(theirs) - 1)
        hit = np.abs(theirs[after] - expected) <= _TOLERANCE_S
        recorded = ((expected >= theirs[0]) & (expected <= theirs[-1])).sum()
        if hit.sum() < max(3, recorded / 2):
            return None
        slope, offset_s = np.polyfit(near[hit], theirs[after[hit]], 1).tolist()
        if len(near) == len(ours):
            residual_s = float(np.sqrt(np.mean((offset_s + slope * near[hit] - theirs[after[hit]]) ** 2)))
            return Alignment(offset_s, slope, int(hit.sum()), residual_s) if hit.sum() > 2 * _RUN else None
        span_s *= 2
