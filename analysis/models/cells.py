"""One step of an LSTM or a vanilla RNN, and its gradient. Rollouts and live sessions both call these.

A cell's whole state is one float32 vector, its activity:

    input, forget, cell and output gate | long-term memory | short-term memory | five inputs, 1

Its weights are one matrix, from the last three of those parts to the gates. A vanilla RNN has one gate.
"""

import numpy as np
from numpy.typing import NDArray

from analysis.models.agent import Heard
from analysis.models.weights import FEATURES, INPUTS, UNITS
from protocols.events import GO, NOGO, Follows
from protocols.kernels import kernel

Floats = NDArray[np.float32]

_IN, _FORGET, _CELL, _OUT, _LONG, SHORT = range(0, FEATURES, UNITS)
FED = UNITS + INPUTS + 1
WIDTH = 304  # padded to whole cache lines
# A bare literal would widen the arithmetic to float64, which halves its speed.
_ONE, _HALF = np.float32(1), np.float32(0.5)


@kernel
def _tanh(x: np.float32) -> np.float32:
    """Within 1e-6, and unlike the library's it vectorises: Lambert's continued fraction at x/2, doubled."""
    half = min(max(_HALF * x, np.float32(-4.9)), np.float32(4.9))
    square = half * half
    above = half * (np.float32(135135) + square * (np.float32(17325) + square * (np.float32(378) + square)))
    below = np.float32(135135) + square * (np.float32(62370) + square * (np.float32(3150) + square * np.float32(28)))
    return np.float32((above + above) * below / (above * above + below * below))


@kernel
def feed(activity: Floats, heard: Heard) -> None:
    """One-hot cue, one-hot previous action, previous reward. An untrusted cue or a gap sets neither of its pair."""
    activity[FEATURES] = heard.trusted and heard.cue == NOGO
    activity[FEATURES + 1] = heard.trusted and heard.cue == GO
    activity[FEATURES + 2] = heard.follows == Follows.NOTHING
    activity[FEATURES + 3] = heard.follows == Follows.REWARD or heard.follows == Follows.PREMATURE
    activity[FEATURES + 4] = heard.follows == Follows.REWARD
    activity[FEATURES + INPUTS] = 1


@kernel
def forward(weights: Floats, activity: Floats) -> None:
    gates = weights.shape[1]
    for gate in range(gates):
        activity[gate] = 0
    # Six rows a pass, so that the sums are stored a sixth as often.
    for row in range(0, FED, 6):
        at = SHORT + row
        a, b, c = activity[at], activity[at + 1], activity[at + 2]
        d, e, f = activity[at + 3], activity[at + 4], activity[at + 5]
        for gate in range(gates):
            activity[gate] += (a * weights[row, gate] + b * weights[row + 1, gate] + c * weights[row + 2, gate]) + (
                d * weights[row + 3, gate] + e * weights[row + 4, gate] + f * weights[row + 5, gate]
            )
    if gates == UNITS:
        for unit in range(UNITS):
            activity[SHORT + unit] = _tanh(activity[unit])
            activity[unit] = 0
        return
    for gate in range(_LONG):
        scale = _ONE if _CELL <= gate < _OUT else _HALF  # the logistic function is ½ + ½ tanh(x/2)
        activity[gate] = _ONE - scale + scale * _tanh(scale * activity[gate])
    for unit in range(UNITS):
        long = activity[_FORGET + unit] * activity[_LONG + unit] + activity[_IN + unit] * activity[_CELL + unit]
        activity[_LONG + unit] = long
        activity[SHORT + unit] = activity[_OUT + unit] * _tanh(long)


@kernel
def read(readout: Floats, activity: Floats) -> float:
    """A linear read-out of the activity. Its last element is the bias."""
    total = readout[FEATURES]
    for index in range(FEATURES):
        total += readout[index] * activity[index]
    return float(total)


@kernel
def store(activity: Floats, tape: Floats, row: int) -> None:
    for index in range(WIDTH):
        tape[row, index] = activity[index]


@kernel
def backward(weights: Floats, tape: Floats, from_loss: Floats) -> None:
    """Backpropagates through time, and replaces the tape's gates with the gradient at their inputs.

    `tape[0]` is the activity before the first step; `from_loss[t]` is the gradient at `tape[t + 1]`'s output.
    """
    gates = weights.shape[1]
    short, long = np.zeros(UNITS, np.float32), np.zeros(UNITS, np.float32)
    now, delta = np.zeros(WIDTH, np.float32), np.zeros(_LONG, np.float32)
    for step in range(len(from_loss), 0, -1):
        for index in range(FEATURES):
            now[index] = tape[step, index]
        for unit in range(UNITS):
            short[unit] += from_loss[step - 1, unit]
            now[SHORT + unit] = tape[step - 1, _LONG + unit] if gates > UNITS else now[SHORT + unit]
        if gates == UNITS:
            for unit in range(UNITS):
                delta[unit] = short[unit] * (_ONE - now[SHORT + unit] * now[SHORT + unit])
        else:
            for unit in range(UNITS):
                let_in, keep, new, let_out = now[_IN + unit], now[_FORGET + unit], now[_CELL + unit], now[_OUT + unit]
                squashed, long_before = _tanh(now[_LONG + unit]), now[SHORT + unit]
                at_long = long[unit] + short[unit] * let_out * (_ONE - squashed * squashed)
                delta[_IN + unit] = at_long * new * let_in * (_ONE - let_in)
                delta[_FORGET + unit] = at_long * long_before * keep * (_ONE - keep)
                delta[_CELL + unit] = at_long * let_in * (_ONE - new * new)
                delta[_OUT + unit] = short[unit] * squashed * let_out * (_ONE - let_out)
                long[unit] = at_long * keep
        for gate in range(gates):
            tape[step, gate] = delta[gate]
        for unit in range(0, UNITS, 4):
            a = b = c = d = np.float32(0)
            for gate in range(gates):
                a += weights[unit, gate] * delta[gate]
                b += weights[unit + 1, gate] * delta[gate]
                c += weights[unit + 2, gate] * delta[gate]
                d += weights[unit + 3, gate] * delta[gate]
            short[unit], short[unit + 1], short[unit + 2], short[unit + 3] = a, b, c, d
    for gate in range(gates):
        tape[0, gate] = 0
