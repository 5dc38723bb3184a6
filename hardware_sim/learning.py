"""A mind that starts naive and learns from its own licks: to try a curriculum on, not a model of real learning."""

import json
import math
from pathlib import Path

import numpy as np

from analysis.models.agent import P_LICK, Agent, Heard, Readouts
from analysis.models.network import logistic
from hardware_sim.quick_mice import log_odds
from protocols.errors import UserError
from protocols.events import GO, Follows
from protocols.spec import Protocol

MEMORY_FILE = "learning-mouse.json"

_RUN_SCALES_STEPS = (1, 4, 12)
_RATE = 0.03
_HOPE = 0.65  # it licks readily once water seems likelier than this
_SHARPNESS = 2.5
_EXPLORING = 0.004
_NAIVE_LOG_ODDS = -0.6
_OUTCOME_WITHIN_STEPS = 4
_BACKGROUND_STEPS = 60


class Learner(Agent):
    """Predicts water from the run of go cues and from how common they are, and corrects itself after each lick.

    Nothing tells it which cue matters, or the stage, phase or θ.
    """

    def __init__(self, protocol: Protocol, seed: int, memory: Path | None = None) -> None:
        super().__init__(protocol)
        self.weights = np.array([_NAIVE_LOG_ODDS, *[0.0] * (len(_RUN_SCALES_STEPS) + 1)])
        self._memory, self._random = memory, np.random.default_rng(seed)
        self._run, self._background, self._since_lick = 0, 0.0, _OUTCOME_WITHIN_STEPS
        self._licked_at = np.zeros_like(self.weights)
        if memory and memory.exists():
            try:
                self.weights[:] = json.loads(memory.read_text(encoding="utf-8"))
            except (OSError, ValueError, TypeError):
                raise UserError(f"{memory} cannot be read. Delete it, and the mouse starts naive.") from None

    def step(self, heard: Heard, out: Readouts) -> None:
        self._since_lick += 1
        if heard.follows in (Follows.REWARD, Follows.PREMATURE) and self._since_lick <= _OUTCOME_WITHIN_STEPS:
            surprise = (heard.follows == Follows.REWARD) - logistic(self.weights @ self._licked_at)
            self.weights += _RATE * surprise * self._licked_at
            self._since_lick = _OUTCOME_WITHIN_STEPS
        self._run = self._run + 1 if heard.cue == GO else 0
        self._background += ((heard.cue == GO) - self._background) / _BACKGROUND_STEPS
        out[P_LICK] = 0
        if self._since_lick >= _OUTCOME_WITHIN_STEPS:
            senses = np.array([1, *(-math.expm1(-self._run / scale) for scale in _RUN_SCALES_STEPS), self._background])
            urge = logistic(_SHARPNESS * (self.weights @ senses - log_odds(_HOPE)))
            if self._random.random() < _EXPLORING + urge:
                out[P_LICK], self._since_lick, self._licked_at = 1, 0, senses

    def remember(self) -> None:
        """Keeps what it has learnt for its next session."""
        if self._memory:
            draft = self._memory.with_suffix(".new")
            draft.write_text(json.dumps(self.weights.tolist()), encoding="utf-8")
            draft.replace(self._memory)
