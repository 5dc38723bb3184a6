"""A model beside the mouse: one copy yoked to its cues, and one playing free through its θ values."""

from itertools import groupby

import numpy as np

from analysis.live.history import Growing, History
from analysis.measures import SCORED
from analysis.models.agent import CompiledAgent
from analysis.models.catalog import session_agent, session_weights
from analysis.models.play import TRACE, FreePlayer, YokedPlayer
from analysis.models.weights import GATES, training_note
from protocols.events import Outcome


class Companion:
    """`trace` has a row for each of the history's steps, and `trials` one for each of its trials."""

    def __init__(self, agent: str, history: History, reaction_steps: int = 0) -> None:
        self._history = history
        protocol = history.protocols[0][1]
        yoked, free = (session_agent(agent, history.folder, protocol) for _ in range(2))
        self._yoked = YokedPlayer(yoked)
        # Not the session's seed: a free model's trials must be its own, not the mouse's again.
        self._free = FreePlayer(free, history.header.seed ^ 1, reaction_steps)
        self._protocol = protocol
        self.trace, self.trials = Growing(TRACE), Growing(SCORED)
        self.quick = isinstance(yoked, CompiledAgent)
        self.weights = session_weights(history.folder, protocol, agent) if agent in GATES else None
        self.note = self._note()
        # Their kernels compile here, and not in the middle of a frame.
        self._yoked.hear(history.steps.rows[:0])
        self._free.play_thetas([])

    def catch_up(self) -> None:
        history = self._history
        if len(steps := history.steps.rows[len(self.trace.rows) :]):
            self.trace.extend(self._yoked.hear(steps, history.protocols))
        new = history.trials.rows[len(self.trials.rows) :]
        for protocol, group in groupby(new, lambda trial: history.protocol_at(trial["trial"])):
            if protocol is not self._protocol:
                self._protocol = protocol
                self._free.follow(protocol)
                self.note = self._note()
            trials = np.array(list(group))
            played = trials["outcome"] != Outcome.ABORTED
            rows = np.zeros(len(trials), SCORED)
            rows["wait_steps"] = np.nan
            rows[played] = self._free.play_thetas(trials["theta"][played])
            self.trials.extend(rows)

    def _note(self) -> str:
        return training_note(self.weights, self._protocol) if self.weights else ""
