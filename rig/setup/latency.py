"""Measures a rig's latencies on its own sample clock, through its loopback wires."""

import random
import statistics
from pathlib import Path

import numpy as np

from protocols.errors import CheckFailed
from protocols.spec import Sound
from rig.devices.board import Board
from rig.devices.calibration import LatencyCalibration
from rig.devices.config import Rig
from rig.setup.workbench import OnProgress, Workbench, workbench

_OPEN_S = 0.01
_EDGE_V = 1.5
_TAPS_FOR_S = 15.0
_WRITES = 20
_FLASHES = 40
_FLASH_S = 0.1
_FOLLOWS_WITHIN_S = 0.55


def instructions(rig: Rig) -> list[str]:
    """What the operator must do for each part that this rig's wiring lets be measured."""
    steps = []
    if rig.sound.loopback:
        steps.append(f"Cue onset: leave the card's right channel wired to {rig.sound.loopback}.")
    if rig.lick.source == "bonsai":
        steps.append("Video lag: put an LED on ttl.sync where Bonsai looks for the tongue, and run the workflow.")
    elif rig.valve.echo or rig.uses_board:
        steps.append(f"Lick to valve: take the mouse off the rig, and tap the spout for the first {_TAPS_FOR_S:g} s.")
    return steps


def measure_latency(rig: Rig, data: Path, on_progress: OnProgress = lambda _: True) -> LatencyCalibration:
    """It opens the valve briefly many times. Raises CheckFailed if nothing is wired for it, or it is stopped."""
    video = rig.lick.source == "bonsai"
    if not instructions(rig) or (video and not rig.ttl.sync):
        wires = "ttl.sync, for the LED" if video else "sound.loopback or valve.echo"
        raise CheckFailed(f"Nothing is wired to measure latency with. Add {wires} to the rig file.")
    sound = (Sound(kind="silence"), 0.01, 0.2) if rig.sound.loopback else None
    by_arrival = rig.changed(bonsai={"strobe": ""})
    with workbench(by_arrival, data, sound, 0.0 if video else None) as bench:
        run = _Run(bench, on_progress, 2 + _TAPS_FOR_S * (not video) + (_WRITES + _FLASHES * video) * _FOLLOWS_WITHIN_S)
        run.wait(2.0)
        found = LatencyCalibration()
        if rig.valve.echo or rig.uses_board:
            found.lick_to_valve_s = [] if video else run.taps()
            found.write_offset_s = run.writes()
        if video:
            found.video_lag_s = run.flashes(rig, found.write_offset_s)
        found.cue_offset_s = statistics.median(run.cue_offsets_s) if run.cue_offsets_s else None
        return found


def describe(latency: LatencyCalibration) -> list[str]:
    lines = []
    if taps_ms := sorted(1000 * each for each in latency.lick_to_valve_s):
        spread = f"longest {taps_ms[-1]:.1f} ms, {len(taps_ms)} taps"
        lines.append(f"Lick to valve: median {statistics.median(taps_ms):.1f} ms, {spread}.")
    else:
        lines.append("Lick to valve: not measured, as no tap was followed on valve.echo.")
    for name, value_s in (
        ("An output changes after the PC's own estimate by", latency.write_offset_s or None),
        ("A cue begins after the card's own estimate by", latency.cue_offset_s),
        ("A video frame arrives after", latency.video_lag_s),
    ):
        if value_s is not None:
            lines.append(f"{name} {value_s * 1000:.1f} ms.")
    return lines


class _Run:
    def __init__(self, bench: Workbench, on_progress: OnProgress, length_s: float) -> None:
        self._bench, self._on_progress, self._length_s = bench, on_progress, length_s
        self._random = random.Random(0)  # so that events fall at every phase of a read and a frame
        self.cue_offsets_s: list[float] = []
        self._licks_s: list[float] = []
        self._edges_s: list[float] = []
        self._level_v = 0.0

    def wait(self, duration_s: float, answer_licks: bool = False) -> None:
        bench, senses, valve = self._bench, self._bench.senses, self._bench.devices.valve
        until_s = senses.read_s + duration_s
        while senses.read_s < until_s:
            licks = senses.read()
            if licks and answer_licks:
                valve.open(_OPEN_S)
                valve.finish()
            self._licks_s += licks
            valve.arm(_OPEN_S)
            self._take_in()
            if self._on_progress(min(senses.read_s / self._length_s, 1)) is False:
                raise CheckFailed("The measurement was stopped. Nothing was saved.")
        if bench.conductor:
            bench.conductor.check()

    def taps(self) -> list[float]:
        if simulated := self._bench.simulated:
            now_s = simulated.clock.now_s
            simulated.sensor.touch_at(now_s + tap / 2 + self._random.random() / 5 for tap in range(1, 28))
        self._licks_s.clear()
        self.wait(_TAPS_FOR_S, answer_licks=True)
        return _delays_s(self._licks_s, self._edges_s)

    def writes(self) -> float:
        writes_s = []
        for _ in range(_WRITES):
            writes_s.append(self._now_at_random_s())
            self._bench.devices.valve.open(_OPEN_S)
            self._bench.devices.valve.finish()
            self.wait(_FOLLOWS_WITHIN_S)
        if not (delays_s := _delays_s(writes_s, self._edges_s)):
            raise CheckFailed("The valve's pulses do not reach valve.echo. Check that wire.")
        # An edge is seen at the next sample, on average half a sample after it.
        return statistics.fmean(delays_s) - 0.5 / self._bench.senses.rate_hz

    def flashes(self, rig: Rig, write_offset_s: float) -> float:
        bench, flashes_s = self._bench, []
        outputs, video = bench.devices.outputs, bench.devices.video
        assert outputs and video
        if bench.simulated:
            bench.simulated.camera.led = rig.ttl.sync
        for _ in range(_FLASHES):
            flashes_s.append(self._now_at_random_s() + write_offset_s)
            outputs.lines["ttl.sync"].set(True)
            self.wait(_FLASH_S)
            outputs.lines["ttl.sync"].set(False)
            self.wait(_FOLLOWS_WITHIN_S - _FLASH_S)
        if len(delays_s := _delays_s(flashes_s, self._licks_s)) < _FLASHES / 2:
            raise CheckFailed(
                "Bonsai did not report the LED's flashes as licks. Move the LED into the region it watches."
            )
        # A flash is seen in the next frame, on average half a frame after it.
        return statistics.fmean(delays_s) - 0.5 * bench.senses.read_s / video.frames

    def _now_at_random_s(self) -> float:
        host = self._bench.host
        host.wait_until(host.now_s() + 0.02 * self._random.random())
        return self._bench.senses.now_s()

    def _take_in(self) -> None:
        bench, senses = self._bench, self._bench.senses
        chunk = bench.after_read()
        if conductor := bench.conductor:
            markers = conductor.markers(chunk)
            self.cue_offsets_s += [time_s - conductor.clock.stamped_onset_s(slot) for slot, time_s in markers]
        if isinstance(board := bench.devices.input, Board) and board.opened_at_sample is not None:
            self._edges_s.append(board.opened_at_sample / senses.rate_hz)
            board.opened_at_sample = None
        elif "valve.echo" in senses.rows:
            volts = chunk.rows[senses.rows["valve.echo"]]
            # Either edge counts, so that an active-low valve works too: the opening is the first after a write.
            changes = np.flatnonzero(np.diff(np.append(self._level_v, volts) > _EDGE_V))
            self._edges_s += ((chunk.first_sample + changes) / senses.rate_hz).tolist()
            self._level_v = volts[-1]


def _delays_s(causes_s: list[float], effects_s: list[float]) -> list[float]:
    """From each cause to the first effect after it, give or take the millisecond that an estimate may be late."""
    firsts = np.searchsorted(effects_s, np.subtract(causes_s, 0.001)).tolist()
    pairs = ((cause_s, effects_s[at]) for cause_s, at in zip(causes_s, firsts, strict=True) if at < len(effects_s))
    return [effect_s - cause_s for cause_s, effect_s in pairs if effect_s - cause_s < _FOLLOWS_WITHIN_S - 0.05]
