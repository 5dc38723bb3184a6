"""One mouse's sessions in the form that fits need. It holds no path, so that it can travel to a cluster."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from analysis.behaviour.dataset import Dataset
from analysis.behaviour.trials import go_run, open_steps
from analysis.fitting.likelihood import Floats, Spans
from analysis.models.agent import Agent
from analysis.models.play import YokedPlayer
from analysis.record import STEP_DTYPE
from analysis.session import load_session
from protocols.spec import Protocol

_SMALL = np.dtype([("trial", "i4"), ("cue", "i1"), ("follows", "i1"), ("kept", "i1")])


class Sitting(NamedTuple):
    steps: NDArray[np.void]  # what an agent may hear of them
    protocols: list[tuple[int, Protocol]]
    counted: NDArray[np.intp]  # the steps at which a lick, or a withheld one, is scored


@dataclass
class Mouse:
    """The arrays have one element for each counted step."""

    subject: str
    sittings: list[Sitting]
    spans: Spans
    theta: Floats  # for plots alone
    run: Floats
    since_lick_s: Floats

    @property
    def protocol(self) -> Protocol:
        return self.sittings[-1].protocols[0][1]

    def yoke(
        self, make: Callable[[Protocol], Agent], believed: Callable[[Protocol], Protocol] = lambda same: same
    ) -> NDArray[np.void]:
        """The traces of a new agent in each session, which takes each protocol to be `believed(protocol)`."""
        traces = []
        for small, protocols, counted in self.sittings:
            steps = np.zeros(len(small), STEP_DTYPE)
            steps[list(_SMALL.names or ())] = small
            own = [(first, believed(protocol)) for first, protocol in protocols]
            traces.append(YokedPlayer(make(own[0][1])).hear(steps, own)[counted])
        return np.concatenate(traces)


def mouse_of(dataset: Dataset, subject: str, fitted: pd.DataFrame) -> Mouse:
    """`fitted` are the mouse's rows of `dataset.kept`. The other trials of their sessions are still heard."""
    sittings, by_trial, by_step = [], [], []
    paths = dataset.sessions[dataset.sessions["subject"] == subject].set_index("session")["path"].to_dict()
    for number, trials in fitted.groupby("session"):
        session = load_session(paths[number])
        counted = open_steps(session.step_array, trials["trial"].to_numpy())
        steps, protocols = session.step_array[: counted[-1] + 1], session.rows.protocols
        sittings.append(Sitting(steps[list(_SMALL.names or ())].astype(_SMALL), protocols, counted))
        step_s = np.array([protocol.step_s for protocol in dataset.protocols])[trials["protocol"]]
        by_trial.append([trials["open_steps"].astype(int), trials["outcome"] != "miss", step_s])
        onset_s, licks_s = steps["onset_s"][counted], np.array([-1.0, *session.rows.licks])
        since_lick_s = onset_s - licks_s[np.searchsorted(licks_s, onset_s) - 1]
        by_step.append([steps["theta"][counted], go_run(steps["cue"])[counted], since_lick_s])
    lengths, licked, step_s = (np.concatenate(each) for each in zip(*by_trial, strict=True))
    steps_s, timing = np.unique(step_s, return_inverse=True)
    spans = Spans(lengths.cumsum() - lengths, lengths.cumsum(), licked, timing, steps_s)
    return Mouse(subject, sittings, spans, *(np.concatenate(each, dtype=float) for each in zip(*by_step, strict=True)))
