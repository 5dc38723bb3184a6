"""Turns a record, and the models beside it, into frames to draw."""

from pathlib import Path
from threading import Lock
from typing import TYPE_CHECKING, NamedTuple

from analysis.live.history import History
from analysis.live.moment import Moment, moment_at
from analysis.live.progress import Progress, extent_at, progress_of
from protocols.events import Event

if TYPE_CHECKING:
    from analysis.live.companion import Companion

DEFAULT_AGENTS = ("bayes", "lstm")


class Frame(NamedTuple):
    """A part that has not changed is the same object as in the frame before, and need not be drawn again."""

    moment: Moment
    progress: Progress
    remarks: list[Event]


class Lineup(NamedTuple):
    agents: tuple[str, ...] = DEFAULT_AGENTS  # names in the catalog, or files
    reaction_steps: int = 0  # of the free models


class LiveSession:
    """`frame` and `run_models` may each have a thread, so that a model that is slow holds up no frame."""

    def __init__(self, session: Path) -> None:
        self.history = History(session)
        self.lineup = Lineup()
        self.failures: dict[str, str] = {}  # why an agent is not running
        self._running = Lineup(())
        self._reading = Lock()
        self._companions: dict[str, Companion] = {}
        self._moment: tuple[object, Moment] | None = None
        self._progress: tuple[object, Progress] | None = None

    def run_models(self) -> None:
        """Starts the line-up's models, and runs those in plain Python. One that fails is dropped."""
        from analysis.live.companion import Companion

        lineup = self.lineup
        if lineup != self._running:
            same_latency = lineup.reaction_steps == self._running.reaction_steps
            self._companions = {
                name: kept for name, kept in self._companions.items() if name in lineup.agents and same_latency
            }
            self._running, self.failures = lineup, {}
        for name in lineup.agents:
            if name in self.failures or (name in self._companions and self._companions[name].quick):
                continue
            try:
                companion = self._companions.get(name) or Companion(name, self.history, lineup.reaction_steps)
                companion.catch_up()
                self._companions = self._companions | {name: companion}
            except Exception as error:  # a user's own agent may raise anything
                self.failures = self.failures | {name: str(error) or type(error).__name__}
                self._companions = {other: kept for other, kept in self._companions.items() if other != name}

    def frame(self, time_s: float | None = None) -> Frame:
        """The session at `time_s`, or as far as it is recorded."""
        history, companions = self.history, self._companions
        with self._reading:
            history.read()
        for companion in companions.values():
            if companion.quick:
                companion.catch_up()
        time_s = history.end_s if time_s is None else time_s
        played = {name: companion.trials.rows for name, companion in companions.items()}
        traces = {name: companion.trace.rows for name, companion in companions.items()}
        key: object = (time_s, len(history.water.rows), [(name, len(rows)) for name, rows in traces.items()])
        if not self._moment or self._moment[0] != key:
            with self._reading:
                self._moment = key, moment_at(history, traces, time_s)
        extent = extent_at(history, time_s)
        last_step = history.trials.rows["last_step"][: extent.trials][-1:].sum()
        key = (
            extent,
            [(companions[name], len(played[name]), len(traces[name]) > last_step) for name in companions],
        )
        if not self._progress or self._progress[0] != key:
            self._progress = key, progress_of(history, traces, played, extent)
        return Frame(self._moment[1], self._progress[1], [each for each in history.remarks if each.time_s <= time_s])

    def close(self) -> None:
        with self._reading:
            self.history.reader.close()

    @property
    def notes(self) -> list[str]:
        """How the task differs from those that the networks were trained on."""
        stored = {"lstm": self.history.header.weights_note} if "lstm" in self.lineup.agents else {}
        notes = stored | {name: companion.note for name, companion in self._companions.items()}
        return [note for note in notes.values() if note]

    @property
    def has_network(self) -> bool:
        """A network has no P(safe) or θ of its own: those shown are decoded from its state."""
        return any(companion.weights for companion in self._companions.values())
