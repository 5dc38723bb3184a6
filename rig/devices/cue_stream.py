"""The one continuous stream of cues. `fill` runs on the audio thread; the engine only swaps `plan`."""

import math
from collections import deque
from typing import Any

import numpy as np
from numpy.typing import NDArray

from protocols.events import GO, NOGO
from protocols.sounds import waveform
from protocols.spec import Protocol
from rig.devices.calibration import SoundCalibration

CHANNELS = 2  # the speaker, and the loopback marker
# The loopback marker rises in a straight line, so that its onset can be found between two samples.
MARKER_RISE_S = 0.002
MARKER_S = 0.008
_MARKER_HEIGHT = 0.5
_FADE_S = 0.002

Wave = NDArray[np.float32]


class CueStream:
    """Slot n starts at frame n × `slot_frames`, whether or not a step is planned for it.

    `plan` maps slots to (wave, anything). As each slot begins, `taken` gets (slot, that second item or None,
    the output's estimate of the slot's onset on the host's clock). From then on the slot is committed.
    """

    def __init__(self, protocol: Protocol, calibration: SoundCalibration, rate_hz: float, marked: bool) -> None:
        self.rate_hz, self._marked = rate_hz, marked
        self.slot_frames = round(protocol.step_s * rate_hz)
        self.slot_s = self.slot_frames / rate_hz
        self.plan: dict[int, tuple[Wave, Any]] = {}
        self.taken: deque[tuple[int, Any, float]] = deque()
        self.frame = 0
        self.first_marked_slot: float = math.inf
        self.underflowed = False
        sounds = protocol.sounds
        go, nogo, timeout = (
            calibration.amplitude(sound) * waveform(sound, sounds, rate_hz)
            for sound in (sounds.go, sounds.nogo, sounds.timeout)
        )
        # By (cue, in a time-out).
        self.waves = {
            (cue, in_timeout): self._with_marker(wave + timeout * in_timeout)
            for cue, wave in ((GO, go), (NOGO, nogo))
            for in_timeout in (False, True)
        }
        self.silence = self._wave = self._with_marker(np.zeros(len(go)))
        self._fade = np.linspace(1, 0, round(_FADE_S * rate_hz), dtype=np.float32)

    @property
    def free_slot(self) -> int:
        """The first that the audio thread cannot reach while the caller prepares it."""
        return self.frame // self.slot_frames + 2

    def fill(self, out: Wave, first_frame_host_s: float) -> None:
        done, frames = 0, len(out)
        while done < frames:
            slot, into = divmod(self.frame + done, self.slot_frames)
            if into == 0:
                self._wave, step = self.plan.get(slot) or (self.silence, None)
                self.taken.append((slot, step, first_frame_host_s + done / self.rate_hz))
            piece = self._wave[into : into + frames - done]
            out[done : done + len(piece)] = piece
            if slot < self.first_marked_slot:
                out[done : done + len(piece), 1] = 0
            if not self.plan and self._wave is not self.silence:
                fading = out[done : done + len(piece), 0]
                fading[: len(self._fade)] *= self._fade[: len(fading)]
                fading[len(self._fade) :] = 0
                self._wave = self.silence
            done += len(piece)
        self.frame += frames

    def _with_marker(self, sound: NDArray[np.floating[Any]]) -> Wave:
        wave = np.zeros((self.slot_frames, CHANNELS), np.float32)
        wave[: len(sound), 0] = sound[: self.slot_frames]
        if self._marked:
            time_s = np.arange(self.slot_frames) / self.rate_hz
            wave[:, 1] = _MARKER_HEIGHT * np.clip(np.minimum(time_s, MARKER_S - time_s) / MARKER_RISE_S, 0, 1)
        return wave
