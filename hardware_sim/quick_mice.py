"""Strategies for `quick_session` whose truth is known, to try the analyses on."""

import math

import numpy as np

from analysis.models.agent import P_LICK, P_SAFE, THRESHOLD, Agent, Heard, Readouts
from analysis.models.network import logistic
from protocols.events import GO, Follows
from protocols.spec import Protocol


def log_odds(chance: float) -> float:
    chance = min(max(chance, 1e-8), 1 - 1e-8)
    return math.log(chance / (1 - chance))


class NoisyCounter(Agent):
    """Counts go cues and ignores θ. With `gain_steps`, it waits longer after recent premature licks."""

    def __init__(
        self, protocol: Protocol, wait_steps: float, noise_steps: float, gain_steps: float = 0, rate: float = 0.2
    ) -> None:
        super().__init__(protocol)
        self._wait_steps, self._noise_steps, self._gain_steps, self._rate = wait_steps, noise_steps, gain_steps, rate
        self._run, self._premature = 0, 0.0

    def step(self, heard: Heard, out: Readouts) -> None:
        if heard.follows in (Follows.REWARD, Follows.PREMATURE):
            self._premature += self._rate * ((heard.follows == Follows.PREMATURE) - self._premature)
        self._run = self._run + 1 if heard.cue == GO else 0
        wait_steps = self._wait_steps + self._gain_steps * self._premature
        out[P_LICK] = logistic((self._run - wait_steps) / self._noise_steps)


class Timer(Agent):
    """Deaf: licks at log-normal intervals."""

    def __init__(self, protocol: Protocol, interval_s: float, spread: float, seed: int) -> None:
        super().__init__(protocol)
        self._interval_s, self._spread, self._random = interval_s, spread, np.random.default_rng(seed)
        self._left_s = interval_s

    def step(self, heard: Heard, out: Readouts) -> None:
        self._left_s -= self.protocol.step_s
        out[P_LICK] = self._left_s <= 0
        if out[P_LICK]:
            self._left_s = self._interval_s * self._random.lognormal(0, self._spread)


class Wavering(Agent):
    """An agent with a threshold on P(safe), which is moved by `shift` and blurred by `noise`, both in log odds.

    `task` is the protocol that it really plays, if that is not the one that `agent` believes in.
    """

    def __init__(self, agent: Agent, shift: float, noise: float, task: Protocol | None = None) -> None:
        super().__init__(task or agent.protocol)
        self._agent, self._shift, self._noise = agent, shift, noise

    def step(self, heard: Heard, out: Readouts) -> None:
        self._agent.step(heard, out)
        out[P_LICK] = logistic((log_odds(out[P_SAFE]) - log_odds(out[THRESHOLD]) - self._shift) / self._noise)
