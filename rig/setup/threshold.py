"""Proposes a lick threshold from a stretch of the sensor's signal."""

from pathlib import Path
from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from protocols.errors import CheckFailed, UserError
from protocols.words import counted
from rig.devices.config import Lick, Rig
from rig.engine.licks import LickDetector
from rig.setup.rig_file import change_rig_file
from rig.setup.workbench import OnProgress, workbench

_LEAST_SWING_SIGMAS = 12
_FEWEST_TOUCHES = 3
NOT_SAVED = "Nothing was saved: a dry run or an example changes no rig file."


class Proposal(NamedTuple):
    polarity: Literal["rising", "falling"]
    threshold: float
    hysteresis: float
    rest: float
    touch: float
    licks: int  # that these settings find in the signal

    @property
    def settings(self) -> dict[str, float | str]:
        """By their keys in a rig file."""
        threshold_v, hysteresis_v = float(f"{self.threshold:.4g}"), float(f"{self.hysteresis:.3g}")
        return {"lick.threshold_v": threshold_v, "lick.hysteresis_v": hysteresis_v, "lick.polarity": self.polarity}

    def __str__(self) -> str:
        return (
            f"The signal rests at {self.rest:.3g} V and a touch reaches {self.touch:.3g} V. A {self.polarity} "
            f"threshold of {self.threshold:.4g} V, with {self.hysteresis:.3g} V of hysteresis, finds "
            f"{counted(self.licks, 'lick')} in it."
        )


def has_threshold(rig: Rig) -> bool:
    return rig.lick.source in ("analog", "serial")


def require_threshold(rig: Rig) -> None:
    if not has_threshold(rig):
        raise UserError(f"A {rig.lick.source} lick input is on or off, so it needs no threshold.")


def accept(proposal: Proposal, rig: Rig, file: Path | None) -> bool:
    """Puts it in the rig's file, unless this is a rehearsal: a simulated sensor says nothing of the real one."""
    require_threshold(rig)
    if file is None or rig.simulated:
        return False
    change_rig_file(file, proposal.settings)
    return True


def record_signal(
    rig: Rig, data: Path, duration_s: float = 10.0, on_progress: OnProgress = lambda _: True
) -> tuple[NDArray[np.float64], float]:
    """Volts and their rate, while someone taps the spout. On a simulated rig the bench taps it."""
    require_threshold(rig)
    with workbench(rig, data) as bench:
        if simulated := bench.simulated:
            simulated.sensor.touch_at((simulated.clock.now_s + np.arange(0.5, duration_s, 0.3)).tolist())
        pieces = [bench.read()[1].lick_volts]
        while (done := bench.senses.read_s / duration_s) < 1 and on_progress(done) is not False:
            pieces.append(bench.read()[1].lick_volts)
        return np.concatenate(pieces), bench.senses.rate_hz


def read_trace(path: Path) -> tuple[NDArray[np.float64], float]:
    """Columns: time_s and volts."""
    from analysis.tables import read_table

    names = {"time_s": ["time", "elapsed_time", "t"], "volts": ["value", "signal", "capacitive_value", "v"]}
    table = read_table(path, names)
    time_s = table.numbers("time_s", "s", required=True)
    if len(time_s) < 2 or time_s[-1] <= time_s[0]:
        raise UserError(f"{path}: time_s does not rise from row to row. Give the samples in order, in seconds.")
    return table.numbers("volts", "V", required=True), (len(time_s) - 1) / float(time_s[-1] - time_s[0])


def propose(signal: NDArray[np.float64], rate_hz: float) -> Proposal:
    """Assumes that the spout is untouched for most of the time. The threshold is 40% of the way to a usual touch."""
    rest = float(np.median(signal))
    noise = max(1.4826 * float(np.median(np.abs(signal - rest))), 1e-9)
    low, high = np.quantile(signal, [0.003, 0.997]) - rest
    sign = 1 if high >= -low else -1
    away = sign * (signal - rest)
    touching = np.concatenate([[False], away > max(_LEAST_SWING_SIGMAS * noise, 0.1 * max(high, -low)), [False]])
    peaks = [away[start:end].max() for start, end in np.flatnonzero(np.diff(touching)).reshape(-1, 2)]
    if len(peaks) < _FEWEST_TOUCHES:
        raise CheckFailed(
            "No touches stand out from the signal's noise. Tap the spout as it records, and check its wire."
        )
    swing = float(np.median(peaks))
    scaled = Lick(threshold_v=0.4, hysteresis_v=0.15)
    detector = LickDetector(scaled, rate_hz)
    licks = sum(len(detector.detect(piece)) for piece in np.array_split(away / swing, len(away) // 4096 + 1))
    threshold, hysteresis = rest + sign * scaled.threshold_v * swing, scaled.hysteresis_v * swing
    return Proposal("rising" if sign > 0 else "falling", threshold, hysteresis, rest, rest + sign * swing, licks)
