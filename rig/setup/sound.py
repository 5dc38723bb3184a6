"""Calibrates the speaker from a sound level meter's readings."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from hardware_sim.speaker import FULL_SCALE_DB
from protocols.errors import UserError
from protocols.events import GO
from protocols.settings import validated
from protocols.spec import MAX_LEVEL_DB, Sound
from rig.devices.calibration import NOISE_HZ, SoundCalibration
from rig.devices.config import Rig
from rig.setup.workbench import OnProgress, workbench

FREQUENCIES_HZ = (3_000.0, 6_000.0, 12_000.0, NOISE_HZ)
# Test sounds are played 30 dB under full scale, and never louder.
TEST_AMPLITUDE = 10 ** (-30 / 20)
QUIETEST_READING_DB = 45.0
_STEP_S = 1.0


def play_test_sound(
    rig: Rig, data: Path, frequency_hz: float, duration_s: float = 5.0, on_progress: OnProgress = lambda _: True
) -> float | None:
    """NOISE_HZ plays the noise cue. On a simulated rig, returns the dB SPL that a meter would show."""
    if frequency_hz > rig.sound.highest_tone_hz:
        raise UserError(f"{frequency_hz:g} Hz is too high for the output. Raise sound.sample_rate_hz.")
    table = {"kind": "noise"} if frequency_hz == NOISE_HZ else {"frequency_hz": frequency_hz}
    with workbench(rig, data, (validated(Sound, table, "The test sound"), TEST_AMPLITUDE, _STEP_S)) as bench:
        assert bench.devices.sound
        stream, slots = bench.devices.sound.stream, max(1, round(duration_s / _STEP_S))
        stream.plan = dict.fromkeys(range(1, slots + 1), (stream.waves[GO, False], None))
        while (done := bench.senses.read_s / ((slots + 1) * _STEP_S + rig.sound.latency_s)) < 1:
            bench.wait(0.1)
            if on_progress(done) is False:
                return None
        if bench.simulated and bench.simulated.speaker:
            heard = bench.simulated.speaker.sound(slots * stream.slot_frames, stream.slot_frames - 1)
            return round(FULL_SCALE_DB + 10 * float(np.log10(2 * np.mean(heard**2))), 1)
    return None


def fit_sound(
    frequency_hz: Sequence[float], level_db: Sequence[float], source: object = "The readings"
) -> SoundCalibration:
    """From readings of the test sounds. Repeats are averaged."""
    if not len(frequency_hz):
        raise UserError(f"{source}: there are none. Give a level for each cue's frequency.")
    for frequency, level in zip(frequency_hz, level_db, strict=True):
        reading = f"{source}: {level:g} dB at {'noise' if frequency == NOISE_HZ else f'{frequency:g} Hz'}"
        if level > MAX_LEVEL_DB:
            raise UserError(
                f"{reading} is over the cap of {MAX_LEVEL_DB:g} dB. Turn the amplifier down and start again."
            )
        if not level >= QUIETEST_READING_DB:
            raise UserError(f"{reading} is too near a room's own noise. Turn the amplifier up and start again.")
    levels_db, each_hz = np.array(level_db) - 20 * np.log10(TEST_AMPLITUDE), sorted(set(frequency_hz))
    means_db = [float(levels_db[np.array(frequency_hz) == frequency].mean()) for frequency in each_hz]
    return SoundCalibration(frequency_hz=each_hz, full_scale_db=means_db)


def read_sound_table(path: Path) -> SoundCalibration:
    """Columns: frequency_hz (or the word noise), and level_db as read during that test sound."""
    from analysis.tables import read_table

    table = read_table(
        path, {"frequency_hz": ["frequency", "hz", "freq"], "level_db": ["level", "db", "db_spl", "spl"]}
    )
    table.cells["frequency_hz"] = table.text("frequency_hz").str.replace(r"(?i)^noise$", "0", regex=True)
    frequency_hz = table.numbers("frequency_hz", "Hz", required=True)
    table.refuse("frequency_hz", (frequency_hz != NOISE_HZ) & (frequency_hz < 500), "is too low. Give it in Hz.")
    return fit_sound(frequency_hz.tolist(), table.numbers("level_db", "dB", required=True).tolist(), path)
