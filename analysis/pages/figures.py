"""The look of every figure, and its way into a page and into files."""

import base64
import io
from pathlib import Path
from typing import Any

import matplotlib
from markupsafe import Markup
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from analysis.output import writing

_STYLE: dict[Any, Any] = {
    "font.family": "sans-serif",
    "font.size": 9,
    "axes.titlesize": 10,
    "axes.titlelocation": "left",
    "axes.titley": 1.0,  # else each drawing measures every tick label to place the title
    "axes.spines.top": False,
    "axes.spines.right": False,
    "legend.frameon": False,
    "legend.fontsize": 8,
    "lines.markersize": 4,
    "svg.fonttype": "none",  # text stays editable
    "svg.hashsalt": "cuerig",
    "pdf.fonttype": 42,
    "savefig.dpi": 200,
}


def new_figure(
    rows: int = 1, columns: int = 1, height_in: float = 3.0, width_in: float = 10.0, **sharing: Any
) -> tuple[Figure, list[Axes]]:
    """A figure and its axes, row by row. `height_in` is that of one row."""
    matplotlib.rcParams.update(_STYLE)
    figure = Figure((width_in, rows * height_in), layout="constrained")
    return figure, list(figure.subplots(rows, columns, squeeze=False, **sharing).flat)


def embed(figure: Figure, description: str, stem: Path | None = None) -> Markup:
    """The figure as an <img> that needs no other file. With `stem`, also writes stem.svg and stem.pdf."""
    svg = io.BytesIO()
    if engine := figure.get_layout_engine():
        # Saving would otherwise draw everything an extra time for each format, just to lay it out.
        engine.execute(figure)
        figure.set_layout_engine(None)
    figure.savefig(svg, format="svg", metadata={"Date": None})
    if stem:
        with writing(stem):
            Path(f"{stem}.svg").write_bytes(svg.getvalue())
            figure.savefig(f"{stem}.pdf", metadata={"CreationDate": None})
    data = base64.b64encode(svg.getvalue()).decode("ascii")
    return Markup('<img alt="{}" src="data:image/svg+xml;base64,{}">').format(description, data)
