"""The options of a dry run."""

from PyQt6.QtWidgets import QCheckBox, QFormLayout

from hardware_sim.faults import LASTS_S
from rig.gui import theme
from rig.gui.choices import Choices
from rig.session.request import DryRun

_SPEEDS = (1, 4, 16, 64)
_FAULT_AT_S = 20
_NOBODY = "silent"


class DryRunOptions:
    """Rows of the Start form."""

    def __init__(self, form: QFormLayout, choices: Choices) -> None:
        self._form, self._choices = form, choices
        self.mouse, self.speed, self.fault = theme.Choice(), theme.Choice(), theme.Choice()
        self.audible = QCheckBox("Hear the cues")
        self.offer_mice([choices.last("virtual_mouse", DryRun().mouse)])
        for speed in _SPEEDS:
            self.speed.addItem("Real time" if speed == 1 else f"{speed}× real time", speed)
        self.fault.addItem("None", ())
        for name in LASTS_S:
            self.fault.addItem(f"{name} after {_FAULT_AT_S} s", (f"{name}@{_FAULT_AT_S}",))
        self.speed.currentIndexChanged.connect(lambda: self.audible.setEnabled(self.speed.currentData() == 1))
        self.speed.setCurrentText(choices.last("speed", ""))
        self.audible.setChecked(choices.last("audible", "") == "yes")
        self._first_row = form.rowCount()
        form.addRow("Virtual mouse", self.mouse)
        form.addRow("Speed", theme.row(self.speed, self.audible))
        form.addRow("Fault to try", self.fault)
        self._end_row = form.rowCount()

    def offer_mice(self, kinds: list[str]) -> None:
        chosen = self.mouse.currentData()
        self.mouse.clear()
        for kind in kinds:
            self.mouse.addItem("none: you lick with the space bar" if kind == _NOBODY else kind, kind)
        self.mouse.setCurrentIndex(max(self.mouse.findData(chosen), 0))

    def set_visible(self, visible: bool) -> None:
        for row in range(self._first_row, self._end_row):
            self._form.setRowVisible(row, visible)

    def take(self) -> DryRun:
        """The options, which are remembered. A fault is not."""
        self._choices.keep("virtual_mouse", self.mouse.currentData())
        self._choices.keep("speed", self.speed.currentText())
        self._choices.keep("audible", "yes" if self.audible.isChecked() else "")
        return DryRun(
            speed=self.speed.currentData(),
            mouse=self.mouse.currentData(),
            faults=self.fault.currentData(),
            audible=self.audible.isChecked() and self.audible.isEnabled(),
        )


def virtual_mice() -> list[str]:
    """Slow the first time, as it loads the models."""
    from hardware_sim.mice import mouse_kinds

    return mouse_kinds()
