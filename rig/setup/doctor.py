"""Checks a rig. Each check gives a status, a message and a remedy; all of these run before every session."""

import shutil
from collections.abc import Callable, Iterable, Iterator
from datetime import date
from pathlib import Path
from typing import Literal, NamedTuple

import numpy as np

from protocols.errors import CheckFailed
from protocols.sounds import waveform
from protocols.spec import Protocol
from rig.devices.board import find_port
from rig.devices.calibration import (
    NOISE_HZ,
    Calibration,
    Calibrations,
    LatencyCalibration,
    SoundCalibration,
    ValveCalibration,
    load_calibrations,
)
from rig.devices.card import find_card
from rig.devices.config import Rig
from rig.devices.host import Host
from rig.devices.ni_probe import probe

OLD_AFTER_DAYS = {"valve": 30, "sound": 180, "latency": 365}
_LEAST_FREE_MB = 200
_CALIBRATION_OF_CHECK = {"valve": "valve", "speaker": "sound", "lick sensor": "lick", "timing": "latency"} | {
    f"{part} calibration": part for part in OLD_AFTER_DAYS
}


class Check(NamedTuple):
    name: str
    status: Literal["ok", "warning", "failed"]
    message: str
    remedy: str = ""

    def __str__(self) -> str:
        return f"{self.message} {self.remedy}".strip()

    @property
    def calibration(self) -> str:
        """The one that its remedy speaks of, as `cuerig calibrate` names it."""
        return _CALIBRATION_OF_CHECK.get(self.name, "") if self.status != "ok" else ""


def require(checks: Iterable[Check]) -> list[str]:
    """Raises if any check failed, and returns the warnings."""
    checks = list(checks)
    if failed := [check for check in checks if check.status == "failed"]:
        where = "\nCalibrations are on the Rig set-up page, and in `cuerig calibrate`."
        raise CheckFailed("\n".join(map(str, failed)) + where * any(check.calibration for check in failed))
    return [str(check) for check in checks if check.status == "warning"]


def attempt(name: str, work: Callable[[], str]) -> Check:
    """A check from `work`, which returns what it found or raises an error of a cause and then a remedy."""
    try:
        return Check(name, "ok", work())
    except CheckFailed as error:
        return failure(name, str(error))


def calibrations_of(data: Path, rig: Rig) -> Calibrations:
    """A simulated rig comes calibrated, but for what the user has calibrated again."""
    stored = load_calibrations(data, rig)
    if not rig.simulated:
        return stored
    from hardware_sim.bench import valve_volume_ul
    from hardware_sim.speaker import FULL_SCALE_DB

    open_ms, lag_s = [6.0, 200.0], rig.simulation.camera_lag_s - rig.simulation.input_latency_s
    return Calibrations(
        valve=stored.valve
        or ValveCalibration(open_ms=open_ms, volume_ul=[valve_volume_ul(ms / 1e3) for ms in open_ms]),
        sound=stored.sound or SoundCalibration(frequency_hz=[NOISE_HZ, 500, 80_000], full_scale_db=[FULL_SCALE_DB] * 3),
        latency=stored.latency or (LatencyCalibration(video_lag_s=lag_s) if rig.lick.source == "bonsai" else None),
    )


def session_checks(rig: Rig, protocol: Protocol, calibrations: Calibrations, data: Path) -> Iterator[Check]:
    """These need no device."""
    yield from protocol_checks(rig, protocol, calibrations)
    yield from _age_checks(calibrations)
    yield _timing_check(rig, calibrations.latency)
    yield attempt("disk", lambda: _free_space(data))


def device_checks(rig: Rig, host: Host, sound: bool = True) -> Iterator[Check]:
    """These only ask: they drive no output."""
    if rig.daq:
        try:
            product, problems = probe(rig, rig.daq)
            yield from (failure("DAQ", problem) for problem in problems)
            if not problems:
                yield Check("DAQ", "ok", f"{rig.daq.device} is a {product} and can do what the rig file asks.")
        except CheckFailed as error:
            yield failure("DAQ", str(error))
    if rig.uses_board:
        yield attempt("board", lambda: f"The board is on {find_port(host, rig.board)}.")
    if sound and rig.sound.output == "card":
        yield attempt("sound card", lambda: _card(rig, host))


def protocol_checks(rig: Rig, protocol: Protocol, calibrations: Calibrations) -> Iterator[Check]:
    yield attempt("valve", lambda: _drop(calibrations.valve, protocol))
    yield attempt("speaker", lambda: _levels(calibrations.sound, rig, protocol))
    if protocol.stimulation.share and not rig.laser:
        remedy = "Add [laser] to the rig file, on a DAQ with counters: pulses are always timed in hardware."
        yield Check("laser", "failed", "The protocol stimulates, and the rig has no laser.", remedy)
    # Steps that are committed before a lick is known must all fall between trials.
    blind_s = rig.sound.latency_s + (rig.bonsai.longest_lag_s if rig.lick.source == "bonsai" else 0)
    if blind_s > protocol.trial.iti_min_steps * protocol.step_s:
        remedy = "Raise trial.iti_min_steps, or lower sound.latency_s."
        yield Check("ITI", "failed", f"The shortest ITI is less than the rig's {blind_s:g} s of latency.", remedy)


def failure(name: str, sentences: str) -> Check:
    cause, _, remedy = sentences.partition(". ")
    return Check(name, "failed", f"{cause}." if remedy else cause, remedy)


def _card(rig: Rig, host: Host) -> str:
    card, api = find_card(host.sounddevice(), rig.sound)
    return f'The card is "{card["name"]}" on {api}.'


def _drop(valve: ValveCalibration | None, protocol: Protocol) -> str:
    if valve is None:
        raise CheckFailed("The valve is not calibrated. Calibrate it, with a scale.")
    return f"{protocol.trial.reward_ul:g} µl takes {valve.duration_s(protocol.trial.reward_ul) * 1000:.1f} ms."


def _levels(speaker: SoundCalibration | None, rig: Rig, protocol: Protocol) -> str:
    if speaker is None:
        raise CheckFailed("The speaker is not calibrated. Calibrate it, with a sound level meter.")
    sounds, rate_hz, peaks = protocol.sounds, rig.sound.sample_rate_hz, []
    for sound in (sounds.go, sounds.nogo, sounds.timeout):
        if sound.kind == "tone" and sound.frequency_hz > rig.sound.highest_tone_hz:
            raise CheckFailed(f"{sound.frequency_hz:g} Hz is too high for the output. Raise sound.sample_rate_hz.")
        peaks.append(speaker.amplitude(sound) * float(np.abs(waveform(sound, sounds, rate_hz)).max()))
    if (peak := max(peaks[:2]) + peaks[2]) > 1:
        raise CheckFailed(
            f"The cues are {20 * np.log10(peak):.1f} dB louder than the speaker can go. "
            "Lower level_db, or turn the amplifier up and calibrate again."
        )
    return f"The cues peak at {peak:.1%} of full scale."


def _age_checks(calibrations: Calibrations) -> Iterator[Check]:
    for part, calibration in calibrations:
        if isinstance(calibration, Calibration):
            days = (date.today() - calibration.measured_on).days
            if days > OLD_AFTER_DAYS[part]:
                message = f"The {part} calibration is {days} days old."
                yield Check(f"{part} calibration", "warning", message, "Repeat it.")


def _timing_check(rig: Rig, latency: LatencyCalibration | None) -> Check:
    if rig.lick.source == "bonsai" and (latency is None or latency.video_lag_s is None):
        return Check("timing", "failed", "Bonsai's lag is not calibrated.", "Measure the latency.")
    if rig.sound.output != "card":
        return Check("timing", "ok", "The sound runs on the DAQ's own clock.")
    if rig.sound.loopback:
        return Check("timing", "ok", f"Cue onsets are measured on {rig.sound.loopback}.")
    if latency and latency.cue_offset_s is not None:
        return Check(
            "timing", "ok", f"Cue onsets are the card's own, corrected by {latency.cue_offset_s * 1e3:.1f} ms."
        )
    message = "Cue onsets are the card's own guess, which may be tens of milliseconds out."
    return Check("timing", "warning", message, "Wire sound.loopback, for good or while you measure the latency.")


def _free_space(data: Path) -> str:
    free_mb = shutil.disk_usage(next(each for each in (data, *data.parents) if each.exists())).free / 1e6
    if free_mb < _LEAST_FREE_MB:
        raise CheckFailed(f"The data folder's disk has only {free_mb:.0f} MB free. Free {_LEAST_FREE_MB} MB or more.")
    return f"{free_mb / 1000:.1f} GB is free for {data}."
