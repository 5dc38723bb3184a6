import os
import subprocess
import sys

import pytest
from hypothesis import settings

os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
if os.name == "nt":  # where that platform finds no fonts by itself
    os.environ.setdefault("QT_QPA_FONTDIR", os.environ["WINDIR"] + r"\Fonts")
settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def data(tmp_path, monkeypatch):
    """The data folder of this test. No test touches the user's own."""
    monkeypatch.setenv("CUERIG_DATA", str(tmp_path / "data"))
    return tmp_path / "data"


@pytest.fixture(scope="session")
def cuerig():
    """Runs the real command line in a process of its own."""

    def run(*arguments):
        command = [sys.executable, "-P", "-m", "rig", *map(str, arguments)]
        return subprocess.run(command, capture_output=True, encoding="utf-8", timeout=240)

    return run
