import json

import pytest
from typer.testing import CliRunner

from protocols.errors import UserError
from rig.cli import app
from tests.rig.care.colony import store_session


def subjects(*arguments, exit_code=0):
    result = CliRunner().invoke(app, ["subjects", *map(str, arguments)], catch_exceptions=False)
    assert result.exit_code == exit_code, result.output
    return result.stdout


def test_a_day_on_the_command_line(data, tmp_path):
    assert json.loads(subjects("list", "--json")) == []
    subjects("add", "M1", "--sex", "f", "--birth-date", "2024-02-13", "--baseline", "25", "--implant", "1")
    with pytest.raises(UserError, match="--yes"):
        subjects("weigh", "M1", "42")
    assert "BELOW THE LIMIT" in subjects("weigh", "m1", "20,5", exit_code=1)
    subjects("override", "M1", "--by", "AB", "--reason", "vet agreed")
    with pytest.raises(UserError, match="Did you mean"):
        subjects("test-drop", "usb6001")
    subjects("test-drop", "usb-6001")
    store_session(data, rewards=60, misses=15, protocol="spout", rig="usb-6001")
    assert "check the spout, give 1.00 ml" in subjects("today")
    assert "give 0.82 ml" in subjects("confirm", "M1")
    subjects("water", "M1", "0.5")
    subjects("note", "M1", "coat fine")
    subjects("edit", "M1", "--strain", "CBA")
    (mouse,) = json.loads(subjects("list", "--json"))
    expected = {
        "id": "M1",
        "sex": "female",
        "strain": "CBA",
        "weight_g": 20.5,
        "water_today_ml": 0.68,
        "owed_today_ml": 0.32,
    }
    assert expected.items() <= mouse.items()
    top_up = next(line for line in subjects("log", "M1").splitlines() if "Top-up" in line)
    assert "give 0.82 ml" in subjects("strike", "M1", top_up.split()[0], "--reason", "not given")
    assert "give 1.00 ml" in subjects("confirm", "M1", "--blocked")
    assert subjects("next", "M1").startswith("Move on to lick-for-water. Reached")
    session = next(line for line in subjects("log", "M1").splitlines() if "Session at" in line)
    subjects("strike", "M1", session.split()[0], "--reason", "another mouse")
    assert subjects("next", "M1").startswith("Start at spout")
    with pytest.raises(UserError, match=r"twice.*--yes"):
        subjects("water", "M1", "4", "--date", "yesterday")
    assert "free water" in subjects("status", "M1", "--to", "Free", "--until", "today")
    assert "1 on free water" in subjects("today")
    subjects("log", "--out", tmp_path / "log.html")
    assert "coat fine" in (tmp_path / "log.html").read_text(encoding="utf-8")


def test_a_mistake_exits_2_with_its_remedy(cuerig, tmp_path):
    result = cuerig("subjects", "water", "M9", "0.5", "--data", tmp_path)
    assert (result.returncode, result.stdout) == (2, "")
    assert "cuerig subjects add" in result.stderr
    assert "Traceback" not in result.stderr
