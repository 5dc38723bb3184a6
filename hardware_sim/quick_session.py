"""Writes a simulated session step by step, with no devices: for cohorts of virtual mice, in seconds."""

from datetime import datetime
from pathlib import Path
from typing import Literal, NamedTuple

import numpy as np

from analysis import record
from analysis.models.agent import P_LICK, READOUTS, Agent, Heard
from protocols.events import Event, Kind
from protocols.scoring import Scorer


class Motor(NamedTuple):
    """How a decision becomes a lick. The spread is that of the log for `log-normal`, else relative."""

    reaction_s: float = 0.15
    spread: float = 0.3
    shape: Literal["log-normal", "uniform", "slow-tail"] = "log-normal"
    stray_per_step: float = 0.0
    lapse_share: float = 0.0  # of trials, in which no decision is acted on

    def draw_reaction_s(self, random: np.random.Generator) -> float:
        if self.shape == "uniform":
            return self.reaction_s * random.uniform(1 - self.spread, 1 + self.spread)
        if self.shape == "slow-tail":
            return self.reaction_s * (1 + random.exponential(self.spread) + 4 * (random.random() < 0.1))
        return self.reaction_s * random.lognormal(0, self.spread)


def quick_session(
    parent: Path,
    agent: Agent,
    seed: int,
    subject: str = "virtual",
    motor: Motor | None = None,
    started_at: datetime | None = None,
) -> Path:
    """`agent` plays its protocol up to a limit."""
    protocol, rows = agent.protocol, record.Rows()
    when = (started_at or datetime.now()).astimezone().isoformat()
    header = record.Header(subject, seed, True, when, virtual_mouse=type(agent).__name__)
    folder = record.create(parent, header, protocol)
    random, out = np.random.default_rng(seed), np.full(len(READOUTS), np.nan)

    def give_water(volume_ul: float, route: str, trial: int) -> None:
        rows.events.append(Event(scorer.heard_s, Kind.VALVE, route, trial, volume_ul))

    scorer = Scorer(protocol, seed, give_water)
    motor = motor or Motor()
    onset_s, lick_s, trial, lapsing = 0.0, np.inf, 0, False
    while not (limit := scorer.plan(1, onset_s >= protocol.limits.time_s)[1]):
        scorer.commit(onset_s)
        scorer.heard_until(onset_s)
        step = scorer.steps[-1]
        agent.step(Heard(step.cue, step.follows, True, step.theta if agent.sees_theta else np.nan), out)
        if step.trial != trial:
            trial, lapsing = step.trial, random.random() < motor.lapse_share
        if lick_s == np.inf and random.random() < out[P_LICK] and not lapsing:
            lick_s = onset_s + motor.draw_reaction_s(random)
        if random.random() < motor.stray_per_step:
            lick_s = min(lick_s, onset_s + random.uniform(0, protocol.step_s))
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
