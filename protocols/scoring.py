"""The rules in time: which step a lick belongs to, while later steps are already on their way to the speaker.

A step is *planned* (its cue may still change), then *committed* (the sound output has taken it), then *heard*
(all input before its onset has been scored). Only heard steps are final.
"""

import math
from collections import deque
from collections.abc import Callable
from typing import NamedTuple

from protocols import rules
from protocols.events import Outcome, Phase, Step, Trial
from protocols.kernels import Record
from protocols.spec import Protocol

# Called with the µl, the route (reward or auto) and the trial. If it raises, nothing is scored.
GiveWater = Callable[[float, str, int], None]

_SAFE, _TIMEOUT, _OPEN, _MISS = int(Phase.SAFE), int(Phase.TIMEOUT), int(Outcome.OPEN), int(Outcome.MISS)
_STEP_FIELDS = [list(rules.TASK.fields or ()).index(name) for name in Step._fields if name not in ("onset_s", "kept")]


class Planned(NamedTuple):
    cue: int
    in_timeout: bool
    version: int  # of the plan that it belongs to


class _Committed(NamedTuple):
    task: Record
    step: Step


class Scorer:
    """Turns committed steps and licks into final `steps` and `trials`, which the caller drains."""

    def __init__(self, protocol: Protocol, seed: int, give_water: GiveWater) -> None:
        self.steps: list[Step] = []
        self.trials: list[Trial] = []
        self.water_ul = 0.0
        self.heard_s = 0.0
        self.version = 0
        self.give_water = give_water
        self._protocols = [(0, protocol, rules.rules_of(protocol))]
        _, self.protocol, self._rules = self._protocols[0]
        self.task = rules.new_task(self._rules, seed)  # at the step being heard
        self._committed: deque[_Committed] = deque()
        self._onsets_s: list[float] = []  # of this trial's steps, after that of the step before it
        self._listening = False
        self._planned_trial = 0
        self._safe_onset_s: float | None = None
        self._trial, self._trial_water_ul = 0, 0.0
        self._earns_ul = 0.0  # by a lick in the step being heard; worked out ahead, so that the valve need not wait

    def plan(self, steps: int, out_of_time: bool = False) -> tuple[list[Planned], str | None]:
        """The cues after the last committed one, if no lick comes; cut short, with the reason, by a limit."""
        task, planned = self._newest().copy(), list[Planned]()
        for _ in range(steps):
            if rules.trial_is_over(task) and (limit := self._limit(task, out_of_time)):
                return planned, limit
            self._advance(task, rules.DRAW_CUE)
            planned.append(Planned(int(task["cue"]), task["phase"] == _TIMEOUT, self.version))
        self._planned_trial = max(self._planned_trial, int(task["trial"]))
        return planned, None

    def commit(self, onset_s: float, kept_cue: int | None = None) -> Step:
        """The next step will be heard from `onset_s`. Give `kept_cue` if it comes from an outdated plan."""
        task = self._newest().copy()
        self._advance(task, rules.DRAW_CUE if kept_cue is None else kept_cue)
        number, trial, block, phase, cue, theta, follows = map(task.item().__getitem__, _STEP_FIELDS)
        step = Step(number, trial, block, onset_s, phase, cue, theta, follows, kept_cue is not None)
        self._committed.append(_Committed(task, step))
        return step

    @property
    def coming(self) -> list[Step]:
        """The steps that are committed and not yet heard, as they stand."""
        return [each.step for each in self._committed]

    @property
    def committed_trial(self) -> int:
        """The trial of the newest committed step. A lick that puts a trial off lowers it again."""
        return int(self._newest()["trial"])

    def heard_until(self, time_s: float) -> None:
        """Every lick before `time_s` has been given to `lick`."""
        while self._committed and self._committed[0].step.onset_s <= time_s:
            self._hear(*self._committed.popleft())
        if time_s > self.heard_s:
            self.heard_s = time_s

    def lick(self, time_s: float) -> None:
        self.heard_until(time_s)
        if self._earns_ul:
            self._water("reward")
        self.heard_s = max(self.heard_s, math.nextafter(time_s, math.inf))
        was_open = self.task["outcome"] == _OPEN
        if not (self._listening and rules.lick(self.task, self._rules)):
            return
        if was_open:
            self._finish(time_s)
        self.version += 1
        outdated, self._committed = self._committed, deque()
        for _, step in outdated:
            self.commit(step.onset_s, step.cue)

    def interrupt(self) -> None:
        """Ends the steps at `heard_s`. The next committed step opens an ITI."""
        was_open = self.task["outcome"] == _OPEN
        rules.interrupt(self.task, self._rules)
        if was_open:
            self._finish(None)
        self._committed.clear()
        self._listening, self._earns_ul = False, 0.0
        self.version += 1

    def void(self) -> None:
        """After `interrupt`: one scored trial no longer counts towards its block or a limit."""
        self.task["scored"] -= 1
        self.task["misses"] = 0

    def change(self, protocol: Protocol, from_trial: int | None = None) -> int:
        """Uses `protocol` from the first trial that is not yet planned, and returns that trial."""
        first = max(self._planned_trial, self.committed_trial) + 1 if from_trial is None else from_trial
        self._protocols.append((first, protocol, rules.rules_of(protocol)))
        return first

    @property
    def protocols(self) -> list[tuple[int, Protocol]]:
        """Each with its first trial."""
        return [(first, protocol) for first, protocol, _ in self._protocols]

    @property
    def next_protocol(self) -> Protocol:
        return self._protocols[-1][1]

    def protocol_of(self, trial: int) -> Protocol:
        return self._in_force(trial)[1]

    def has_room_for(self, manual_ul: float) -> bool:
        """Whether a manual drop leaves the water that a trial under way may still earn."""
        total_ul = self.water_ul + manual_ul
        protocols = (self.protocol, self.next_protocol)
        return all(total_ul + each.trial.reward_ul <= each.limits.water_ul + 1e-9 for each in protocols)

    def _limit(self, task: Record, out_of_time: bool) -> str | None:
        limits, reward_ul = self.next_protocol.limits, self.next_protocol.trial.reward_ul
        if task["scored"] >= limits.trials:
            return "trial limit"
        if self.water_ul + reward_ul > limits.water_ul + 1e-9:
            return "water limit"
        if 0 < limits.satiation_misses <= task["misses"]:
            return "satiation"
        return "time limit" if out_of_time else None

    def _newest(self) -> Record:
        return self._committed[-1].task if self._committed else self.task

    def _in_force(self, trial: int) -> tuple[int, Protocol, Record]:
        return next(entry for entry in reversed(self._protocols) if entry[0] <= trial)

    def _advance(self, task: Record, cue: int) -> None:
        if len(self._protocols) == 1:
            rules.advance(task, self._rules, cue)
        else:
            rules.advance(task, self._in_force(task["trial"] + rules.trial_is_over(task))[2], cue)

    def _hear(self, task: Record, step: Step) -> None:
        before, self.task = self.task, task
        self._listening = True
        trial, onset_s, phase = step.trial, step.onset_s, step.phase
        self.heard_s = max(self.heard_s, onset_s)
        if trial != before["trial"]:
            _, self.protocol, self._rules = self._in_force(trial)
            self._onsets_s, self._safe_onset_s, self._trial_water_ul = self._onsets_s[-1:], None, 0.0
        elif before["outcome"] == _OPEN and task["outcome"] == _MISS:
            self._finish(None)
        self._onsets_s.append(onset_s)
        self.steps.append(step)
        if phase == _SAFE and task["age"] == 1:
            self._safe_onset_s = onset_s
        self._trial, self._earns_ul = trial, 0.0
        volume_ul, cap_ul = self.protocol.trial.reward_ul, self.protocol.limits.water_ul
        if phase == _SAFE and not self._trial_water_ul and self.water_ul + volume_ul <= cap_ul + 1e-9:
            self._earns_ul = volume_ul
        if self._earns_ul and task["auto_water"] and task["age"] == self.protocol.aids.auto_water_step:
            self._water("auto")

    def _water(self, route: str) -> None:
        self.give_water(self._earns_ul, route, self._trial)
        self.water_ul += self._earns_ul
        self._trial_water_ul, self._earns_ul = self._earns_ul, 0.0

    def _finish(self, lick_s: float | None) -> None:
        task = self.task
        run = int(task["run"])
        self.trials.append(
            Trial(
                trial=int(task["trial"]),
                block=int(task["block"]),
                theta=float(task["theta"]),
                start_s=self._onsets_s[1],
                safe_onset_s=self._safe_onset_s,
                lick_s=lick_s,
                outcome=Outcome(task["outcome"]).name.lower(),
                wait_steps=None if lick_s is None else run,
                wait_s=None if lick_s is None else lick_s - self._onsets_s[-1 - run],
                reward_ul=self._trial_water_ul,
                probe=bool(task["probe"]),
                aided=bool(task["warmup"] or task["auto_water"]),
            )
        )
