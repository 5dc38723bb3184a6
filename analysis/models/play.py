"""Runs an agent free, on trials of its own, or yoked, on the steps that a mouse heard."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from analysis.measures import SCORED
from analysis.models.agent import P_LICK, READOUTS, Agent, Heard, run, step
from protocols.draws import Stream, uniform
from protocols.events import Outcome
from protocols.kernels import Record, kernel
from protocols.rules import DRAW_CUE, advance, lick, new_task, rules_of, trial_is_over
from protocols.spec import Protocol

TRACE = np.dtype([(name, "f8") for name in READOUTS])


class FreePlayer:
    """An agent with a task of its own. Its licks land `reaction_steps` after it decides on them."""

    def __init__(self, agent: Agent, seed: int, reaction_steps: int = 0) -> None:
        self.agent = agent
        self._reaction_steps = reaction_steps
        self._rules = self._rules_for(agent.protocol)
        self._task = new_task(self._rules, seed)

    def play(self, trials: int) -> NDArray[np.void]:
        """The next `trials` trials of the protocol's own blocks, as rows of SCORED."""
        return self.play_thetas(np.full(trials, np.nan))

    def play_thetas(self, thetas: ArrayLike) -> NDArray[np.void]:
        """One trial at each θ, such as those that a mouse had."""
        thetas = np.array(thetas, float)
        trials = np.zeros(len(thetas), SCORED)
        run(
            _play,
            self.agent,
            self._task,
            self._rules,
            thetas,
            self._reaction_steps,
            self.agent.sees_theta,
            trials,
        )
        return trials

    def follow(self, protocol: Protocol) -> None:
        self._rules = self._rules_for(protocol)
        self.agent.follow(protocol)

    @staticmethod
    def _rules_for(protocol: Protocol) -> Record:
        rules = rules_of(protocol)
        rules["warmup"] = 0  # aids are for animals
        return rules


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
    sees_theta: bool,
    trials: NDArray[np.void],
) -> None:
    out = np.empty(len(READOUTS))
    lick_at = -1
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
                row["wait_steps"] = task["run"]
                lick(task, rules)
            row["steps"] += task["trial"] == number
        row["theta"], row["outcome"], row["block"] = task["theta"], task["outcome"], task["block"]


@kernel
def _yoke(brain: Any, steps: NDArray[np.void], sees_theta: bool, traces: NDArray[np.float64]) -> None:
    for index in range(len(steps)):
        row = steps[index]
        step(
            brain,
            Heard(row["cue"], row["follows"], row["kept"] == 0, row["theta"] if sees_theta else np.nan),
            traces[index],
        )
