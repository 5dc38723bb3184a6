"""What the critic's value stands for under each recipe, and so its prediction error."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

from analysis.models import theory
from analysis.models.training.recipes import Recipe, recipe_for
from analysis.models.weights import Weights
from protocols.events import Follows
from protocols.spec import Protocol


def payoffs(recipe: Recipe, protocol: Protocol) -> tuple[NDArray[np.float32], NDArray[np.float32]]:
    """A step's payoff, and the discount on all that comes later, by the `Follows` of the next step."""
    payoff, discount = np.zeros(len(Follows), np.float32), np.full(len(Follows), recipe.discount, np.float32)
    payoff[Follows.REWARD] = 1
    if recipe.by_trial:
        # Each step costs what it would earn the best player at the hardest θ, where the cost moves τ* the most.
        # A lick pays at once for the time-out or the drinking that it causes, and its return ends there.
        rate = theory.curves(protocol, protocol.blocks.thetas).reward_rate.max(axis=1).min()
        payoff -= rate
        payoff[Follows.REWARD] -= rate * protocol.drinking_steps
        payoff[Follows.PREMATURE] -= rate * protocol.timeout_steps
        discount[[Follows.REWARD, Follows.PREMATURE]] = 0
    return payoff, discount


def prediction_error(weights: Weights, steps: NDArray[np.void], values: ArrayLike) -> NDArray[np.float64]:
    """The critic's δ on arriving at each step, in rewards, from its yoked values. NaN after a gap."""
    payoff, discount = payoffs(recipe_for(weights.recipe, weights.cell), weights.protocol)
    follows, now = steps["follows"], np.asarray(values, float)
    before = np.concatenate([[np.nan], now])[:-1]
    return np.where(follows == Follows.GAP, np.nan, payoff[follows] + discount[follows] * now - before)
