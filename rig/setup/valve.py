"""Calibrates the valve from weighed drops, and flushes it."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from hardware_sim.bench import valve_volume_ul
from protocols.errors import CheckFailed, UserError
from rig.devices.calibration import ValveCalibration
from rig.devices.config import MAX_VALVE_S, Rig
from rig.setup.doctor import calibrations_of
from rig.setup.workbench import OnProgress, workbench

OPENINGS_MS = (20.0, 40.0, 60.0, 80.0)
DROPS = 100
MAX_DROPS = 1_000
MAX_FLUSH_S = 60.0
_LARGEST_DROP_UL = 300.0
_BETWEEN_DROPS_S = 0.25


def give_drops(
    rig: Rig, data: Path, open_ms: float, drops: int, on_progress: OnProgress = lambda _: True
) -> float | None:
    """On a simulated rig, returns the grams that a scale would show."""
    if not (1 <= open_ms <= MAX_VALVE_S * 1000 and 1 <= drops <= MAX_DROPS):
        raise UserError(f"Give 1 to {MAX_DROPS} drops, each open for 1 to {MAX_VALVE_S * 1000:.0f} ms.")
    return _pulse(rig, data, open_ms / 1000, drops, _BETWEEN_DROPS_S, on_progress)


def single_drop(rig: Rig, data: Path, volume_ul: float) -> None:
    valve = calibrations_of(data, rig).valve
    if valve is None:
        raise CheckFailed("The valve is not calibrated. Weigh its drops first.")
    give_drops(rig, data, valve.duration_s(volume_ul) * 1000, 1)


def flush(rig: Rig, data: Path, duration_s: float, on_progress: OnProgress = lambda _: True) -> None:
    """As a run of the longest pulses, each of which ends by itself."""
    if not 0 < duration_s <= MAX_FLUSH_S:
        raise UserError(f"A flush may last up to {MAX_FLUSH_S:g} s. Give a time in that range.")
    pulses = int(np.ceil(duration_s / MAX_VALVE_S))
    _pulse(rig, data, duration_s / pulses, pulses, 0.02, on_progress)


def drop_volume_ul(weight_g: float, drops: float) -> float:
    return 1000 * weight_g / drops


def fit_valve(
    open_ms: Sequence[float], volume_ul: Sequence[float], source: object = "The weighings"
) -> ValveCalibration:
    """Averages the repeats of each opening. Openings that gave no water are left out."""
    times_ms, volumes_ul = np.array(open_ms, float), np.array(volume_ul, float)
    if not ((times_ms >= 1) & (times_ms <= MAX_VALVE_S * 1000)).all():
        raise UserError(f"{source}: an opening must be 1 to {MAX_VALVE_S * 1000:g} ms. Give openings in ms.")
    if not ((volumes_ul >= 0) & (volumes_ul <= _LARGEST_DROP_UL)).all():
        raise UserError(f"{source}: a drop must be 0 to {_LARGEST_DROP_UL:g} µl. Give weights in grams, volumes in µl.")
    openings_ms = np.unique(times_ms[volumes_ul > 0])
    if len(openings_ms) < 2:
        raise UserError(f"{source}: fewer than two openings gave water. Weigh drops of at least two lengths.")
    means_ul = np.array([volumes_ul[times_ms == each].mean() for each in openings_ms])
    for index in np.flatnonzero(np.diff(means_ul) <= 0):
        shorter_ms, longer_ms = openings_ms[index : index + 2]
        raise UserError(
            f"{source}: {longer_ms:g} ms gave no more water than {shorter_ms:g} ms. Flush the air out and weigh again."
        )
    return ValveCalibration(open_ms=openings_ms.tolist(), volume_ul=means_ul.tolist())


def read_valve_table(path: Path) -> ValveCalibration:
    """Columns: open_ms, with volume_ul (of one drop) or with weight_g and drops."""
    from analysis.tables import read_table

    table = read_table(
        path,
        required={"open_ms": ["dt", "ms", "duration_ms", "time_ms"]},
        optional={"volume_ul": ["dw", "ul", "µl"], "weight_g": ["weight", "g"], "drops": ["n", "count", "openings"]},
    )
    open_ms = table.numbers("open_ms", "ms", required=True)
    longest_ms = MAX_VALVE_S * 1000
    table.refuse("open_ms", (open_ms < 1) | (open_ms > longest_ms), f"is not possible. Give 1 to {longest_ms:g} ms.")
    if "volume_ul" in table:
        return fit_valve(open_ms.tolist(), table.numbers("volume_ul", "µl", required=True).tolist(), path)
    if "weight_g" not in table or "drops" not in table:
        raise UserError(f"{path} has no volumes. Add a column volume_ul, or the columns weight_g and drops.")
    drops = table.numbers("drops", required=True)
    table.refuse("drops", drops < 1, "is not possible. Give the number of drops that were weighed.")
    volumes_ul = list(map(drop_volume_ul, table.numbers("weight_g", "g", required=True), drops))
    return fit_valve(open_ms.tolist(), volumes_ul, path)


def _pulse(rig: Rig, data: Path, open_s: float, count: int, rest_s: float, on_progress: OnProgress) -> float | None:
    with workbench(rig, data) as bench:
        valve = bench.devices.valve
        for done in range(1, count + 1):
            valve.open(open_s)
            valve.finish()
            bench.wait(open_s + rest_s)
            if on_progress(done / count) is False:
                break
        if simulated := bench.simulated:
            return sum(map(valve_volume_ul, simulated.valve_openings_s)) / 1000
    return None
