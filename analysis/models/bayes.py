"""The joint Bayesian agent: an exact filter over (phase, θ), and a threshold on P(safe).

Each row of the belief is a phase with its clock; each column is a θ on a grid. The rows form one chain:

    n … 2, 1 steps before a trial → unsafe, 1 … minimum steps old → safe, 1 … window steps old

Time-outs and ITIs sound alike, so they share the rows that count down to the next trial. A trial's end
spreads its probability over the lengths that the gap may have, which gives the ITI's hazard exactly.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from analysis.models import theory
from analysis.models.agent import KERNELS, P_LICK, P_SAFE, THETA, THRESHOLD, CompiledAgent, Heard, Readouts
from protocols.events import GO, Follows
from protocols.kernels import kernel
from protocols.spec import Protocol

THETA_GRID = np.linspace(0.02, 0.92, 16)
THETA_JUMP, NOGO_IN_SAFE = 0.001, 1e-6
# An outcome that the filter held impossible leaves the belief about θ as it was.
_SURPRISE = 1e-15
# Rows below this are dropped: they change no result, and denormal numbers are slow.
_NEGLIGIBLE = 1e-40


class Filter(NamedTuple):
    belief: NDArray[np.float64]  # (row, θ); it sums to work[_TOTAL, 0], which saves a pass to normalise it
    mass: NDArray[np.float64]  # of each row; where it is 0, that row of `belief` is stale
    work: NDArray[np.float64]  # (_WORK_ROWS, θ)
    grid: NDArray[np.float64]
    leaves_unsafe: NDArray[np.float64]  # chance of safe next: at a trial's start, then by unsafe row
    policy: NDArray[np.float64]  # (reward rate or threshold, τ, θ)
    first_unsafe: int
    first_safe: int
    iti_min: int
    iti_max: int
    timeout: int
    drinking: int
    forced_nogo: bool
    theta_jump: float
    nogo_in_safe: float


_MARGINAL, _ENDING, _TO_SAFE, _LIKELIHOOD, _TOTAL, _WORK_ROWS = range(6)
_RATE, _THRESHOLD = range(2)


@kernel
def _add(state: Filter, row: int, source: NDArray[np.float64], index: int, weight: float) -> None:
    """Adds `weight` × `source[index]` to a row of the belief."""
    belief = state.belief
    keep = 1.0 if state.mass[row] > 0 else 0.0
    for column in range(belief.shape[1]):
        belief[row, column] = keep * belief[row, column] + weight * source[index, column]
    state.mass[row] = 1.0


@kernel
def _start_gap(state: Filter, extra_steps: int) -> None:
    for steps in range(state.iti_min + extra_steps, state.iti_max + extra_steps + 1):
        _add(state, state.first_unsafe - steps, state.work, _ENDING, 1 / (state.iti_max - state.iti_min + 1))


@kernel
def _end_trial(state: Filter, follows: int) -> None:
    belief, mass, work = state.belief, state.mass, state.work
    first, last, extra_steps = 0, 0, 0
    if follows == Follows.REWARD:
        first, last, extra_steps = state.first_safe, len(mass), state.drinking
    elif follows == Follows.PREMATURE:
        first, last, extra_steps = state.first_unsafe, state.first_safe, state.timeout
    for column in range(belief.shape[1]):
        work[_ENDING, column] = _SURPRISE * work[_TOTAL, 0] * work[_MARGINAL, column]
    for row in range(first, last):
        if mass[row] > 0:
            for column in range(belief.shape[1]):
                work[_ENDING, column] += belief[row, column]
    for row in range(len(mass)):
        mass[row] = 0.0
    _start_gap(state, extra_steps)


@kernel
def _move_on(state: Filter) -> None:
    belief, mass, work = state.belief, state.mass, state.work
    last, columns = len(mass) - 1, belief.shape[1]
    missed = mass[last] > 0
    for column in range(columns):
        work[_ENDING, column] = belief[last, column]
        work[_TO_SAFE, column] = 0.0
    mass[last] = 0.0
    for row in range(last - 1, -1, -1):
        if mass[row] == 0:
            continue
        mass[row] = 0.0
        if state.first_unsafe - 1 <= row < state.first_safe:
            leaves = state.leaves_unsafe[row - state.first_unsafe + 1]
            for column in range(columns):
                work[_TO_SAFE, column] += leaves * belief[row, column]
            target = min(row + 1, state.first_safe - 1)
            keep = 1.0 if mass[target] > 0 else 0.0
            for column in range(columns):
                belief[target, column] = keep * belief[target, column] + (1 - leaves) * belief[row, column]
            mass[target] = 1.0
        else:
            for column in range(columns):
                belief[row + 1, column] = belief[row, column]
            mass[row + 1] = 1.0
    _add(state, state.first_safe, work, _TO_SAFE, 1.0)
    if missed:
        _start_gap(state, 0)


@kernel
def _weigh(state: Filter, heard: Heard) -> float:
    """Lets θ jump and takes in the cue. Returns P(safe)."""
    belief, mass, work = state.belief, state.mass, state.work
    columns = belief.shape[1]
    for column in range(columns):
        noisy = state.grid[column] if heard.cue == GO else 1 - state.grid[column]
        work[_LIKELIHOOD, column] = noisy if heard.trusted else 1.0
        work[_MARGINAL, column] = 0.0
    in_safe = 1 - state.nogo_in_safe if heard.cue == GO else state.nogo_in_safe
    total = safe = 0.0
    stays, jumps = (1 - state.theta_jump) / work[_TOTAL, 0], state.theta_jump / columns / work[_TOTAL, 0]
    for row in range(len(mass)):
        if mass[row] == 0:
            continue
        by_theta, flat = 1.0, 0.0
        if heard.trusted and row >= state.first_safe:
            by_theta, flat = 0.0, in_safe
        elif heard.trusted and state.forced_nogo and row == state.first_unsafe - 1:
            by_theta, flat = 0.0, 1 - in_safe
        before = after = 0.0
        for column in range(columns):
            before += belief[row, column]
        for column in range(columns):
            chance = (stays * belief[row, column] + jumps * before) * (by_theta * work[_LIKELIHOOD, column] + flat)
            belief[row, column] = chance
            work[_MARGINAL, column] += chance
            after += chance
        mass[row] = after
        total += after
        safe += after if row >= state.first_safe else 0.0
    work[_TOTAL, 0] = total
    for row in range(len(mass)):
        mass[row] = mass[row] if mass[row] >= _NEGLIGIBLE * total else 0.0
    for column in range(columns):
        work[_MARGINAL, column] /= total
    return safe / total


@kernel
def filter_step(state: Filter, heard: Heard) -> float:
    """Takes in one step and returns P(safe)."""
    if heard.follows == Follows.NOTHING:
        _move_on(state)
    else:
        _end_trial(state, heard.follows)
    return _weigh(state, heard)


@kernel
def decide(
    beliefs: NDArray[np.float64], row: int, grid: NDArray[np.float64], policy: NDArray[np.float64], out: Readouts
) -> None:
    """Sets the threshold from the belief about θ in `beliefs[row]`, and licks if `out[P_SAFE]` reaches it."""
    best, best_rate = 0, -1.0
    for wait in range(policy.shape[1]):
        rate = 0.0
        for column in range(policy.shape[2]):
            rate += beliefs[row, column] * policy[_RATE, wait, column]
        if rate > best_rate:
            best, best_rate = wait, rate
    theta = threshold = 0.0
    for column in range(policy.shape[2]):
        theta += beliefs[row, column] * grid[column]
        threshold += beliefs[row, column] * policy[_THRESHOLD, best, column]
    out[THETA], out[THRESHOLD], out[P_LICK] = theta, threshold, out[P_SAFE] >= threshold


@kernel
def _step(state: Filter, heard: Heard, out: Readouts) -> None:
    out[P_SAFE] = filter_step(state, heard)
    decide(state.work, _MARGINAL, state.grid, state.policy, out)


KERNELS[Filter] = _step


def policy_table(protocol: Protocol, grid: NDArray[np.float64], halfway: bool) -> NDArray[np.float64]:
    """The reward rate and the threshold for each (τ, θ), up to the longest τ*."""
    curves = theory.curves(protocol, grid)
    longest = curves.reward_rate.argmax(axis=1).max() + 1
    threshold = curves.p_reward
    if halfway:
        threshold = threshold - np.diff(threshold, prepend=0) / 2
    return np.ascontiguousarray([curves.reward_rate.T[:longest], threshold.T[:longest]])


class JointBayes(CompiledAgent):
    """`theta_jump` is ε, the chance a step that θ is redrawn. `nogo_in_safe` keeps every update finite.

    The threshold lies halfway between P(τ*−1) and P(τ*). With `halfway` off it is P(τ*), the paper's
    literal rule, which licks about a step late.
    """

    def __init__(
        self,
        protocol: Protocol,
        theta_jump: float = THETA_JUMP,
        nogo_in_safe: float = NOGO_IN_SAFE,
        grid: ArrayLike = THETA_GRID,
        halfway: bool = True,
    ) -> None:
        self._settings = (float(theta_jump), float(nogo_in_safe))
        self._grid, self._halfway = np.array(grid, float), halfway
        self._build(protocol, np.full(len(self._grid), 1 / len(self._grid)))

    def follow(self, protocol: Protocol) -> None:
        if (protocol.trial, protocol.step_s) != (self.protocol.trial, self.protocol.step_s):
            self._build(protocol, self.state.work[_MARGINAL])

    def _build(self, protocol: Protocol, theta_belief: NDArray[np.float64]) -> None:
        self.protocol, trial = protocol, protocol.trial
        unsafe_rows = max(trial.min_unsafe_steps, 1) + 1
        first_unsafe = trial.iti_max_steps + max(protocol.timeout_steps, protocol.drinking_steps)
        first_safe = first_unsafe + unsafe_rows
        # An unsafe phase at its minimum ends if the geometric draw was at most that; older ones at the hazard.
        leaves = np.zeros(unsafe_rows + 1)
        leaves[trial.min_unsafe_steps :] = trial.hazard_per_step
        leaves[trial.min_unsafe_steps] = 1 - (1 - trial.hazard_per_step) ** max(trial.min_unsafe_steps, 1)
        belief = np.zeros((first_safe + trial.window_steps, len(self._grid)))
        belief[first_unsafe - 1] = theta_belief
        work = np.zeros((_WORK_ROWS, len(self._grid)))
        work[_MARGINAL], work[_TOTAL] = theta_belief, 1
        self.state = Filter(
            belief,
            belief.sum(axis=1),
            work,
            self._grid,
            leaves,
            policy_table(protocol, self._grid, self._halfway),
            first_unsafe,
            first_safe,
            trial.iti_min_steps,
            trial.iti_max_steps,
            protocol.timeout_steps,
            protocol.drinking_steps,
            trial.forced_nogo,
            *self._settings,
        )


def safe_surprise(p_safe: ArrayLike) -> NDArray[np.float64]:
    """−log(1 − P(safe)), the paper's read-out of the state belief."""
    return np.asarray(-np.log1p(-np.clip(p_safe, 1e-8, 1 - 1e-8)), float)
