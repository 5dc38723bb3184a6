"""The waveforms of the cues."""

import numpy as np
from numpy.typing import NDArray

from protocols.spec import Sound, Sounds

NOISE_BAND_HZ = (4_000.0, 16_000.0)


def waveform(sound: Sound, shape: Sounds, rate_hz: float) -> NDArray[np.float32]:
    """One cue with raised-cosine ramps, at the power of a tone whose peak is 1. Noise is the same each time."""
    frames = round(shape.duration_s * rate_hz)
    time_s = np.arange(frames) / rate_hz
    if sound.kind == "tone":
        carrier = np.sin(2 * np.pi * sound.frequency_hz * time_s)
    elif sound.kind == "noise":
        frequency_hz = np.fft.rfftfreq(frames, 1 / rate_hz)
        in_band = (frequency_hz >= NOISE_BAND_HZ[0]) & (frequency_hz <= NOISE_BAND_HZ[1])
        phases = np.exp(2j * np.pi * np.random.default_rng(0).random(len(frequency_hz)))
        carrier = np.fft.irfft(in_band * phases, frames)
        carrier /= np.sqrt(2) * carrier.std()
    else:
        carrier = np.zeros(frames)
    ramp = np.clip(np.minimum(time_s, time_s[::-1]) / shape.ramp_s, 0, 1)
    wave: NDArray[np.float32] = (carrier * np.sin(ramp * np.pi / 2) ** 2).astype(np.float32)
    return wave
