"""What the live plots are made of."""

from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pyqtgraph as pg
from numpy.typing import ArrayLike
from PyQt6.QtCore import Qt
from PyQt6.QtWidgets import QLabel, QWidget

from analysis.colours import player_colour, player_title
from rig.gui import chart, theme


def title_of(agent: str) -> str:
    """An agent from a file goes by the file's name."""
    return player_title(Path(agent).name)


def key(text: str, colour: str) -> QLabel:
    made = theme.label(text, "muted")
    made.setStyleSheet(f"color: {colour};")
    return made


class Panel(QWidget):
    """A plot under its heading. While it has nothing to draw, it says what will appear."""

    def __init__(self, heading: str, x_label: str, y_label: str, waiting: str, *keys: QLabel) -> None:
        super().__init__()
        self.plot = chart.plot(x_label, y_label)
        self.plot.setMinimumHeight(48)
        self.plot.disableAutoRange()
        self.how = theme.label("", "muted")
        self.waiting = theme.label(waiting, "muted", wrap=True)
        self.waiting.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self.plot.setLayout(over := theme.row(self.waiting))
        over.setContentsMargins(60, 0, 8, 30 if x_label else 0)
        self.body = theme.row()
        self.body.addWidget(self.plot, 1)
        layout = theme.column(theme.row(theme.label(heading, "heading"), self.how, None, *keys), spacing=2)
        layout.addLayout(self.body, 1)
        self.setLayout(layout)

    def add(self, item: Any) -> Any:
        self.plot.addItem(item, ignoreBounds=True)
        return item

    def curve(self, colour: str, width: float = 2, dashed: bool = False) -> Any:
        return self.add(pg.PlotCurveItem(pen=chart.pen(colour, width, dashed), connect="finite"))

    def dots(self, colour: str, size: int, symbol: str = "o") -> Any:
        return self.add(pg.ScatterPlotItem(pen=None, brush=colour, size=size, symbol=symbol))

    def boxes(self, colour: str) -> "Boxes":
        return Boxes(self.add(pg.BarGraphItem(x0=[], x1=[], y0=0, y1=0, brush=colour, pen=pg.mkPen(None))))

    def ticks(self, side: str, ticks: Iterable[tuple[float, str]]) -> None:
        axis, wanted = self.plot.getAxis(side), list(ticks)
        if wanted != axis.property("ticks"):
            axis.setProperty("ticks", wanted)
            axis.setTicks([wanted])

    def rises_to(self, top: float, beyond: str = "") -> None:
        self.plot.setYRange(-0.1 * top, 1.1 * top, padding=0)
        self.ticks("left", [(0, "0"), (top / 2, f"{top / 2:g}"), (top, f"{top:g}{beyond}")])


class Boxes:
    def __init__(self, item: Any) -> None:
        self.item = item

    def draw(self, left: ArrayLike, right: ArrayLike, bottom: ArrayLike, top: ArrayLike) -> None:
        self.item.setVisible(bool(np.size(left)))
        if np.size(left):
            self.item.setOpts(x0=left, x1=right, y0=bottom, y1=top)


class ByPlayer:
    """A panel's item for each player, made in that player's colour when it first appears."""

    def __init__(self, make: Callable[[str], Any], on_top: str = "mouse") -> None:
        self._make, self._on_top = make, on_top
        self.items: dict[str, Any] = {}

    def only(self, names: Iterable[str]) -> Iterator[tuple[str, Any]]:
        """The items of these players. All others are hidden."""
        names = list(names)
        for name in names:
            if name not in self.items:
                self.items[name] = self._make(player_colour(name))
                self.items[name].setZValue(2 if name == self._on_top else 1)
        for name, item in self.items.items():
            item.setVisible(name in names)
        return ((name, self.items[name]) for name in names)
