"""A rig's calibrations, and the file that keeps them."""

import math
from datetime import date
from pathlib import Path

import numpy as np
from pydantic import BaseModel, Field, ValidationError

from analysis.record import folder_name
from protocols.errors import CheckFailed, UserError
from protocols.spec import Sound
from rig.devices.config import Rig

NOISE_HZ = 0.0  # stands for the noise cue among the frequencies


class Calibration(BaseModel):
    measured_on: date = Field(default_factory=date.today)
    wiring: str = ""  # it holds only while this is unchanged


class ValveCalibration(Calibration):
    """Mean volumes, rising with the opening. A valve is not linear near its shortest, so nothing is extrapolated."""

    open_ms: list[float]
    volume_ul: list[float]

    def duration_s(self, volume_ul: float) -> float:
        least, most = self.volume_ul[0], self.volume_ul[-1]
        if not least - 1e-6 <= volume_ul <= most + 1e-6:
            raise CheckFailed(
                f"A drop of {volume_ul:g} µl is outside the valve's calibration, {least:.3g} to {most:.3g} µl. "
                "Change the volume, or calibrate it again with other openings."
            )
        return float(np.interp(volume_ul, self.volume_ul, self.open_ms)) / 1000


class SoundCalibration(Calibration):
    """The level that a full-scale signal would have at the mouse's ear, at rising frequencies."""

    frequency_hz: list[float]
    full_scale_db: list[float]

    def amplitude(self, sound: Sound) -> float:
        if sound.kind == "silence":
            return 0.0
        levels = dict(zip(self.frequency_hz, self.full_scale_db, strict=True))
        full_scale_db = levels.pop(NOISE_HZ, None)
        if sound.kind == "tone":
            covered = levels and min(levels) <= sound.frequency_hz <= max(levels)
            at = math.log(sound.frequency_hz)
            full_scale_db = float(np.interp(at, np.log(list(levels)), list(levels.values()))) if covered else None
        if full_scale_db is None:
            what = "noise" if sound.kind == "noise" else f"{sound.frequency_hz:g} Hz"
            raise CheckFailed(f"The speaker is not calibrated for {what}. Calibrate it again, adding that sound.")
        return float(10 ** ((sound.level_db - full_scale_db) / 20))


class LatencyCalibration(Calibration):
    lick_to_valve_s: list[float] = []
    write_offset_s: float = 0.0  # from a write, as the PC times it, to its edge on the sample clock
    cue_offset_s: float | None = None  # from the card's own estimate of an onset to the true one
    video_lag_s: float | None = None


class Calibrations(BaseModel):
    valve: ValveCalibration | None = None
    sound: SoundCalibration | None = None
    latency: LatencyCalibration | None = None


def load_calibrations(data: Path, rig: Rig) -> Calibrations:
    """Those that hold for the rig as it is wired now."""
    stored, wiring = _stored(data, rig), _wiring(rig)
    return Calibrations(**{part: each for part, each in stored if each and each.wiring == wiring[part]})


def save_calibration(data: Path, rig: Rig, calibration: Calibration) -> Path:
    part = type(calibration).__name__.removesuffix("Calibration").lower()
    calibration = calibration.model_copy(update={"wiring": _wiring(rig)[part]})
    text = _stored(data, rig).model_copy(update={part: calibration}).model_dump_json(indent=1)
    path = _file(data, rig)
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.with_suffix(".new").write_text(text, encoding="utf-8")
        return path.with_suffix(".new").replace(path)
    except OSError as error:
        raise UserError(f"Cannot save {path}: {error.strerror}. Choose another data folder.") from None


def _file(data: Path, rig: Rig) -> Path:
    return data / "calibrations" / f"{folder_name(rig.name)}{'.simulated' * rig.simulated}.json"


def _stored(data: Path, rig: Rig) -> Calibrations:
    path = _file(data, rig)
    try:
        return Calibrations.model_validate_json(path.read_bytes()) if path.is_file() else Calibrations()
    except (OSError, ValidationError):
        raise CheckFailed(f"{path} is damaged. Restore it, or delete it and calibrate the rig again.") from None


def _wiring(rig: Rig) -> dict[str, str]:
    daq, sound = rig.daq.device if rig.daq else "", rig.sound
    speaker = (
        f"{sound.device} {sound.host_api} {sound.exclusive}" if sound.output == "card" else f"{daq} {sound.output}"
    )
    return {
        "valve": f"board {rig.board.serial_number}" if rig.uses_board else f"{daq} {rig.valve.output}",
        "sound": speaker,
        "latency": f"{speaker} {sound.sample_rate_hz:g} {sound.latency_s:g} {daq} {rig.lick.source}",
    }
