"""Lets a person hear a cue."""

from protocols.errors import UserError
from protocols.sounds import waveform
from protocols.spec import Sound, Sounds

_AMPLITUDE = 0.05


def play_cue(sound: Sound, shape: Sounds) -> None:
    try:
        import sounddevice
    except OSError:
        raise UserError("PortAudio is not installed, so nothing can be played. Install libportaudio2.") from None
    try:
        rate_hz = sounddevice.query_devices(kind="output")["default_samplerate"]
        if sound.kind == "tone" and sound.frequency_hz >= rate_hz / 2:
            raise UserError(f"{sound.frequency_hz:g} Hz is above what this PC's default output can play.")
        sounddevice.play(_AMPLITUDE * waveform(sound, shape, rate_hz), rate_hz, blocking=True)
    except sounddevice.PortAudioError as error:
        raise UserError(f"This PC has no working default sound output ({error}).") from None
