"""Runs an agent free, on trials of its own, or yoked, on the steps that a mouse heard."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from analysis.measures import SCORED
from analysis.models.agent import P_LICK, READOUTS, Agent, Heard, run, step
from protocols.draws import Stream, uniform
from protocols.errors import UserError
from protocols.events import Outcome
from protocols.kernels import Record, kernel
from protocols.rules import DRAW_CUE, advance, lick, new_task, rules_of, trial_is_over
from protocols.spec import Protocol

TRACE = np.dtype([(name, "f8") for name in READOUTS])
# A step of free play, which a YokedPlayer can hear. `age` counts the steps of its phase from 1.
PLAYED = np.dtype(
    [("theta", "f8"), ("cue", "i8"), ("follows", "i8"), ("trial", "i4"), ("block", "i4"), ("age", "i4")]
    + [(name, "i1") for name in ("phase", "kept", "probe")],
    align=True,
)


def rules_for_agents(protocol: Protocol) -> Record:
    rules = rules_of(protocol)
    rules["warmup"] = 0  # aids are for animals
    return rules


class FreePlayer:
    """An agent with a task of its own. Its licks land `reaction_steps` after it decides on them."""

    def __init__(self, agent: Agent, seed: int, reaction_steps: int = 0) -> None:
        self.agent = agent
        self._reaction_steps = reaction_steps
        self._rules = rules_for_agents(agent.protocol)
        self._task = new_task(self._rules, seed)
        self._lick_at = -1  # the step of a lick that is decided on, which may lie beyond the trials played so far

    def play(self, trials: int) -> NDArray[np.void]:
        """The next `trials` trials of the protocol's own blocks, as rows of SCORED."""
        return self.play_thetas(np.full(trials, np.nan))

    def play_thetas(self, thetas: ArrayLike) -> NDArray[np.void]:
        """One trial at each θ, such as those that a mouse had."""
        return self._play(np.array(thetas, float))[0]

    def record(self, thetas: ArrayLike) -> tuple[NDArray[np.void], NDArray[np.void]]:
        """As `play_thetas` (NaN leaves θ to the blocks), and also the steps, as rows of PLAYED."""
        thetas, start = np.array(thetas, float), self._task.copy()
        trials, lick_steps = self._play(thetas)
        steps = np.zeros(self._task["step"] - start["step"], PLAYED)
        _replay(start, self._rules, thetas, lick_steps, steps)
        return trials, steps

    def follow(self, protocol: Protocol) -> None:
        self._rules = rules_for_agents(protocol)
        self.agent.follow(protocol)

    def _play(self, thetas: NDArray[np.float64]) -> tuple[NDArray[np.void], NDArray[np.int64]]:
        if thetas.ndim != 1 or np.any((thetas < 0) | (thetas > 1)):
            raise UserError("θ is a chance. Give a list with one value from 0 to 1 for each trial.")
        trials, lick_steps = np.zeros(len(thetas), SCORED), np.full(len(thetas), -1)
        player = self._reaction_steps, self._lick_at, self.agent.sees_theta
        self._lick_at = run(_play, self.agent, self._task, self._rules, thetas, *player, trials, lick_steps)
        return trials, lick_steps


class YokedPlayer:
    """An agent that hears a session's steps, in as many pieces as they arrive, and follows its changes."""

    def __init__(self, agent: Agent) -> None:
        self.agent = agent
        self._changes_made = 1

    def hear(self, steps: NDArray[np.void], protocols: Sequence[tuple[int, Protocol]] = ()) -> NDArray[np.void]:
        """A row of TRACE for each step. `protocols` is the record's whole list so far."""
        traces = np.full((len(steps), len(READOUTS)), np.nan)
        start = 0
        for first_trial, protocol in protocols[self._changes_made :]:
            end = int(np.searchsorted(steps["trial"], first_trial))
            if end == len(steps):
                break
            run(_yoke, self.agent, steps[start:end], self.agent.sees_theta, traces[start:end])
            self.agent.follow(protocol)
            self._changes_made += 1
            start = end
        run(_yoke, self.agent, steps[start:], self.agent.sees_theta, traces[start:])
        return traces.view(TRACE)[:, 0]


@kernel
def _play(
    brain: Any,
    task: Record,
    rules: Record,
    thetas: NDArray[np.float64],
    reaction_steps: int,
    lick_at: int,
    sees_theta: bool,
    trials: NDArray[np.void],
    lick_steps: NDArray[np.int64],
) -> int:
    out = np.full(len(READOUTS), np.nan)
    for index in range(len(trials)):
        row, number = trials[index], task["trial"] + 1
        task["set_theta"] = thetas[index]
        row["wait_steps"] = np.nan
        while task["trial"] < number or not trial_is_over(task):
            advance(task, rules, DRAW_CUE)
            step(brain, Heard(task["cue"], task["follows"], True, task["theta"] if sees_theta else np.nan), out)
            if lick_at < task["step"] and uniform(task["seed"], Stream.ACTION, task["step"]) < out[P_LICK]:
                lick_at = task["step"] + reaction_steps
            # A lick between trials is not passed on, so a lick-free time cannot hold an agent up for ever.
            if lick_at == task["step"] and task["outcome"] == Outcome.OPEN:
                row["wait_steps"], lick_steps[index] = task["run"], lick_at
                lick(task, rules)
            row["steps"] += task["trial"] == number
        row["theta"], row["outcome"], row["block"] = task["theta"], task["outcome"], task["block"]
    return lick_at


@kernel
def _replay(
    task: Record, rules: Record, thetas: NDArray[np.float64], lick_steps: NDArray[np.int64], steps: NDArray[np.void]
) -> None:
    first_trial = task["trial"] + 1
    for index in range(len(steps)):
        if trial_is_over(task):
            task["set_theta"] = thetas[task["trial"] + 1 - first_trial]
        advance(task, rules, DRAW_CUE)
        row = steps[index]
        row["trial"], row["block"], row["theta"], row["probe"] = (
            task["trial"],
            task["block"],
            task["theta"],
            task["probe"],
        )
        row["phase"], row["age"], row["cue"], row["follows"] = task["phase"], task["age"], task["cue"], task["follows"]
        if task["trial"] >= first_trial and lick_steps[task["trial"] - first_trial] == task["step"]:
            lick(task, rules)


@kernel
def _yoke(brain: Any, steps: NDArray[np.void], sees_theta: bool, traces: NDArray[np.float64]) -> None:
    for index in range(len(steps)):
        row = steps[index]
        step(
            brain,
            Heard(row["cue"], row["follows"], row["kept"] == 0, row["theta"] if sees_theta else np.nan),
            traces[index],
        )
