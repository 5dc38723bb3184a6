"""Keeps the cue stream supplied with the scorer's plan, and tells the scorer what was played, and when."""

import math
from collections.abc import Callable

from protocols.events import Step
from protocols.scoring import Planned, Scorer
from rig.devices.config import SoundOutput
from rig.devices.cue_stream import CueStream, Wave
from rig.devices.fault import Fault
from rig.engine.clocks import MarkerFinder, SharedClock, SoundClock
from rig.engine.senses import Chunk, Senses

_PLANS_AHEAD_S = 1.0
_SILENT_AFTER_S = 0.4
_FIRST_SOUND_WITHIN_S = 2.0
_STOPPED = "The sound has stopped. Check the sound card and its cable, then resume."


class Conductor:
    def __init__(
        self, output: SoundOutput, stream: CueStream, senses: Senses, scorer: Scorer, cue_offset_s: float
    ) -> None:
        self._stream, self._senses, self._scorer, self._loopback = stream, senses, scorer, output.loopback
        # Markers are all alike, so they begin only now that the input runs: the first that it sees is this slot's.
        stream.first_marked_slot = first_marked_slot = stream.free_slot
        self.clock = (
            SoundClock(senses.clock, stream.slot_s, cue_offset_s, first_marked_slot if output.loopback else None)
            if output.output == "card"
            else SharedClock(senses.clock, stream.slot_s, senses.start_s)
        )
        self.on_commit: Callable[[Step], None] = lambda _: None
        self.playing = False
        self.ends: tuple[float, str] | None = None  # when, and at which limit
        self.latest_slot = -1
        self._finder = MarkerFinder(output.loopback_threshold_v, senses.rate_hz)
        self._next_slot = 0
        self._planned: tuple[int, int] | None = None
        self._committed_until_s = math.inf
        self._slot_due_s = senses.start_s + _FIRST_SOUND_WITHIN_S
        self._marker_due_s = self._slot_due_s + 2 * stream.slot_s
        self._steps_by_slot: dict[int, int] = {}

    def begin(self) -> None:
        self._next_slot = self._stream.free_slot
        self.playing, self._planned = True, None

    def silence(self) -> None:
        self._stream.plan = {}
        self.playing, self.ends, self._committed_until_s = False, None, math.inf
        self._steps_by_slot.clear()

    @property
    def accounts_for_input(self) -> bool:
        """Whether the committed steps cover all that was read, so that a lick need not wait for `catch_up`."""
        return self._senses.read_s < self._committed_until_s < math.inf and not self._stream.underflowed

    def catch_up(self) -> None:
        """Commits the steps that the output has taken. Raises if what was heard at the last read is in doubt."""
        stream = self._stream
        if stream.underflowed:
            stream.underflowed = False
            self.clock.reset()
            if self.playing:
                raise Fault("sound", "The sound card ran out of sound (underflow). Close other programs, then resume.")
        while stream.taken:
            self._take(*stream.taken.popleft())
        if self._senses.read_s >= self._committed_until_s:
            raise Fault("sound", _STOPPED)

    def plan(self, out_of_time: bool) -> None:
        if not self.playing or self.ends or self._planned == (self._next_slot, self._scorer.version):
            return
        stream = self._stream
        steps, limit = self._scorer.plan(math.ceil(_PLANS_AHEAD_S / stream.slot_s) + 1, out_of_time)
        entries: list[tuple[Wave, Planned | str]] = [(stream.waves[step.cue, step.in_timeout], step) for step in steps]
        stream.plan = dict(enumerate([*entries, (stream.silence, limit)] if limit else entries, self._next_slot))
        self._planned = (self._next_slot, self._scorer.version)

    def markers(self, chunk: Chunk) -> list[tuple[int, float]]:
        """The slot and true onset of each marker in `chunk`."""
        if not self._loopback:
            return []
        found = []
        for time_s in self._finder.find(chunk.rows[self._senses.rows["sound.loopback"]], chunk.first_sample):
            self._marker_due_s = time_s + self._stream.slot_s + _SILENT_AFTER_S
            if (slot := self.clock.marker(time_s, self.latest_slot)) is not None:
                found.append((slot, time_s))
        return found

    def measured_onsets(self, chunk: Chunk) -> list[tuple[int, float]]:
        steps = self._steps_by_slot
        return [(steps.pop(slot), time_s) for slot, time_s in self.markers(chunk) if slot in steps]

    def check(self) -> None:
        if self._senses.read_s > self._slot_due_s:
            raise Fault("sound", _STOPPED)
        if self._loopback and self._senses.read_s > self._marker_due_s:
            remedy = "Check that wire and the card's volume, then resume."
            raise Fault("sound", f"The card's right channel does not reach the loopback on {self._loopback}. {remedy}")
        self._check_locked()

    def _check_locked(self) -> None:
        if self.playing and not self.clock.locked:
            message = "The sound slipped in time, as after an underflow. Close other programs, then resume."
            raise Fault("sound", message, self.clock.sure_until_s)

    def _take(self, slot: int, planned: Planned | str | None, host_s: float) -> None:
        senses, slot_s = self._senses, self._stream.slot_s
        self.clock.stamp(slot, host_s)
        self.latest_slot, self._slot_due_s = slot, senses.now_s() + slot_s + _SILENT_AFTER_S
        if not self.playing or self.ends or slot < self._next_slot:
            return
        self._check_locked()
        if planned is None:
            raise Fault("engine", "The computer fell behind and a cue was missed. Close other programs, then resume.")
        # A step begins at the first sample that is taken once it sounds.
        onset_s = math.ceil(self.clock.onset_s(slot) * senses.rate_hz - 1e-4) / senses.rate_hz
        if isinstance(planned, str):
            self.ends, self._committed_until_s = (onset_s, planned), math.inf
            return
        step = self._scorer.commit(onset_s, None if planned.version == self._scorer.version else planned.cue)
        self._next_slot, self._committed_until_s = slot + 1, onset_s + slot_s
        if self._loopback:
            self._steps_by_slot[slot] = step.step
        self.on_commit(step)
