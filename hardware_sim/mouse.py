"""A virtual mouse. All it knows of the task is the sound from the speaker and the water at the spout."""

import math
from collections.abc import Callable

import numpy as np

from analysis.models.agent import P_LICK, READOUTS, Agent, Heard
from hardware_sim.mice import Traits
from hardware_sim.sensor import Sensor
from hardware_sim.speaker import Speaker
from protocols.events import GO, NOGO, Follows
from protocols.sounds import waveform
from protocols.spec import Protocol

_LISTENS_S = 0.04
_FAINTEST_MATCH = 0.02
_SHORTEST_GAP_S = 0.09


class Ear:
    """Keeps the stream's rhythm, and matches the start of each beat against the two cues."""

    def __init__(self, protocol: Protocol, speaker: Speaker) -> None:
        self._speaker, sounds, rate_hz = speaker, protocol.sounds, speaker.nominal_hz
        self._beat_frames = round(protocol.step_s * rate_hz)
        self._frames = round(min(_LISTENS_S, sounds.duration_s) * rate_hz)
        cues = {NOGO: sounds.nogo, GO: sounds.go}
        self._silence = next((cue for cue, sound in cues.items() if sound.kind == "silence"), None)
        known = np.array([waveform(cues[cue], sounds, rate_hz)[: self._frames] for cue in (NOGO, GO)])
        self._known = known / np.maximum(np.linalg.norm(known, axis=1, keepdims=True), 1e-9)
        self._frame = 0

    @property
    def onset_s(self) -> float:
        """Of the next beat."""
        return self._speaker.time_s(self._frame)

    def listen(self) -> int | None:
        """The next beat's cue, or None if there was none."""
        sound = self._speaker.sound(self._frame, self._frames)
        self._frame += self._beat_frames
        nogo, go = np.abs(self._known @ sound).tolist()
        if max(nogo, go) <= _FAINTEST_MATCH * math.sqrt(sound @ sound):
            return self._silence
        return GO if go > nogo else NOGO


class Mouse:
    def __init__(self, mind: Agent, traits: Traits, sensor: Sensor, random: np.random.Generator) -> None:
        self.mind, self._traits, self._sensor, self._random = mind, traits, sensor, random
        self.true_theta: Callable[[], float] = lambda: math.nan  # for an oracle alone
        self._ear: Ear | None = None
        self._out = np.full(len(READOUTS), np.nan)
        self._follows = Follows.GAP
        self._attempt_s = math.inf  # a lick that is meant to end the trial
        self._lapse_ends_s = self._tongue_free_s = self._drunk_ul = 0.0
        mind.step(Heard(NOGO, int(Follows.GAP), False, 0.0 if mind.sees_theta else math.nan), self._out)  # compiles it

    def plug_in(self, speaker: Speaker) -> None:
        self._ear = Ear(self.mind.protocol, speaker)

    def live_until(self, time_s: float) -> None:
        while self._ear and (onset_s := self._ear.onset_s) + _LISTENS_S <= time_s:
            self._hear(self._ear.listen(), onset_s)

    def drink(self, time_s: float, volume_ul: float) -> None:
        traits = self._traits
        if 0 <= time_s - self._attempt_s < 0.5 or 0 <= time_s - self._tongue_free_s + _SHORTEST_GAP_S < 0.1:
            self._follows, self._attempt_s = Follows.REWARD, math.inf
        if self._drunk_ul < traits.satiation_ul:
            self._drunk_ul += volume_ul
            for _ in range(traits.bout_licks + self._random.integers(-2, 2)):
                time_s += self._random.normal(1, 0.06) / traits.bout_hz
                self._lick(time_s)
            self._stray(time_s)

    def _hear(self, cue: int | None, onset_s: float) -> None:
        traits, step_s = self._traits, self.mind.protocol.step_s
        if cue is None:
            self._follows, self._attempt_s = Follows.GAP, math.inf
            return
        if self._attempt_s < onset_s:
            self._follows, self._attempt_s = Follows.PREMATURE, math.inf
            self._stray(onset_s)
        theta = self.true_theta() if self.mind.sees_theta else math.nan
        self.mind.step(Heard(cue, int(self._follows), True, theta), self._out)
        self._follows = Follows.NOTHING
        decides, lapses, impulse = self._random.random(3).tolist()
        if lapses < traits.lapses_per_s * step_s:
            self._lapse_ends_s = onset_s + traits.lapse_s
        attentive = onset_s >= self._lapse_ends_s and self._drunk_ul < traits.satiation_ul
        wants = decides < self._out[P_LICK] or impulse < traits.impulses_per_s * step_s
        if attentive and wants and self._attempt_s == math.inf:
            reaction_s = max(traits.reaction_s * self._random.lognormal(0, traits.reaction_spread), _LISTENS_S)
            if self._lick(onset_s + reaction_s):
                self._attempt_s = onset_s + reaction_s

    def _stray(self, after_s: float) -> None:
        if self._random.random() < self._traits.stray_share:
            self._lick(after_s + self._random.uniform(0.3, 1.0))

    def _lick(self, time_s: float) -> bool:
        if time_s < self._tongue_free_s:
            return False
        self._sensor.touch(time_s, self._random.uniform(0.025, 0.055))
        self._tongue_free_s = time_s + _SHORTEST_GAP_S
        return True
