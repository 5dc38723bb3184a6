"""The task's rules, one step at a time. The rig, training, simulation and re-scoring all call these.

A trial is unsafe → [safe] → [time-out] → ITI. `advance` plays the next step; `lick` is a lick during it.
"""

import math

import numpy as np

from protocols.draws import Stream, integer, uniform
from protocols.events import GO, NOGO, Follows, Outcome, Phase
from protocols.kernels import Record, kernel
from protocols.spec import MAX_PROBE_CUES, MAX_THETAS, Protocol

DRAW_CUE = -1


def _layout(whole: str, real: str, *arrays: tuple[str, str, int]) -> np.dtype[np.void]:
    return np.dtype([*((name, "i8") for name in whole.split()), *((name, "f8") for name in real.split()), *arrays])


RULES = _layout(
    "n_thetas block_min block_max repeats min_unsafe window timeout drinking iti_min iti_max forced_nogo "
    "lick_free n_probe_cues warmup auto_after_misses",
    "hazard probe_share warmup_theta auto_share",
    ("thetas", "f8", MAX_THETAS),
    ("probe_cues", "i8", MAX_PROBE_CUES),
)
# `age` counts the steps of this phase and `run` the trial's go cues in a row, both with the current step.
# `set_theta`, unless NaN, replaces the blocks' θ from the next trial on.
TASK = _layout(
    "seed step trial scored misses block block_end phase age cue run follows pending outcome "
    "unsafe_steps timeout_left iti_left probe warmup auto_water",
    "theta set_theta",
)


def rules_of(protocol: Protocol) -> Record:
    blocks, trial, probes, aids = protocol.blocks, protocol.trial, protocol.probes, protocol.aids
    rules = np.zeros(1, RULES)[0]
    for name, value in {
        "n_thetas": len(blocks.thetas),
        "block_min": blocks.min_trials,
        "block_max": blocks.max_trials,
        "repeats": blocks.repeats,
        "hazard": trial.hazard_per_step,
        "min_unsafe": trial.min_unsafe_steps,
        "window": trial.window_steps,
        "timeout": protocol.timeout_steps,
        "drinking": protocol.drinking_steps,
        "iti_min": trial.iti_min_steps,
        "iti_max": trial.iti_max_steps,
        "forced_nogo": trial.forced_nogo,
        "lick_free": math.ceil(trial.lick_free_s / protocol.step_s - 1e-9),
        "probe_share": probes.share,
        "n_probe_cues": len(probes.cues),
        "warmup": aids.warmup_trials,
        "warmup_theta": aids.warmup_theta,
        "auto_share": aids.auto_water_share,
        "auto_after_misses": aids.auto_water_after_misses,
    }.items():
        rules[name] = value
    rules["thetas"][: len(blocks.thetas)] = blocks.thetas
    rules["probe_cues"][: len(probes.cues)] = probes.cues
    return rules


def new_task(rules: Record, seed: int) -> Record:
    """A task that is about to play its opening ITI, as trial 0."""
    task = np.zeros(1, TASK)[0]
    task["seed"], task["step"], task["phase"], task["outcome"] = seed, -1, Phase.ITI, Outcome.ABORTED
    task["theta"] = task["set_theta"] = np.nan
    _choose_theta(task, rules)
    interrupt(task, rules)
    return task


@kernel
def advance(task: Record, rules: Record, kept_cue: int) -> None:
    """Moves to the next step. It plays `kept_cue` if its sound is already committed, else pass DRAW_CUE."""
    task.step += 1
    task.follows, task.pending = task.pending, Follows.NOTHING
    if trial_is_over(task):
        _start_trial(task, rules)
    if task.outcome != Outcome.OPEN:
        cue = _between_trials(task, rules)
    elif task.phase == Phase.UNSAFE and task.age < task.unsafe_steps:
        cue = _unsafe(task, rules)
    elif task.phase == Phase.UNSAFE or task.age < rules.window:
        cue = _safe(task)
    else:
        _score(task, rules, Outcome.MISS)
        cue = _between_trials(task, rules)
    task.cue = cue if kept_cue == DRAW_CUE else kept_cue
    task.run = task.run + 1 if task.cue == GO else 0


@kernel
def lick(task: Record, rules: Record) -> bool:
    """A lick during the current step. Returns whether it changed the steps to come."""
    ends_trial = bool(task.outcome == Outcome.OPEN)
    if ends_trial and task.phase == Phase.SAFE:
        _score(task, rules, Outcome.REWARDED)
        task.iti_left += rules.drinking
        task.pending = Follows.REWARD
    elif ends_trial:
        _score(task, rules, Outcome.PREMATURE)
        task.timeout_left = rules.timeout
        task.pending = Follows.PREMATURE
    if task.timeout_left + task.iti_left < rules.lick_free:
        task.iti_left = rules.lick_free - task.timeout_left
        return True
    return ends_trial


@kernel
def interrupt(task: Record, rules: Record) -> None:
    """A pause, stop or fault. An unscored trial is aborted, and the next step opens an ITI."""
    if task.outcome == Outcome.OPEN:
        task.outcome = Outcome.ABORTED
    task.timeout_left = 0
    task.iti_left = _iti_steps(task, rules)
    task.pending = Follows.GAP


@kernel
def trial_is_over(task: Record) -> bool:
    """Whether the next step starts a trial."""
    return bool(task.outcome != Outcome.OPEN and task.timeout_left == 0 and task.iti_left == 0)


@kernel
def _unsafe(task: Record, rules: Record) -> int:
    _enter(task, Phase.UNSAFE)
    if task.probe and task.age <= rules.n_probe_cues:
        return int(rules.probe_cues[task.age - 1])
    return _noisy_cue(task)


@kernel
def _safe(task: Record) -> int:
    _enter(task, Phase.SAFE)
    return GO


@kernel
def _between_trials(task: Record, rules: Record) -> int:
    if task.timeout_left > 0:
        _enter(task, Phase.TIMEOUT)
        task.timeout_left -= 1
        return _noisy_cue(task)
    _enter(task, Phase.ITI)
    task.iti_left -= 1
    return NOGO if rules.forced_nogo and task.iti_left == 0 else _noisy_cue(task)


@kernel
def _start_trial(task: Record, rules: Record) -> None:
    task.trial += 1
    task.outcome, task.phase, task.age, task.run = Outcome.OPEN, Phase.UNSAFE, 0, 0
    _choose_theta(task, rules)
    task.probe = uniform(task.seed, Stream.PROBE, task.trial) < rules.probe_share
    run_of_misses = rules.auto_after_misses > 0 and task.misses > 0 and task.misses % rules.auto_after_misses == 0
    task.auto_water = run_of_misses or uniform(task.seed, Stream.AUTO_WATER, task.trial) < rules.auto_share
    # Geometric on 0, 1, …: the steps that stay unsafe after those that must.
    extra = int(math.log1p(-uniform(task.seed, Stream.UNSAFE, task.trial)) / math.log1p(-rules.hazard))
    certain = rules.n_probe_cues if task.probe else min(rules.min_unsafe, 1)
    task.unsafe_steps = max(rules.min_unsafe, certain + extra)


@kernel
def _choose_theta(task: Record, rules: Record) -> None:
    task.warmup = task.block == 0 and task.scored < rules.warmup
    if not math.isnan(task.set_theta):
        task.block += task.block == 0 or task.set_theta != task.theta
        task.theta = task.set_theta
        return
    if task.warmup:
        task.theta = rules.warmup_theta
        return
    current = -1
    for index in range(rules.n_thetas):
        if task.block > 0 and rules.thetas[index] == task.theta:
            current = index
    if current >= 0 and task.scored < task.block_end:
        return
    task.block += 1
    skip = int(current >= 0 and not rules.repeats and rules.n_thetas > 1)
    index = integer(task.seed, Stream.BLOCK_THETA, task.block, 0, rules.n_thetas - 1 - skip)
    task.theta = rules.thetas[index + skip * (index >= current)]
    length = integer(task.seed, Stream.BLOCK_LENGTH, task.block, rules.block_min, rules.block_max)
    task.block_end = task.scored + length


@kernel
def _score(task: Record, rules: Record, outcome: Outcome) -> None:
    task.outcome = outcome
    task.scored += 1
    task.misses = task.misses + 1 if outcome == Outcome.MISS else 0
    task.iti_left = _iti_steps(task, rules)


@kernel
def _iti_steps(task: Record, rules: Record) -> int:
    return integer(task.seed, Stream.ITI, task.trial, rules.iti_min, rules.iti_max)


@kernel
def _noisy_cue(task: Record) -> int:
    return GO if uniform(task.seed, Stream.CUE, task.step) < task.theta else NOGO


@kernel
def _enter(task: Record, phase: Phase) -> None:
    task.age = task.age + 1 if task.phase == phase else 1
    task.phase = phase
