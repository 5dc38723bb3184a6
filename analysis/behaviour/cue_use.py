"""Whether a mouse listens. A hit rate cannot tell: a deaf mouse that licks seldom wins most trials."""

import math
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from analysis.behaviour.trials import Selection, tidy_trials
from analysis.session import Session
from protocols.spec import Protocol


class CueUse(NamedTuple):
    effect: float  # the share of a deaf mouse's premature licks that were avoided: 0 if deaf, 1 if flawless
    p_value: float  # one-sided, against the cue-blind null
    licks: int  # the trials that it rests on
    rewarded_share: float
    blind_share: float  # what a deaf mouse wins with licks at the same times from the trial's start


def cue_use(session: Session) -> CueUse:
    """On all of a session's plain trials that ended in a lick. With none, the effect is 0 and p is 1."""
    trials = tidy_trials(session, Selection(first_trials=None))
    return cue_use_of(trials[trials["excluded"] == ""], [protocol for _, protocol in session.rows.protocols])


def cue_use_of(trials: pd.DataFrame, protocols: list[Protocol]) -> CueUse:
    """A deaf mouse's lick is independent of the unsafe phase's length, so each has a known chance of reward."""
    lick_step, index = trials["open_steps"].to_numpy(float), trials["protocol"].to_numpy()
    licked = ~np.isnan(lick_step) & (trials["outcome"] != "miss").to_numpy()
    if not licked.any():
        return CueUse(0.0, 1.0, 0, math.nan, math.nan)
    chance = np.concatenate([_chance(protocols[each], lick_step[licked & (index == each)]) for each in set(index)])
    licks, won, expected = len(chance), int((trials["outcome"] == "rewarded")[licked].sum()), float(chance.sum())
    effect = (won - expected) / (licks - expected) if licks - expected > 1e-9 else 0.0
    return CueUse(effect, _at_least(won, chance), licks, won / licks, expected / licks)


def _at_least(wins: int, chances: NDArray[np.float64]) -> float:
    """The exact tail: a normal one is too lax where nearly every lick wins by chance."""
    distribution = np.ones(1)
    for chance in chances:
        distribution = np.convolve(distribution, [1 - chance, chance])
    return min(float(distribution[wins:].sum()), 1.0)


def _chance(protocol: Protocol, lick_step: NDArray[np.float64]) -> NDArray[np.float64]:
    """P(safe at this step of a trial, given that the window has not closed)."""
    trial = protocol.trial

    def still_unsafe(step: NDArray[np.float64]) -> NDArray[np.float64]:
        chances = np.where(step > trial.min_unsafe_steps, step - min(trial.min_unsafe_steps, 1), 0)
        return np.asarray((1 - trial.hazard_per_step) ** chances)

    return 1 - still_unsafe(lick_step) / still_unsafe(lick_step - trial.window_steps)
