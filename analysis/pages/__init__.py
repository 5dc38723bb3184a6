"""Self-contained HTML pages with figures. A page's template extends base.html."""

import math
from pathlib import Path
from typing import Any

import jinja2

from analysis.output import writing
from protocols.words import counted


def write_page(template: Path, out: Path, **values: Any) -> None:
    """Renders the Jinja2 file `template`, which needs a `title`. Every value is escaped."""
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader([template.parent, Path(__file__).parent]),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {"number": _number, "counted": counted}
    page = environment.get_template(template.name).render(values)
    with writing(out):
        out.write_text(page, encoding="utf-8")


def _number(value: float | None, form: str = ".2f") -> str:
    return "–" if value is None or math.isnan(value) else format(value, form)
