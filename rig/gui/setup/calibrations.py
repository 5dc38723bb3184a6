"""Calibrates the valve and the speaker: do a thing, read an instrument, type the reading."""

from collections.abc import Callable, Iterable, Sequence
from functools import partial

from PyQt6.QtWidgets import QGridLayout, QLineEdit, QPushButton, QWidget

from protocols.errors import UserError
from rig.care.subject import typed_number
from rig.devices.calibration import NOISE_HZ, Calibration
from rig.devices.config import Rig
from rig.gui import theme
from rig.gui.session.panel import Panel
from rig.gui.setup.tool import Jobs, Tool
from rig.setup import sound, valve
from rig.setup.doctor import calibrations_of

_SPARE_ROWS = 2
_FLUSH_S = 3.0
_LOWEST_TONE_HZ = 500


class Readings(QWidget):
    """Rows of a setting, a button that tries it, and the instrument's reading."""

    def __init__(
        self, jobs: Jobs, headings: tuple[str, str, str], settings: Iterable[str], act: Callable[[str, QLineEdit], None]
    ) -> None:
        super().__init__()
        self.rows: list[tuple[QLineEdit, QPushButton, QLineEdit]] = []
        grid = QGridLayout(self)
        grid.setContentsMargins(0, 0, 0, 0)
        grid.setVerticalSpacing(4)
        grid.addWidget(theme.label(headings[0], "muted"), 0, 0)
        grid.addWidget(theme.label(headings[2], "muted"), 0, 2)

        def press(setting: QLineEdit, reading: QLineEdit) -> None:
            reading.clear()
            jobs.attempt(lambda: act(setting.text(), reading))

        for text in (*settings, *[""] * _SPARE_ROWS):
            setting, reading = QLineEdit(text), QLineEdit()
            setting.textEdited.connect(reading.clear)  # it was read at another setting
            self.rows.append((setting, theme.button(headings[1], partial(press, setting, reading)), reading))
            for column, widget in enumerate(self.rows[-1]):
                grid.addWidget(widget, len(self.rows), column)

    def filled(self) -> list[tuple[str, str]]:
        return [(setting.text(), reading.text()) for setting, _, reading in self.rows if reading.text().strip()]

    def clear(self) -> None:
        for _, _, reading in self.rows:
            reading.clear()


def _ask_for(reading: QLineEdit, simulated: float | None) -> None:
    """A simulated rig reads its own instrument."""
    reading.setText("" if simulated is None else f"{simulated:.4f}".rstrip("0").rstrip("."))
    reading.setFocus()


class Curve(Panel):
    def __init__(self, x_label: str, y_label: str) -> None:
        super().__init__("Calibration in use", x_label, y_label, "Not calibrated. A real session will not start.")
        self._line, self.points = self.curve(theme.ACCENT), self.dots(theme.TEXT, 9)

    def draw(self, stored: Calibration | None, x: Sequence[float], y: Sequence[float], remark: str = "") -> None:
        self.waiting.setVisible(stored is None)
        when = "" if not stored else f"measured on {stored.measured_on}" if stored.wiring else "the simulator's own"
        self.how.setText(when + remark)
        self._line.setData(list(x), list(y), antialias=True)
        self.points.setData(x, y)
        self.plot.setRange(xRange=(0, max(x, default=100)), yRange=(0, max(y, default=10)), padding=0.06)


class Valve(Tool):
    def __init__(self, jobs: Jobs) -> None:
        super().__init__(jobs)
        headings = "Opening (ms)", f"Give {valve.DROPS} drops", "Their weight (g)"
        self.readings = Readings(jobs, headings, (f"{each:g}" for each in valve.OPENINGS_MS), self._give)
        self.save = theme.button("Save", lambda: jobs.attempt(self._save), "primary")
        table = theme.button("From a table…", lambda: jobs.from_file(valve.read_valve_table, jobs.save))
        self.flush = theme.button(f"Flush for {_FLUSH_S:g} s", self._flush)
        self.drop, self._drop_ul = theme.button("One drop of", lambda: jobs.attempt(self._drop)), QLineEdit("3")
        self._drop_ul.setFixedWidth(56)
        self.curve = Curve("Opening (ms)", "Drop (µl)")
        self.lay_out(
            "Valve",
            "Take the mouse off the rig and flush the air out. Put a dish on a scale under the spout. For each "
            "opening, tare the scale, give the drops and type their weight.",
            theme.row(self.flush, self.drop, self._drop_ul, theme.label("µl"), None),
            self.readings,
            theme.row(self.save, table, None),
            beside=self.curve,
        )

    def show_stored(self, rig: Rig) -> None:
        stored = calibrations_of(self.jobs.data, rig).valve
        self.curve.draw(stored, stored.open_ms if stored else [], stored.volume_ul if stored else [])

    def forget(self) -> None:
        self.readings.clear()

    def _give(self, setting: str, reading: QLineEdit) -> None:
        open_ms = typed_number(setting, "ms")
        self.jobs.run(
            f"Giving {valve.DROPS} drops of {open_ms:g} ms…",
            lambda rig, progress: valve.give_drops(rig, self.jobs.data, open_ms, valve.DROPS, progress),
            partial(_ask_for, reading),
        )

    def _save(self) -> None:
        rows = self.readings.filled()
        volumes_ul = [valve.drop_volume_ul(typed_number(weight, "g"), valve.DROPS) for _, weight in rows]
        self.jobs.save(valve.fit_valve([typed_number(opening, "ms") for opening, _ in rows], volumes_ul))

    def _flush(self) -> None:
        self.jobs.run(
            "Flushing…",
            lambda rig, progress: valve.flush(rig, self.jobs.data, _FLUSH_S, progress),
            lambda _: self.jobs.tell("Flushed.", "good"),
        )

    def _drop(self) -> None:
        volume_ul = typed_number(self._drop_ul.text(), "µl")
        self.jobs.run(
            "Giving a drop…",
            lambda rig, _: valve.single_drop(rig, self.jobs.data, volume_ul),
            lambda _: self.jobs.tell(f"Gave {volume_ul:g} µl.", "good"),
        )


class Speaker(Tool):
    def __init__(self, jobs: Jobs) -> None:
        super().__init__(jobs)
        tones = (f"{hz:g}" if hz else "noise" for hz in sound.FREQUENCIES_HZ)
        self.readings = Readings(jobs, ("Tone (Hz), or noise", "Play", "Meter (dB SPL)"), tones, self._play)
        self.save = theme.button("Save", lambda: jobs.attempt(lambda: jobs.save(self._fit())), "primary")
        table = theme.button("From a table…", lambda: jobs.from_file(sound.read_sound_table, jobs.save))
        self.curve = Curve("Frequency (kHz)", "Level at full scale (dB SPL)")
        instructions = (
            "With no mouse in the box, hold an unweighted sound level meter where its ear would be. Play each sound "
            "and type the reading. Leave the amplifier as it is afterwards."
        )
        self.lay_out("Speaker", instructions, self.readings, theme.row(self.save, table, None), beside=self.curve)

    def show_stored(self, rig: Rig) -> None:
        stored = calibrations_of(self.jobs.data, rig).sound
        levels = dict(zip(stored.frequency_hz, stored.full_scale_db, strict=True)) if stored else {}
        noise = f"; noise {levels.pop(NOISE_HZ):.1f} dB" if NOISE_HZ in levels else ""
        self.curve.draw(stored, [hz / 1000 for hz in levels], list(levels.values()), noise)

    def forget(self) -> None:
        self.readings.clear()

    def _play(self, setting: str, reading: QLineEdit) -> None:
        hz = _frequency_hz(setting)
        if self.readings.filled():
            self._fit()  # a level over the cap stops here, before the next sound
        self.jobs.run(
            "Playing: read the meter now…",
            lambda rig, progress: sound.play_test_sound(rig, self.jobs.data, hz, on_progress=progress),
            partial(_ask_for, reading),
        )

    def _fit(self) -> Calibration:
        rows = self.readings.filled()
        return sound.fit_sound([_frequency_hz(tone) for tone, _ in rows], [typed_number(db, "dB") for _, db in rows])


def _frequency_hz(typed: str) -> float:
    if typed.strip().lower() == "noise":
        return NOISE_HZ
    if (hz := typed_number(typed, "Hz")) < _LOWEST_TONE_HZ:
        raise UserError(f"{typed} is too low for a tone. Give it in Hz, such as 12000.")
    return hz
