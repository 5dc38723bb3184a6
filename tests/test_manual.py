"""Holds the manual to the product."""

import re
from pathlib import Path

import pytest
import typer

from hardware_sim.faults import LASTS_S
from protocols.events import Kind
from protocols.spec import Protocol
from rig.cli import app
from rig.devices.config import Rig

ROOT = Path(__file__).parent.parent
PAGES = pytest.mark.parametrize(
    "page", [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))], ids=lambda page: page.name
)


def text_of(page):
    return page.read_text(encoding="utf-8")


def keys_of(table):
    for key, value in table.items():
        yield from [key, *keys_of(value)] if isinstance(value, dict) else [key]


@PAGES
def test_every_link_leads_somewhere(page):
    for file, anchor in re.findall(r"\]\(([^)#:]*)#?([^):]*)\)", text_of(page)):
        target = page.parent / file if file else page
        assert target.exists()
        if anchor:
            headings = re.findall(r"(?m)^#+ (.+)", text_of(target))
            assert anchor in [re.sub(r"[^\w -]", "", each.lower()).replace(" ", "-") for each in headings]


@PAGES
def test_every_command_option_and_benchmark_that_is_shown_exists(page):
    for line in re.findall(r"(?m)(?:^ *|`)cuerig ([^`#\n]+)", "\n".join(re.findall(r"`+[^`]+`+", text_of(page)))):
        command, words = typer.main.get_command(app), line.split()
        while hasattr(command, "commands") and words and words[0].replace("-", "").isalpha() and words[0][0] != "-":
            command = command.commands[words.pop(0)]
        options = {"--help", *(name for each in command.params for name in (*each.opts, *each.secondary_opts))}
        assert set(re.findall(r"--[a-z-]+", line)) <= options, line
    assert not [path for path in re.findall(r"benchmarks/\w+\.py", text_of(page)) if not (ROOT / path).exists()]


@pytest.mark.parametrize(
    ("page", "names"),
    [
        ("protocols", keys_of(Protocol().model_dump())),
        ("rig", keys_of(Rig(daq={}, laser={}).model_dump(exclude={"simulation"}))),
        ("record", Kind),
        ("dry-runs", LASTS_S),
    ],
)
def test_the_reference_is_whole(page, names):
    shown = re.findall(r"[\w-]+", " ".join(re.findall(r"`+([^`]+)`+", text_of(ROOT / "docs" / f"{page}.md"))))
    assert not set(names) - set(shown)
