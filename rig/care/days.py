"""A mouse's days: its weight, the water that counts, and the top-up that it is owed."""

import math
from collections import defaultdict
from dataclasses import dataclass
from datetime import date, timedelta
from pathlib import Path
from typing import Any, NamedTuple

from protocols.words import counted
from rig.care.history import History, Run
from rig.care.lab import Lab, load_lab
from rig.care.register import DATED_FIELDS, Entry, Logged, Register, as_on, standing
from rig.care.spouts import Spouts
from rig.care.subject import Subject

_OUTGROWN_PERCENT = 115  # a restricted mouse this heavy has a mistyped or outgrown baseline, and so too low a limit


class SessionWater(NamedTuple):
    run: Run
    doubt: str  # why its water does not count; empty if it does
    open: bool  # the doubt awaits someone's answer


@dataclass(frozen=True)
class Day:
    subject: Subject  # as it was on that day
    lab: Lab
    day: date
    entries: list[Entry]  # those that stand
    sessions: list[SessionWater]

    def values(self, kind: Logged) -> list[float]:
        return [entry.value for entry in self.entries if entry.kind == kind and entry.value is not None]

    @property
    def status(self) -> str:
        bottle = self.subject.status == "restricted" and any(each.kind == Logged.FREE_WATER for each in self.entries)
        return "free" if bottle else self.subject.status

    @property
    def weight_g(self) -> float | None:
        """The day's lowest, so that weighing again cannot lift a stop."""
        return min(self.values(Logged.WEIGHT), default=None)

    @property
    def percent(self) -> float | None:
        return None if self.weight_g is None else self.subject.percent(self.weight_g)

    @property
    def shown_percent(self) -> str:
        """Rounded down, so that a mouse below the limit never reads as at it."""
        return "" if self.percent is None else f"{math.floor(round(self.percent * 10, 4)) / 10:.1f}%"

    @property
    def underweight(self) -> bool:
        return self.percent is not None and self.percent < self.lab.weight_limit_percent

    @property
    def overridden(self) -> bool:
        return self.weight_g is not None and any(self.weight_g >= each for each in self.values(Logged.OVERRIDE))

    @property
    def to_do(self) -> list[str]:
        """What a mouse on restricted water still needs, in the order of the day."""
        needs = {
            "set its baseline": self.subject.baseline_g is None,
            "check its baseline": (self.percent or 0) > _OUTGROWN_PERCENT,
            "weigh": self.weight_g is None,
            "run": not self.was_run and not self.underweight and self.owed_ml > 0,
            "check the spout": self.unconfirmed_ml > 0,
            f"give {self.owed_ml:.2f} ml": self.owed_ml > 0,
        }
        return [need for need, due in needs.items() if due and self.status == "restricted"]

    @property
    def for_the_record(self) -> dict[str, Any]:
        """What a session's header says of its mouse."""
        known = self.subject.model_dump(mode="json", exclude={"id"}, exclude_none=True)
        return known | {"weight_g": self.weight_g, "weight_limit_overridden": self.underweight}

    @property
    def was_run(self) -> bool:
        return any(each.run.trials for each in self.sessions)

    @property
    def session_ml(self) -> float:
        return sum(each.run.water_ml for each in self.sessions if not each.doubt)

    @property
    def unconfirmed_ml(self) -> float:
        return sum(each.run.water_ml for each in self.sessions if each.open)

    @property
    def to_check(self) -> list[SessionWater]:
        """The sessions in doubt; or else the last, since a blockage may be found after one that nobody doubted."""
        return [each for each in self.sessions if each.open] or self.sessions[-1:]

    @property
    def top_up_ml(self) -> float:
        return sum(self.values(Logged.TOP_UP))

    @property
    def water_ml(self) -> float:
        """A spreadsheet's total for the day includes what was logged here, so the two are not added."""
        return round(max([self.session_ml + self.top_up_ml, *self.values(Logged.DAY_TOTAL)]), 6)

    @property
    def owed_ml(self) -> float:
        """Rounded up to 0.01 ml, so that giving what is shown is enough."""
        short_ml = self.lab.min_water_ml - self.water_ml if self.status == "restricted" else 0
        return max(0, math.ceil(round(short_ml * 100, 4))) / 100


class Diary:
    """All that is known of one mouse, as of when this was made."""

    def __init__(self, data: Path, name: str) -> None:
        self.register, self.lab = Register(data), load_lab(data)
        self.subject = self.register.subject(name)
        self.entries = self.register.entries(self.subject.id)
        self.struck = {entry.about for entry in self.entries if entry.kind == Logged.STRUCK}
        self.history = History(self.register, self.subject.id)
        self._spouts = Spouts(self.register)
        self._entries: dict[date, list[Entry]] = defaultdict(list)
        self._runs: dict[date, list[Run]] = defaultdict(list)
        for entry in (kept := standing(self.entries)):
            self._entries[entry.day].append(entry)
        for run in self.history.runs:
            self._runs[run.day].append(run)
        self._changes = [entry for entry in kept if entry.kind in DATED_FIELDS]

    def on(self, day: date) -> Day:
        sessions = [self._water(run) for run in self._runs.get(day, [])]
        return Day(as_on(day, self.subject, self._changes), self.lab, day, self._entries.get(day, []), sessions)

    def today(self) -> Day:
        return self.on(date.today())

    def days(self) -> list[Day]:
        """The days on which anything was recorded, in order, up to today."""
        return [self.on(day) for day in sorted({*self._entries, *self._runs}) if day <= date.today()]

    def listed(self) -> dict[str, Entry | Run]:
        """The sessions by name and the entries by number, in the order of their days."""
        found: list[tuple[str, Entry | Run]] = [(run.name, run) for run in self.history.runs]
        found += [(str(entry.number), entry) for entry in self.entries]
        return dict(sorted(found, key=lambda each: each[1].day))

    def left_over(self) -> list[str]:
        """What went wrong before today, until today's weight and water have been seen to."""
        today, last, found = self.today(), self.last_weighed(), []
        if last and last.underweight and today.weight_g is None and today.status != "retired":
            found.append(f"below the limit on {last.day}")
        yesterday = self.on(today.day - timedelta(1))
        first = min((*self._entries, *self._runs), default=today.day)
        if today.owed_ml and yesterday.owed_ml and first < today.day:
            day = yesterday
            while day.day >= first and day.owed_ml and not day.water_ml:
                day = self.on(day.day - timedelta(1))
            dry = f"no water recorded for {counted((yesterday.day - day.day).days, 'day')}"
            found.append(f"{yesterday.owed_ml:.2f} ml short yesterday" if day is yesterday else dry)
        return found

    def last_weighed(self, until: date | None = None) -> Day | None:
        days = (self.on(day) for day in sorted(self._entries, reverse=True) if day <= (until or date.today()))
        return next((day for day in days if day.weight_g is not None), None)

    def _water(self, run: Run) -> SessionWater:
        verdict = self.history.verdicts.get(run.name)
        if verdict == Logged.SPOUT_BLOCKED:
            return SessionWater(run, "the spout was blocked", False)
        if verdict == Logged.WATER_CAME or not run.water_ml:
            return SessionWater(run, "", False)
        if run.alarmed or (run.stopped_licking and run.water_ml < self.lab.early_stop_ml):
            return SessionWater(run, "the mouse stopped licking early", True)
        doubt = self._spouts.doubt(run)
        return SessionWater(run, doubt, bool(doubt))


def diaries(data: Path) -> list[Diary]:
    return [Diary(data, subject.id) for subject in Register(data).subjects()]
