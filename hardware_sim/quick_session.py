"""Writes a simulated session step by step, with no devices: for cohorts of virtual mice, in seconds."""

from datetime import datetime
from pathlib import Path

import numpy as np

from analysis import record
from analysis.models.agent import P_LICK, READOUTS, Agent, Heard
from protocols.events import Event, Kind
from protocols.scoring import Scorer


def quick_session(
    parent: Path,
    agent: Agent,
    seed: int,
    subject: str = "virtual",
    reaction_s: tuple[float, float] = (0.15, 0.3),
    started_at: datetime | None = None,
) -> Path:
    """`agent` plays its protocol up to a limit. Reaction times are log-normal: (median, log spread)."""
    protocol, rows = agent.protocol, record.Rows()
    when = (started_at or datetime.now()).astimezone().isoformat()
    header = record.Header(subject, seed, True, when, virtual_mouse=type(agent).__name__)
    folder = record.create(parent, header, protocol)
    random, out = np.random.default_rng(seed), np.full(len(READOUTS), np.nan)

    def give_water(volume_ul: float, route: str, trial: int) -> None:
        rows.events.append(Event(scorer.heard_s, Kind.VALVE, route, trial, volume_ul))

    scorer = Scorer(protocol, seed, give_water)
    onset_s, lick_s = 0.0, np.inf
    while not (limit := scorer.plan(1, onset_s >= protocol.limits.time_s)[1]):
        scorer.commit(onset_s)
        scorer.heard_until(onset_s)
        step = scorer.steps[-1]
        agent.step(Heard(step.cue, step.follows, True, step.theta if agent.sees_theta else np.nan), out)
        if lick_s == np.inf and random.random() < out[P_LICK]:
            lick_s = onset_s + reaction_s[0] * random.lognormal(0, reaction_s[1])
        onset_s = len(scorer.steps) * protocol.step_s
        if lick_s < onset_s:
            rows.licks.append(lick_s)
            scorer.lick(lick_s)
            lick_s = np.inf
    rows.steps, rows.trials = scorer.steps, scorer.trials
    rows.events += [Event(onset_s, Kind.INTERRUPT, limit), Event(onset_s, Kind.END, limit)]
    with record.Writer(folder) as writer:
        writer.append(rows)
    return folder
