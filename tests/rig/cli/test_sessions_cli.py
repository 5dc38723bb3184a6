import json
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest
from typer.testing import CliRunner

from protocols.errors import UserError
from rig.cli import app

RUN = ("run", "--rig", "sim", "--subject", "m1", "--headless", "--seed", "1")


def invoke(*arguments):
    return CliRunner().invoke(app, list(map(str, arguments)))


def test_a_seed_gives_the_same_trials_at_any_speed_and_verify_judges_them(cuerig, tmp_path):
    slow = cuerig(*RUN, "--trials", 4, "--speed", 25)
    sessions = [Path(done.stdout.strip()) for done in (slow, invoke(*RUN, "--trials", 4, "--speed", "max"))]
    assert (slow.returncode, slow.stdout) == (0, f"{sessions[0]}\n")
    for number, session in enumerate(sessions):
        assert invoke("export", session, "--csv", tmp_path / str(number)).exit_code == 0
    assert (tmp_path / "0/trials.csv").read_bytes() == (tmp_path / "1/trials.csv").read_bytes()
    assert invoke("verify", sessions[0]).exit_code == 0
    with closing(sqlite3.connect(sessions[0] / "session.sqlite")) as db, db:
        db.execute("UPDATE trials SET outcome = 'miss' WHERE trial = 2")
    altered = invoke("verify", sessions[0])
    assert altered.exit_code == 1 and "Trial 2: outcome" in altered.stdout


def test_a_fault_exits_1_with_its_cause():
    done = invoke(*RUN, "--speed", "max", "--fault", "daq-unplug@9")
    assert done.exit_code == 1 and "unplugged" in done.stderr


def test_a_mistake_exits_2_without_a_traceback(cuerig):
    done = cuerig(*RUN, "--mouse", "byes")
    assert (done.returncode, done.stdout) == (2, "")
    assert "Did you mean 'bayes'" in done.stderr and "Traceback" not in done.stderr


@pytest.mark.parametrize(
    ("arguments", "says"),
    [
        (["--speed", "fast"], "or max"),
        (["--trials", "0"], "nearest valid value is 1"),
        (["--fault", "daq-unplug"], "NAME@SECONDS"),
        (["--fault", "serial-garble@3"], "example rig arduino"),
        (["--subject", " "], "subject's name"),
        (["--lick-times", "nowhere.csv"], "nowhere.csv"),
        (["--rig", "usb-6001", "--speed", "5"], "real rig"),
    ],
)
def test_mistakes_are_named(arguments, says):
    error = invoke(*RUN, *arguments).exception
    assert isinstance(error, UserError) and says in str(error)


def test_the_demo_runs_headless_where_there_is_no_display(monkeypatch):
    monkeypatch.setattr("rig.cli.sessions.has_display", lambda: False)
    done = invoke("demo", "--trials", 2)
    assert done.exit_code == 0 and "2 trials" in done.stderr


def test_a_missing_driver_is_a_sentence(cuerig, tmp_path):
    assert invoke("rigs", "usb-6001", "--out", tmp_path / "box.toml").exit_code == 0
    done = cuerig("doctor", "--rig", tmp_path / "box.toml", "--json")
    checks = {check["name"]: check for check in json.loads(done.stdout)}
    assert done.returncode == 1 and "Traceback" not in done.stderr
    assert checks["DAQ"]["status"] == checks["valve"]["status"] == "failed" and checks["DAQ"]["remedy"]


@pytest.mark.parametrize(("part", "says"), [("valve", "40 ms: 4.20 µl"), ("sound", "95.0 dB"), ("lick", "rising")])
def test_calibrating_a_simulated_rig_needs_no_answers(part, says):
    assert says in invoke("calibrate", part, "--rig", "sim").stdout
