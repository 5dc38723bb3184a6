"""What to hold a mouse against: the optimum, and other players in the mouse's own blocks."""

from collections.abc import Callable
from functools import lru_cache, partial
from math import ceil
from pathlib import Path

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from analysis.behaviour.dataset import Dataset
from analysis.behaviour.nulls import Null, fit_counter, fit_timer
from analysis.measures import SCORED, by_theta
from analysis.models import theory
from analysis.models.catalog import make_agent, session_weights
from analysis.models.play import FreePlayer
from analysis.models.weights import shipped_weights
from protocols.events import Outcome
from protocols.spec import Protocol

NULLS = ("counter", "timer")
MODELS = ("bayes", "lstm")
_OPTIMUM_TRIALS, _NULL_TRIALS = 10_000, 10_000
# A block has one first trial, on which several results rest, so the nulls play those more often.
_FIRST_TRIAL_BOOST = 10
_OUTCOME_NAMES = np.array([outcome.name.lower() for outcome in Outcome])
_PLACE = ["subject", "half", "theta", "from_switch", "previous_theta", "to_switch", "next_theta", "protocol"]

Play = Callable[[Protocol, NDArray[np.float64]], NDArray[np.void]]


def with_references(dataset: Dataset) -> pd.DataFrame:
    """The trials with τ* and two rates at each one's θ and protocol, and `half`: early or late in the mouse's sessions.

    The rates are those of the oracle and of the best fixed wait. They are simulated, because the closed form has
    no shortest unsafe phase.
    """
    trials = dataset.trials
    pairs = trials[["protocol", "theta"]].drop_duplicates()
    references = [_optimum(dataset.protocols[index], theta) for index, theta in pairs.itertuples(index=False)]
    pairs[["best_wait_steps", "optimal_rate", "fixed_rate"]] = references
    middle = dataset.kept.drop_duplicates(["subject", "session"]).groupby("subject")["session"].median()
    late = trials["session"] > trials["subject"].map(middle)
    return trials.assign(half=np.where(late, "late", "early")).merge(pairs, how="left")


@lru_cache(maxsize=1024)
def _optimum(protocol: Protocol, theta: float) -> tuple[float, float, float]:
    plain = protocol.changed(probes={"share": 0})
    oracle, fixed = (
        by_theta(FreePlayer(make_agent(name, plain), 0).play_thetas(np.full(_OPTIMUM_TRIALS, theta)))[0].reward_rate
        for name in ("oracle", "fixed")
    )
    return float(theory.best_wait_steps(protocol, theta)), oracle, fixed


def play_model(name: str, dataset: Dataset, trials: pd.DataFrame, count: int) -> pd.DataFrame:
    """A free model's `count` trials through the mice's blocks, with a reaction time. `trials` has all rows."""
    played = trials[~trials["excluded"].isin(["aborted", "late", "unblocked", "lickless"])]
    played = played.iloc[np.arange(count) % len(played)]
    usual = dataset.usual_protocol(dataset.kept)
    agent = make_agent(name, usual, lstm_weights(dataset) if name == "lstm" else None)
    player = FreePlayer(agent, 1, usual.steps(dataset.selection.reaction_s))

    def play(protocol: Protocol, thetas: NDArray[np.float64]) -> NDArray[np.void]:
        player.follow(protocol.changed(probes={"share": 0}))
        return player.play_thetas(thetas)

    return _played(played, dataset.protocols, play)[(played["excluded"] == "").to_numpy()]


def lstm_weights(dataset: Dataset) -> Path:
    """One session is shown with the network that ran beside it; many, with one network for all."""
    protocol, paths = dataset.usual_protocol(dataset.kept), dataset.sessions["path"]
    return session_weights(Path(paths[0]), protocol) if len(paths) == 1 else shipped_weights(protocol)


def play_nulls(dataset: Dataset, kept: pd.DataFrame) -> dict[str, pd.DataFrame]:
    """Each null, fitted to each half of each mouse's sessions and run many times through that half's trials."""
    played: dict[str, list[pd.DataFrame]] = {name: [] for name in NULLS}
    repeats = {subject: ceil(_NULL_TRIALS / count) for subject, count in kept["subject"].value_counts().items()}
    for seed, ((subject, _), half) in enumerate(kept.groupby(["subject", "half"])):
        own = half.sort_values("protocol", kind="stable")  # a null has no memory of earlier trials
        protocol = dataset.usual_protocol(own)
        counts = [dataset.patterns[str(subject), session] for session in own["session"].unique()]
        patterns = None if any(each is None for each in counts) else np.array(counts).sum(axis=0)
        times = max(repeats[subject], 2) * np.where(own["from_switch"] == 1, _FIRST_TRIAL_BOOST, 1)
        repeated = own.iloc[np.arange(len(own)).repeat(times)]
        for name, null in zip(NULLS, (fit_counter(own, protocol, patterns), fit_timer(own, protocol)), strict=True):
            played[name].append(_played(repeated, dataset.protocols, partial(_play_null, null, seed)))
    return {name: pd.concat(parts, ignore_index=True) for name, parts in played.items()}


def _play_null(null: Null, seed: int, protocol: Protocol, thetas: NDArray[np.float64]) -> NDArray[np.void]:
    return null.play(protocol, thetas, seed)[0]


def _played(trials: pd.DataFrame, protocols: list[Protocol], play: Play) -> pd.DataFrame:
    """`trials` with another player's results."""
    index, thetas, results = trials["protocol"].to_numpy(), trials["theta"].to_numpy(), np.zeros(len(trials), SCORED)
    for stretch in np.split(np.arange(len(trials)), np.flatnonzero(np.diff(index)) + 1):
        results[stretch] = play(protocols[index[stretch[0]]], thetas[stretch])
    outcome = pd.Categorical.from_codes(results["outcome"], pd.Index(_OUTCOME_NAMES))
    return trials[[*_PLACE, "optimal_rate"]].assign(
        outcome=outcome, wait_steps=results["wait_steps"], steps=results["steps"]
    )
