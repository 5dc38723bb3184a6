"""Any number of sessions and imported tables as two tidy tables: trials and sessions."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from itertools import chain
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from analysis.behaviour.catalogue import Skipped, catalogue, load_scored, nothing_left
from analysis.behaviour.nulls import Counts, count_patterns
from analysis.behaviour.quality import check_quality
from analysis.behaviour.trials import Selection, tidy_trials
from analysis.importing.trials import imported_sessions
from analysis.parallel import run_all
from protocols.errors import UserError
from protocols.spec import Protocol, load_protocol

# Fewer than this are read sooner than a second process starts.
_SESSIONS_A_JOB = 32


@dataclass
class Dataset:
    """Both tables have `subject` and `session`, which counts a mouse's sessions from 1 in order of time."""

    trials: pd.DataFrame  # see `tidy_trials`; `protocol` is an index in `protocols`
    sessions: pd.DataFrame
    protocols: list[Protocol]
    patterns: dict[tuple[str, int], Counts | None]  # of each session's cues; None if it was imported
    skipped: list[Skipped]
    simulated: bool
    selection: Selection

    @cached_property
    def kept(self) -> pd.DataFrame:
        """The trials of the baseline results."""
        return self.trials[self.trials["excluded"] == ""]

    def usual_protocol(self, trials: pd.DataFrame) -> Protocol:
        return self.protocols[int(trials["protocol"].mode().iloc[0])]


class _Part(NamedTuple):
    about: dict[str, Any]
    trials: pd.DataFrame
    protocols: list[Protocol]
    patterns: Counts | None


def load_dataset(
    *paths: Path | str, selection: Selection | None = None, simulated: bool = False, protocol: Protocol | None = None
) -> Dataset:
    """Loads sessions, folders of them and trial tables. `protocol` gives the timing of the tables' task."""
    selection = selection or Selection()
    found = catalogue(paths, simulated)
    folders = list(found.sessions)
    jobs = [(folders[start : start + _SESSIONS_A_JOB], selection) for start in range(0, len(folders), _SESSIONS_A_JOB)]
    loaded = list(chain.from_iterable(run_all(_load_parts, jobs)))
    skipped = found.skipped + [each for each in loaded if isinstance(each, Skipped)]
    parts = _imported_parts(found.tables, protocol or load_protocol(), selection)
    parts += [each for each in loaded if isinstance(each, _Part)]
    parts.sort(key=lambda part: part.about["started_at"][:10])  # a table with no dates goes first
    if not parts:
        raise nothing_left(skipped)
    return Dataset(*_join(parts), skipped, found.simulated, selection)


def _imported_parts(tables: list[Path], protocol: Protocol, selection: Selection) -> list[_Part]:
    parts, exports = [], dict[Path, None]()
    for path in tables:
        for old in imported_sessions(path, protocol, selection):
            if old.subject == "trials":  # named after its file, as every export is
                exports[path] = None
            about = {"subject": old.subject, "started_at": old.date, "path": str(path)}
            parts.append(_Part(about, old.trials, [old.protocol], None))
    if len(exports) > 1:
        raise UserError(
            f"{' and '.join(map(str, list(exports)[:2]))} do not name their mice. Give the sessions' own folders, "
            "or name each: cuerig import trials FILE --subject MOUSE --out FILE"
        )
    return parts


def _load_parts(folders: Iterable[Path], selection: Selection) -> list[_Part | Skipped]:
    parts: list[_Part | Skipped] = []
    for session in map(load_scored, folders):
        if isinstance(session, Skipped):
            parts.append(session)
            continue
        header, trials = session.header, tidy_trials(session, selection)
        about = {"subject": header.subject, "started_at": header.started_at, "path": str(session.folder)}
        patterns = count_patterns(session.step_array, trials[trials["excluded"] == ""])
        protocols = [protocol for _, protocol in session.rows.protocols]
        parts.append(_Part(about | check_quality(session)._asdict(), trials, protocols, patterns))
    return parts


def _join(parts: list[_Part]) -> tuple[pd.DataFrame, pd.DataFrame, list[Protocol], dict[Any, Counts | None]]:
    sessions = pd.DataFrame(
        [part.about | {"protocol": part.protocols[0].name, "imported": part.patterns is None} for part in parts]
    )
    sessions["subject"] = sessions.groupby(sessions["subject"].str.casefold())["subject"].transform("first")
    sessions.insert(1, "session", sessions.groupby("subject").cumcount() + 1)
    trials = pd.concat([part.trials for part in parts], ignore_index=True)
    owner = np.repeat(np.arange(len(parts)), [len(part.trials) for part in parts])
    for place, name in enumerate(("subject", "session")):
        trials.insert(place, name, sessions[name].to_numpy()[owner])
    protocols: dict[Protocol, int] = {}
    indices = [np.array([protocols.setdefault(each, len(protocols)) for each in part.protocols]) for part in parts]
    trials["protocol"] = np.concatenate(
        [own[part.trials["protocol"]] for own, part in zip(indices, parts, strict=True)]
    )
    whole_sessions = {
        # Shaping has its own θ and timing, and would pass for an effect of θ.
        "unblocked": [all(len(each.blocks.thetas) == 1 for each in part.protocols) for part in parts],
        # A few misses from a dead sensor, or a mouse that was not thirsty, would weigh as much as a whole mouse.
        "lickless": [part.trials["wait_steps"].isna().all() for part in parts],
    }
    for reason, applies in whole_sessions.items():
        kept, chosen = (trials["excluded"] == "").to_numpy(), np.array(applies)[owner]
        if (kept & ~chosen).any():
            trials.loc[kept & chosen, "excluded"] = reason
    patterns = dict(
        zip(zip(sessions["subject"], sessions["session"], strict=True), (part.patterns for part in parts), strict=True)
    )
    return trials, sessions, list(protocols), patterns
