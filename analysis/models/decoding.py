"""Linear decoders of the true state and θ from the actor's gates and memory streams (A.3.3)."""

import warnings
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from analysis.models.cells import Floats
from analysis.models.network import Network
from analysis.models.play import FreePlayer
from analysis.models.waiting import FixedWait
from protocols.draws import MAX_SEED
from protocols.events import Phase
from protocols.spec import Protocol

_BLOCKS, _BLOCK_TRIALS, _STEPS_A_BLOCK = 400, 40, 100
_SESSION_BLOCKS, _LONGEST_WAIT_STEPS = 5, 30
# A step's activity takes 1 kB, and 289 coefficients need no more than this.
_MOST_FITTED_STEPS = 100_000


class Scores(NamedTuple):
    state_accuracy: float
    theta_r2: float


def fit_decoders(activity: Floats, steps: NDArray[np.void]) -> dict[str, Floats]:
    """Logistic regression on safe and linear regression on θ, with scikit-learn's defaults, as read-outs."""
    from sklearn.exceptions import ConvergenceWarning
    from sklearn.linear_model import LinearRegression, LogisticRegression
    from threadpoolctl import threadpool_limits

    # Threads would make the result depend on the number of cores, and crawl on a busy machine.
    with threadpool_limits(1), warnings.catch_warnings():
        warnings.simplefilter("ignore", ConvergenceWarning)  # the paper tunes nothing, the iteration limit included
        safe = LogisticRegression().fit(activity, steps["phase"] == Phase.SAFE)
        # Saturated gates are nearly collinear, which float32 cannot solve.
        theta = LinearRegression().fit(activity.astype(float), steps["theta"])
    return {
        "decode_safe": np.append(safe.coef_, safe.intercept_).astype(np.float32),
        "decode_theta": np.append(theta.coef_, theta.intercept_).astype(np.float32),
    }


def fit_on_blocks(network: Network, steps: NDArray[np.void], seed: int) -> dict[str, Floats]:
    """Decoders for a network that hears `steps` (rows of PLAYED), from a sample of those outside probe trials."""
    random = np.random.default_rng(seed)
    kept = (steps["probe"] == 0) & (random.random(len(steps)) < _MOST_FITTED_STEPS / len(steps))
    return fit_decoders(network.activity(steps, kept), steps[kept])


def score(steps: NDArray[np.void], traces: NDArray[np.void]) -> Scores:
    """How well any agent's P(safe) and θ match the truth, outside probe trials."""
    kept = steps["probe"] == 0
    right = (traces["p_safe"][kept] > 0.5) == (steps["phase"][kept] == Phase.SAFE)
    theta = steps["theta"][kept]
    return Scores(float(right.mean()), float(1 - np.mean((traces["theta"][kept] - theta) ** 2) / theta.var()))


def decoders_for(protocol: Protocol, arrays: Mapping[str, Floats], seed: int) -> dict[str, Floats]:
    """Decoders to store with a network: fitted on its own play, and yoked to players that wait more or less.

    They see θ from 0 to 0.9, so that they do not just sort the protocol's few values.
    """
    random = np.random.default_rng(seed)
    own = FreePlayer(Network(protocol, arrays), int(random.integers(MAX_SEED)))
    activities, heard = [], []
    for block in range(_BLOCKS):
        if block % _SESSION_BLOCKS == 0:  # a network that has only just started is in states of its own
            listener = Network(protocol, arrays)
        player = own
        if block % 2:
            wait = 1 + int(random.random() ** 2 * min(protocol.trial.window_steps, _LONGEST_WAIT_STEPS))
            player = FreePlayer(FixedWait(protocol, wait), int(random.integers(MAX_SEED)))
        steps = player.record(np.full(_BLOCK_TRIALS, random.uniform(0, 0.9)))[1]
        kept = random.permutation(len(steps)) < _STEPS_A_BLOCK
        activities.append(listener.activity(steps, kept))
        heard.append(steps[kept])
    return fit_decoders(np.concatenate(activities), np.concatenate(heard))
