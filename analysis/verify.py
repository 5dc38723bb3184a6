"""Re-scores a record from its licks and steps, and lists where the stored results disagree."""

import math
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

from analysis.record import Reader, Rows
from protocols.events import Kind, Step, Trial
from protocols.scoring import Scorer

# The order of things that share a sample: a lick at a step's onset is in that step; one at an interrupt in none.
_STEP, _INTERRUPT, _VOID, _LICK = range(4)


def verify(session: Path | str) -> list[str]:
    """The disagreements, in words. An empty list means that the record is consistent."""
    with Reader(session) as reader:
        rows, seed = reader.read_new(), reader.header.seed
    if not rows.protocols:
        return ["The record has no protocol."]
    scorer = _rescore(rows, seed)
    return [
        *_compare("trial", rows.trials, scorer.trials),
        *_compare("step", rows.steps, scorer.steps),
        *_check_water(rows),
    ]


def _rescore(rows: Rows, seed: int) -> Scorer:
    scorer = Scorer(rows.protocols[0][1], seed, lambda *_: None)
    for first_trial, protocol in rows.protocols[1:]:
        scorer.change(protocol, first_trial)
    marks: dict[str, int] = {Kind.INTERRUPT: _INTERRUPT, Kind.VOID: _VOID}
    late_s = {event.time_s for event in rows.events if event.kind == Kind.LATE_LICK}
    timeline = [(step.onset_s, _STEP, index) for index, step in enumerate(rows.steps)]
    timeline += [(event.time_s, marks[event.kind], 0) for event in rows.events if event.kind in marks]
    timeline += [(time_s, _LICK, 0) for time_s in rows.licks if time_s not in late_s]
    for time_s, what, index in sorted(timeline):
        if what == _STEP:
            step = rows.steps[index]
            scorer.commit(time_s, step.cue if step.kept else None)
            scorer.heard_until(time_s)
        elif what == _LICK:
            scorer.lick(time_s)
        elif what == _INTERRUPT:
            scorer.interrupt()
        else:
            scorer.void()
    return scorer


def _compare(what: str, stored: Sequence[Step | Trial], rescored: Sequence[Step | Trial]) -> list[str]:
    problems = []
    if len(stored) != len(rescored):
        problems.append(f"The record has {len(stored)} {what}s; its licks and steps give {len(rescored)}.")
    for kept, found in zip(stored, rescored, strict=False):
        if kept == found:
            continue
        for name, was, should_be in zip(kept._fields, kept, found, strict=True):
            # A valve that failed aborts its trial, so the water of those is checked against the valve alone.
            unknowable = name == "reward_ul" and getattr(found, "outcome", "") == "aborted"
            if not (unknowable or _same(was, should_be)):
                problems.append(f"{what.title()} {found[0]}: {name} is stored as {was} but re-scores as {should_be}.")
    return problems


def _check_water(rows: Rows) -> list[str]:
    given_ul: dict[int | None, float] = defaultdict(float)
    for event in rows.events:
        if event.kind == Kind.VALVE and event.detail != "manual":
            given_ul[event.trial] += event.value or 0.0
    return [
        f"Trial {trial.trial}: reward_ul is stored as {trial.reward_ul} but the valve gave {given_ul[trial.trial]}."
        for trial in rows.trials
        if not _same(trial.reward_ul, given_ul[trial.trial])
    ]


def _same(one: object, other: object) -> bool:
    if isinstance(one, float) and isinstance(other, float):
        return math.isclose(one, other, rel_tol=0, abs_tol=1e-9)
    return one == other
