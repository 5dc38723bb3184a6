"""Closed-loop stimulation: a hardware-timed pulse train at a task event, or when the yoked belief crosses a level."""

import copy
from collections import Counter
from collections.abc import Callable
from typing import NamedTuple

from analysis.models.bayes import JointBayes
from analysis.models.play import YokedPlayer
from analysis.record import steps_array
from protocols.draws import Stream, is_armed, uniform
from protocols.errors import UserError
from protocols.events import Event, Kind, Phase, Step, Trial
from protocols.scoring import Scorer
from protocols.spec import Stimulation
from rig.devices.fault import Fault
from rig.devices.ni_outputs import PulseTrain
from rig.engine.signals import Signals

# The counter is started this long before a read could be late for it, and counts the rest itself.
_MARGIN_S = 0.01
_STEPS_A_BATCH = 50
_TRIGGERS = {"rewarded": "reward", "premature": "premature"}


class _Due(NamedTuple):
    start_s: float
    trial: int
    theta: float
    train: Stimulation
    step: int | None  # that triggered it, where it was a step


class Stimulator:
    """Lives for a whole session, and is given the devices with `connect` each time they open."""

    def __init__(self, seed: int, scorer: Scorer, log: Callable[[Event], None]) -> None:
        self._seed, self._scorer, self._log = seed, scorer, log
        self._belief = YokedPlayer(JointBayes(scorer.protocol))
        self._belief.hear(steps_array([]))  # compiles, before the devices start
        uniform(seed, Stream.SHAM, 0)
        is_armed(seed, 0, 0.0)
        self._heard: list[Step] = []
        self._triggered_trial = 0
        self._due: _Due | None = None
        self._latest: Event | None = None  # the train that may still be running
        self._rests_until_s = 0.0
        self._drawn = Counter[float]()

    def connect(self, laser: PulseTrain, signals: Signals, read_s: float) -> None:
        self._laser, self._signals, self._lead_s = laser, signals, read_s + _MARGIN_S
        self._pulses_tried = 0
        self._try(self._scorer.next_protocol.stimulation)

    def admit(self, train: Stimulation) -> None:
        """Raises UserError if the session cannot change to `train`."""
        try:
            self._try(train)
        except Fault as refusal:
            raise UserError(str(refusal)) from None

    def steps_heard(self, steps: list[Step]) -> None:
        self._heard += steps
        if len(self._heard) >= _STEPS_A_BATCH:
            self._update_belief()

    def step_committed(self, step: Step) -> None:
        """Triggers are taken from committed steps, so that pulses can be timed to a cue's very onset."""
        if step.phase not in (Phase.UNSAFE, Phase.SAFE) or not (train := self._train_of(step.trial)):
            return
        if (
            train.trigger == "trial_start"
            or (train.trigger == "safe_onset" and step.phase == Phase.SAFE)
            or (train.trigger == "belief" and self._p_safe_ahead() >= train.belief_level)
        ):
            self._trigger(_Due(step.onset_s + train.delay_s, step.trial, step.theta, train, step.step))

    def trial_scored(self, trial: Trial) -> None:
        if self._due and self._due.step is not None and self._due.step > self._scorer.task["step"]:
            self._due, self._triggered_trial = None, 0  # the lick came before the cue that triggered
        train = self._train_of(trial.trial)
        if train and trial.lick_s is not None and train.trigger == _TRIGGERS.get(trial.outcome):
            self._trigger(_Due(trial.lick_s + train.delay_s, trial.trial, trial.theta, train, None))

    def run(self) -> None:
        due = self._due
        if due is None or due.start_s - self._signals.now_s() > self._lead_s:
            return
        self._due = None
        if due.step is not None and due.trial > self._scorer.committed_trial:
            self._triggered_trial = 0  # a lick put the trial off
            return
        real, train = self._draw(due.theta), due.train
        self._laser.arm(train)
        self._signals.hold("laser.mask", max(due.start_s, self._signals.now_s()) + train.train_s + _MARGIN_S)
        delay_s = max(due.start_s - self._signals.now_s(), 0.0)
        if real:
            self._laser.start(delay_s)
        start_s = self._signals.now_s() + delay_s  # the counter began as that call ended
        self._latest = Event(start_s, Kind.STIMULATION, "stim" if real else "sham", due.trial, train.train_s)
        self._log(self._latest)
        # The rest keeps the duty cycle under its cap across trials too.
        self._rests_until_s = start_s + train.train_s + train.pulse_s

    def interrupt(self) -> None:
        self._due, latest, now_s = None, self._latest, self._signals.now_s()
        if latest and self._is_running():
            self._log(Event(now_s, Kind.TRAIN_CUT, "", latest.trial, max(now_s - latest.time_s, 0.0)))
        self._latest = None
        self._laser.stop()

    def _is_running(self) -> bool:
        return self._latest is not None and self._signals.now_s() < self._latest.time_s + (self._latest.value or 0)

    def _try(self, train: Stimulation) -> None:
        """So that a device that cannot give the train says so now, not at a trigger. Two pulses prove any number."""
        if train.share and self._pulses_tried < min(train.pulses, 2):
            if self._is_running():
                raise UserError("The laser is on, and this change would cut its pulse. Apply it again in a moment.")
            self._laser.arm(train)
            self._pulses_tried = train.pulses

    def _train_of(self, trial: int) -> Stimulation | None:
        train = self._scorer.protocol_of(trial).stimulation
        if not train.share or trial == self._triggered_trial:
            return None
        return train if is_armed(self._seed, trial, train.share) else None

    def _trigger(self, due: _Due) -> None:
        self._triggered_trial = due.trial
        if self._due is None and self._signals.now_s() >= self._rests_until_s:
            self._due = due

    def _draw(self, theta: float) -> bool:
        """Each two triggers at a θ are one stimulation and one sham, in random order."""
        pair, second = divmod(self._drawn[theta], 2)
        self._drawn[theta] += 1
        return (uniform(self._seed, Stream.SHAM, round(theta * 1e6) * 100_000 + pair) < 0.5) != bool(second)

    def _update_belief(self) -> None:
        self._belief.hear(steps_array(self._heard), self._scorer.protocols)
        self._heard = []

    def _p_safe_ahead(self) -> float:
        # A lick may yet change the coming steps, so only a copy of the filter hears them.
        self._update_belief()
        coming = steps_array(self._scorer.steps + self._scorer.coming)
        return float(copy.deepcopy(self._belief).hear(coming, self._scorer.protocols)["p_safe"][-1])
