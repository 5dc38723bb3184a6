"""A pyqtgraph plot in the window's look."""

from typing import Any

import pyqtgraph as pg
from PyQt6.QtCore import Qt
from PyQt6.QtGui import QFont

from rig.gui import theme

_AXIS_WIDTH_PX, _AXIS_HEIGHT_PX = 52, 36


def plot(x_label: str, y_label: str) -> Any:
    """A PlotWidget that the mouse cannot drag out of view. Give the labels with their units."""
    widget = pg.PlotWidget(background=theme.CARD, enableMenu=False)
    widget.setFocusPolicy(Qt.FocusPolicy.NoFocus)
    widget.setMouseEnabled(False, False)
    widget.hideButtons()
    font = QFont()
    font.setPixelSize(12)
    for side, text in (("bottom", x_label), ("left", y_label)):
        axis = widget.getAxis(side)
        axis.setPen(theme.LINE)
        axis.setTextPen(theme.MUTED)
        axis.setStyle(tickFont=font, tickLength=4, maxTickLevel=1, maxTextLevel=0)
        axis.enableAutoSIPrefix(False)
        if text:
            axis.setLabel(text, color=theme.MUTED, **{"font-size": "12px"})
    widget.getAxis("left").setWidth(_AXIS_WIDTH_PX)
    widget.getAxis("bottom").setHeight(_AXIS_HEIGHT_PX if x_label else None)
    widget.getPlotItem().layout.setContentsMargins(1, 7 if x_label else 1, 1, 1)  # room for a tick at the very top
    return widget


def pen(colour: str, width: float = 2, dashed: bool = False) -> Any:
    return pg.mkPen(colour, width=width, style=Qt.PenStyle.DashLine if dashed else Qt.PenStyle.SolidLine)
