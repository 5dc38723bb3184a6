"""Care where it meets a session: the gate before it, and what follows it."""

import json

import pytest
from typer.testing import CliRunner

from analysis import record
from analysis.session import load_session
from hardware_sim.learning import MEMORY_FILE
from hardware_sim.mice import mouse_kind
from protocols.errors import CheckFailed, UserError
from protocols.spec import Protocol
from rig.care import welfare
from rig.care.days import Diary
from rig.care.history import History
from rig.care.register import Register
from rig.cli import app
from rig.devices.calibration import save_calibration
from rig.devices.config import load_rig
from rig.session import run
from rig.session.hosts import bench_for
from rig.session.prepare import prepare
from rig.session.request import DryRun, SessionRequest
from rig.setup.sound import fit_sound
from rig.setup.valve import fit_valve
from tests.rig.care.colony import add_mouse, store_session


def cuerig_run(*arguments):
    return CliRunner().invoke(app, ["run", "--headless", *arguments], catch_exceptions=False)


def test_every_real_session_passes_the_gate_and_carries_its_mouses_details(data):
    request = SessionRequest(subject="m1", protocol=Protocol(), rig=load_rig("usb-6001"), data=data)
    with pytest.raises(UserError, match="not in the register"):
        run.run_session(request)
    add_mouse(data, sex="F", birth_date="2024-02-13", strain="CBA", go_tone="low")
    welfare.weigh(data, "M1", 19.5)
    with pytest.raises(welfare.Underweight):
        run.run_session(request)
    assert record.find_sessions(data) == []
    welfare.override(data, "M1", "AB", "vet agreed")
    ready = prepare(prepare(request))
    assert (ready.subject, ready.protocol.sounds.go.frequency_hz) == ("M1", 6_000)
    expected = {
        "sex": "female",
        "birth_date": "2024-02-13",
        "strain": "CBA",
        "weight_g": 19.5,
        "weight_limit_overridden": True,
    }
    assert expected.items() <= ready.subject_details.items()


def test_the_command_line_queries_and_stops_and_yes_does_not_pass_the_stop(data):
    add_mouse(data)
    store_session(data)
    real = ("--rig", "usb-6001", "--subject", "M1")
    for extra, message in (
        (["--weight", "23"], "already run today"),
        (["--yes"], "not been weighed"),
        (["--weight", "19", "--yes"], "subjects override"),
    ):
        with pytest.raises(UserError, match=message):
            cuerig_run(*real, *extra)
    assert Diary(data, "M1").today().weight_g == 19


def test_dry_runs_follow_the_curriculum_with_a_mouse_that_remembers_and_never_count(data, monkeypatch):
    copies = []
    monkeypatch.setattr(
        run, "start_copying", lambda data: copies.append(load_session(record.find_sessions(data)[-1]).ended)
    )
    add_mouse(data)
    dry = (
        "--rig",
        "sim",
        "--subject",
        "M1",
        "--protocol",
        "next",
        "--mouse",
        "learning",
        "--speed",
        "max",
        "--seed",
        "1",
    )
    weights = []
    for stage, trials in (("spout", "40"), ("lick-for-water", "5")):
        assert load_session(cuerig_run(*dry, "--trials", trials).stdout.strip()).protocol.name == stage
        weights.append(json.loads((data / "dry-runs" / "M1" / MEMORY_FILE).read_text(encoding="utf-8"))[1])
    assert 0 < weights[0] < weights[1]
    assert copies == ["trial limit"] * 2
    assert Diary(data, "M1").today().sessions == []


def test_the_engines_alarm_casts_doubt_even_if_the_mouse_licks_again(data):
    protocol = Protocol().changed(limits={"trials": 10})
    licks = DryRun(speed=None, lick_times_s=tuple(range(100, 300, 2)))
    run.run_session(SessionRequest(subject="V", protocol=protocol, rig=load_rig(), data=data, seed=1, dry_run=licks))
    (gist,) = History(Register(data), "V", simulated=True).runs
    assert (gist.alarmed, gist.stopped_licking, gist.rig) == (True, False, "sim")


def test_a_real_session_from_weigh_in_to_the_days_water(data, monkeypatch):
    """The rig is not marked simulated; only the PC beneath it is."""
    rig = load_rig("usb-621x").changed(ttl={"trial": "", "reward": "", "sync": ""})
    add_mouse(data, go_tone="low")
    welfare.weigh(data, "M1", 22)
    welfare.confirm_test_drop(data, rig.name, "AB")
    request = SessionRequest(
        subject="M1", protocol=Protocol().changed(limits={"trials": 2}), rig=rig, data=data, seed=1
    )
    with bench_for(rig).installed() as bench:
        monkeypatch.setattr(run, "ThisPc", lambda: bench)
        bench.add_mouse(mouse_kind("bayes"), prepare(request).protocol)
        with pytest.raises(CheckFailed, match=r"(?s)valve is not calibrated.*speaker is not calibrated"):
            run.run_session(request)
        save_calibration(data, rig, fit_valve([20, 60], [1.8, 6.6]))
        save_calibration(data, rig, fit_sound([6_000, 12_000], [65, 65]))
        assert run.run_session(request).message == "trial limit"
    (session,) = map(load_session, record.find_sessions(data / "sessions"))
    assert (session.header.simulated, session.header.calibrations["valve"]["open_ms"]) == (False, [20, 60])
    assert (session.protocol.sounds.go.frequency_hz, session.water_ul) == (6_000, 6)
    assert Diary(data, "M1").today().session_ml == pytest.approx(0.006)
