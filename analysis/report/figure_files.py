"""A report's folder of figures, which holds none from an earlier report."""

import hashlib
from pathlib import Path

from markupsafe import Markup
from matplotlib.figure import Figure

from analysis.output import writing
from analysis.pages.figures import embed

_LIST = "written.sha256"


class FigureFiles:
    """Opening it deletes the files that it last wrote there. One that was since edited or renamed is the user's."""

    def __init__(self, folder: Path, simulated: bool) -> None:
        self._folder, self._simulated, self._list = folder, simulated, folder / _LIST
        with writing(self._list):
            self._list.touch()
            written = self._list.read_bytes().splitlines(keepends=True)
            for path in [*folder.glob("*.svg"), *folder.glob("*.pdf")]:
                if path.is_file() and _entry(path) in written:
                    with writing(path):
                        path.unlink()
            self._list.write_bytes(b"")

    def add(self, name: str, figure: Figure) -> Markup:
        """Saves it as SVG and PDF, and gives it as an <img>."""
        if self._simulated:  # a figure may end up on a slide, far from the page's notice
            figure.text(1, 0, "Simulated ", ha="right", va="bottom", fontsize=7, color="#57606A")
        image = embed(figure, name.replace("-", " "), self._folder / name)
        with writing(self._list), self._list.open("ab") as written:
            written.writelines(_entry(self._folder / f"{name}.{ending}") for ending in ("svg", "pdf"))
        return image


def _entry(path: Path) -> bytes:
    return f"{hashlib.sha256(path.read_bytes()).hexdigest()}  {path.name}\n".encode()
