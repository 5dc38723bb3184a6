"""A sound card that stands in for the `sounddevice` module and calls the real audio callback."""

from collections.abc import Callable
from dataclasses import dataclass
from types import SimpleNamespace
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from hardware_sim.speaker import Speaker

if TYPE_CHECKING:
    from hardware_sim.bench import Bench

BLOCK_FRAMES = 512
_RATES_HZ = (44_100, 48_000, 96_000, 192_000)
_INJECTED_GAP_S = 0.03
_FIRST_STAMP_LATE_S = 0.04  # PortAudio fills its first buffers at once, and their stamps are tens of ms out
_STREAM_EPOCH_S = 5_000.0  # PortAudio's clock has an origin of its own


class PortAudioError(Exception):
    pass


@dataclass(slots=True)
class _Stamps:
    currentTime: float = 0.0
    outputBufferDacTime: float = 0.0


class Card:
    PortAudioError = PortAudioError
    WasapiSettings = SimpleNamespace

    def __init__(self, bench: "Bench") -> None:
        self._bench = bench
        self.stream: Stream | None = None
        self.tap: Callable[[NDArray[np.float32]], None] | None = None

    def query_hostapis(self) -> list[dict[str, Any]]:
        return [{"name": self._bench.wiring.host_api or "Simulated"}]

    def query_devices(self) -> list[dict[str, Any]]:
        if self._bench.has("audio-stop"):
            return []
        name = self._bench.wiring.card_name or "Simulated card"
        return [{"name": name, "index": 0, "hostapi": 0, "max_output_channels": 2}]

    def OutputStream(self, *, samplerate: float, channels: int, latency: float, callback: Any, **_: Any) -> "Stream":
        if samplerate not in _RATES_HZ:
            raise PortAudioError("Invalid sample rate")
        return Stream(self._bench, self, samplerate, channels, latency, callback)

    def stop(self) -> None:
        """Restarting has nothing to do here: devices are listed afresh at each query."""

    _terminate = _initialize = _exit_handler = stop


class Stream:
    def __init__(
        self, bench: "Bench", card: Card, samplerate: float, channels: int, latency: float, callback: Any
    ) -> None:
        self.samplerate, self.latency = samplerate, max(latency, 2 * BLOCK_FRAMES / samplerate)
        self._bench, self._card, self._channels, self._callback = bench, card, channels, callback
        self._stamps, self._status = _Stamps(), SimpleNamespace(output_underflow=False)

    def start(self) -> None:
        bench, settings = self._bench, self._bench.settings
        bench.clock.catch_up()
        self._lead_s = self.latency + settings.audio_unreported_s
        rate_hz = self.samplerate * (1 + settings.audio_drift_ppm * 1e-6)
        self._speaker = Speaker(
            bench.clock.now_s + self._lead_s, self.samplerate, rate_hz, self._channels, BLOCK_FRAMES
        )
        bench.plug_in(self._speaker)
        self._card.stream = self

    def abort(self) -> None:
        if self._card.stream is self:
            self._card.stream = None
            self._speaker.cut(self._bench.clock.now_s)

    close = abort

    def run_until(self, time_s: float) -> None:
        bench, speaker, stamps = self._bench, self._speaker, self._stamps
        while (due_s := speaker.time_s(speaker.frames) - self._lead_s) <= time_s:
            bench.clock.now_s = max(bench.clock.now_s, due_s)
            gap_s = 0.0
            if bench.clock.real_time:
                gap_s = max(0.0, bench.clock.late_s(due_s) - self.latency - bench.settings.stall_tolerance_s)
            if bench.faults.injections:
                if bench.has("audio-stop"):
                    self._card.stream = None
                    return
                gap_s += _INJECTED_GAP_S * bool(bench.faults.fires("audio-underflow", due_s))
            if gap_s:
                speaker.origin_s += gap_s
                self._status.output_underflow = bench.settings.flags_underflow
                if gap_s > 1e-4:
                    continue
            stamps.currentTime = _STREAM_EPOCH_S + bench.clock.now_s
            jitter_s = bench.settings.audio_jitter_s * (2 * bench.jitter() - 1)
            jitter_s += _FIRST_STAMP_LATE_S * (not speaker.frames)
            stamps.outputBufferDacTime = _STREAM_EPOCH_S + due_s + self.latency + jitter_s
            block = speaker.next_block(BLOCK_FRAMES)
            self._callback(block, BLOCK_FRAMES, stamps, self._status)
            self._status.output_underflow = False
            if self._card.tap:
                self._card.tap(block)
