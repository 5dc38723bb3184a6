"""Sound by a sound card, through sounddevice."""

import atexit
from collections.abc import Callable
from contextlib import ExitStack, suppress
from threading import Thread
from typing import Any

from rig.devices.config import SoundOutput
from rig.devices.cue_stream import CHANNELS, CueStream, Wave
from rig.devices.fault import Fault
from rig.devices.host import Host

_CLOSES_WITHIN_S = 1.0
# While one of these lives, restarting PortAudio or shutting it down would hang as well.
_hung: list[Thread] = []


def find_card(sounddevice: Any, wanted: SoundOutput) -> tuple[dict[str, Any], str]:
    """The one output that matches by name and host API, and that API's name. Indices change with replugging."""
    if any(closing.is_alive() for closing in _hung):
        raise Fault("sound", "The sound driver hangs since its card was lost. Stop this session and start a new one.")
    # PortAudio lists devices only as it starts, and a card may have been plugged in since.
    sounddevice.stop()
    sounddevice._terminate()
    sounddevice._initialize()
    apis = [api["name"] for api in sounddevice.query_hostapis()]
    outputs = [(card, apis[card["hostapi"]]) for card in sounddevice.query_devices() if card["max_output_channels"]]
    found = [
        (card, api)
        for card, api in outputs
        if wanted.device.lower() in card["name"].lower() and wanted.host_api.lower() in api.lower()
    ]
    found = [match for match in found if match[0]["name"].lower() == wanted.device.lower()] or found
    if len(found) == 1:
        return found[0]
    if not outputs:
        raise Fault("sound", "There is no sound card. Plug it in.")
    choices = "; ".join(f'"{card["name"]}" on "{api}"' for card, api in found or outputs)
    problem = "Several sound cards match" if found else "No sound card matches"
    raise Fault("sound", f"{problem} sound.device and sound.host_api. Choose from: {choices}.")


class Card:
    def __init__(
        self, wanted: SoundOutput, host: Host, make_stream: Callable[[float], CueStream], stack: ExitStack
    ) -> None:
        self._host, self._sounddevice = host, host.sounddevice()
        card, api = find_card(self._sounddevice, wanted)
        self.stream = make_stream(wanted.sample_rate_hz)
        # These two stamp a buffer with the present time or with zero, not with when it will sound.
        self._stamps_work = not any(name in api for name in ("DirectSound", "WDM-KS"))
        wasapi = {"exclusive": wanted.exclusive, "auto_convert": not wanted.exclusive}
        try:
            self._output = self._sounddevice.OutputStream(
                device=card["index"],
                samplerate=wanted.sample_rate_hz,
                channels=CHANNELS,
                dtype="float32",
                latency=wanted.latency_s,
                extra_settings=self._sounddevice.WasapiSettings(**wasapi) if "WASAPI" in api else None,
                callback=self._play,
            )
        except self._sounddevice.PortAudioError as error:
            raise self._refused(error) from None
        self._latency_s: float = self._output.latency
        stack.callback(self._close)

    def start(self) -> None:
        try:
            self._output.start()
        except self._sounddevice.PortAudioError as error:
            raise self._refused(error) from None

    def pump(self, elapsed_s: float) -> None:
        """The card asks for its sound."""

    def _play(self, out: Wave, _: int, stamps: Any, status: Any) -> None:
        ahead_s = stamps.outputBufferDacTime - stamps.currentTime if self._stamps_work else self._latency_s
        if status.output_underflow:
            self.stream.underflowed = True
        self.stream.fill(out, self._host.now_s() + ahead_s)

    def _close(self) -> None:
        def close() -> None:
            with suppress(self._sounddevice.PortAudioError):
                self._output.abort()
                self._output.close()

        self.stream.plan = {}
        # Closing a stream whose device has gone can hang for ever.
        closing = Thread(target=close, daemon=True)
        closing.start()
        closing.join(_CLOSES_WITHIN_S)
        if closing.is_alive():
            _hung.append(closing)
            atexit.unregister(self._sounddevice._exit_handler)

    @staticmethod
    def _refused(error: Exception) -> Fault:
        remedy = "Close other programs that use it, or change sound.sample_rate_hz or sound.exclusive."
        return Fault("sound", f"The sound card would not start: {error}. {remedy}")
