"""Shows what the protocol being edited would give."""

import numpy as np
import pyqtgraph as pg
from PyQt6.QtWidgets import QTableWidget, QTableWidgetItem, QWidget

from analysis.live.preview import preview
from protocols.spec import Protocol
from rig.gui import theme
from rig.gui.session.panel import Panel, key

_COLUMNS = ("θ", "τ* (go cues)", "Rewarded", "Trial length (s)")
_MOST_NAMED = 3


class Forecast(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.summary = theme.label("", wrap=True)
        self.table = QTableWidget(0, len(_COLUMNS))
        self.table.setHorizontalHeaderLabels(_COLUMNS)
        theme.style_table(self.table)
        self._panel = Panel("Reward rate at each θ", "Wait (go cues)", "Rewards a minute", "", key("● τ*", theme.TEXT))
        self._curves = self._panel.curve(theme.ACCENT)
        self._best = self._panel.dots(theme.TEXT, 9)
        self._names = [self._panel.add(pg.TextItem(color=theme.TEXT, anchor=(0.2, 1.1))) for _ in range(_MOST_NAMED)]
        layout = theme.column(theme.label("For a player who always waits τ*", "heading"), self.summary)
        layout.addWidget(self.table, 2)
        layout.addWidget(self._panel, 3)
        self.setLayout(theme.column(theme.card(layout)))

    def draw(self, protocol: Protocol) -> None:
        seen, thetas = preview(protocol), protocol.blocks.thetas
        self.summary.setText(
            f"About {seen.session_trials:.0f} trials and {seen.session_water_ul:.0f} µl of water in "
            f"{seen.session_s / 60:.0f} minutes, when the {seen.limit} limit ends the session."
        )
        self.table.setRowCount(len(thetas))
        for row, values in enumerate(zip(thetas, seen.best_waits, seen.p_reward, seen.trial_s, strict=True)):
            for column, (value, form) in enumerate(zip(values, ("g", "d", ".0%", ".1f"), strict=True)):
                self.table.setItem(row, column, QTableWidgetItem(format(value, form)))
        per_minute, waits = seen.curves.reward_rate * 60 / protocol.step_s, seen.curves.wait_steps
        apart = np.tile(waits < waits[-1], len(thetas))
        self._curves.setData(np.tile(waits, len(thetas)), per_minute.ravel(), connect=apart, antialias=True)
        self._best.setData(seen.best_waits, per_minute.max(axis=1))
        for index, name in enumerate(self._names):
            name.setVisible(index < len(thetas) <= _MOST_NAMED)
            if index < len(thetas):
                name.setText(f"θ {thetas[index]:g}")
                name.setPos(seen.best_waits[index], per_minute[index].max())
        self._panel.plot.setXRange(0, 2 * seen.best_waits.max() + 2)
        self._panel.plot.setYRange(0, 1.12 * per_minute.max())
