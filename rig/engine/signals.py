"""TTL lines for other recorders: trial start, reward, and a sync train with random intervals."""

import heapq
import math
import random
from collections.abc import Callable, Mapping

from protocols.events import Event, Kind, Phase, Step
from protocols.scoring import Scorer
from rig.devices.config import Rig
from rig.devices.host import Host
from rig.devices.ni_outputs import Line
from rig.engine.senses import Senses

_SYNC_INTERVAL_S = (0.5, 1.5)


class Signals:
    """Edges are timed by the PC, and each rise is logged with the time at which it was really written."""

    def __init__(
        self,
        rig: Rig,
        lines: Mapping[str, Line],
        senses: Senses,
        host: Host,
        scorer: Scorer,
        write_offset_s: float,
        sync_seed: str,
        log: Callable[[Event], None],
    ) -> None:
        self._lines, self._senses, self._host, self._scorer, self._log = lines, senses, host, scorer, log
        self._pulse_s, self._read_s = rig.ttl.pulse_s, rig.daq.read_s if rig.daq else 0.0
        self._write_offset_s, self._random = write_offset_s, random.Random(sync_seed)
        self._edges: list[tuple[float, str, bool, int]] = []  # (time, line, level, trial)
        self._trial = -1
        self._schedule_sync(senses.start_s + _SYNC_INTERVAL_S[0])

    def now_s(self) -> float:
        """When an output that is written now will change."""
        return self._senses.now_s() + self._write_offset_s

    def step_committed(self, step: Step) -> None:
        opens_trial = step.phase in (Phase.UNSAFE, Phase.SAFE) and step.trial != self._trial
        if opens_trial:
            self._trial = step.trial
            self._at(step.onset_s, "ttl.trial", True, step.trial)

    def rewarded(self, trial: int) -> None:
        self._at(-math.inf, "ttl.reward", True, trial)

    def hold(self, line: str, until_s: float) -> None:
        if line in self._lines:
            self._lines[line].set(True)
            self._at(until_s, line, False)

    def run(self) -> None:
        """Writes the edges that are due before the next read could return, so waiting for them delays no lick."""
        while self._edges and self._edges[0][0] < self._senses.read_s + self._read_s + self._write_offset_s:
            time_s, line, high, trial = heapq.heappop(self._edges)
            self._host.wait_until(self._host.now_s() + max(0.0, time_s - self.now_s()))
            if not high:
                self._lines[line].set(False)
            elif line != "ttl.trial" or self._starts(trial):
                self._rise(line, trial)

    def interrupt(self) -> None:
        """Lowers every line but the sync train's, which goes on through a pause."""
        self._edges = sorted(edge for edge in self._edges if edge[1] == "ttl.sync")
        self._trial = -1
        for name, line in self._lines.items():
            if name != "ttl.sync":
                line.set(False)

    def _starts(self, trial: int) -> bool:
        """A lick may have put the trial off since its first step was committed."""
        if self._scorer.committed_trial < trial:
            self._trial = -1
        return self._trial == trial

    def _rise(self, line: str, trial: int) -> None:
        time_s = self.now_s()
        self.hold(line, time_s + self._pulse_s)
        if line == "ttl.sync":
            self._log(Event(time_s, Kind.SYNC))
            self._schedule_sync(time_s)
        else:
            self._log(Event(time_s, Kind.TTL, line.removeprefix("ttl."), trial))

    def _schedule_sync(self, after_s: float) -> None:
        self._at(after_s + self._random.uniform(*_SYNC_INTERVAL_S), "ttl.sync", True)

    def _at(self, time_s: float, line: str, high: bool, trial: int = 0) -> None:
        if line in self._lines:
            heapq.heappush(self._edges, (time_s, line, high, trial))
