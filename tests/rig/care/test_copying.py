import hashlib
import os
import shutil
import time
from pathlib import Path

import pytest

from analysis import record
from analysis.session import load_session
from protocols.events import Event, Kind
from rig.care.copying import SUMS_FILE, copy_sessions, describe_copies, start_copying
from rig.care.lab import Lab, save_lab
from rig.care.register import FILE_NAME, Register
from rig.session.running import Address, announced
from tests.rig.care.colony import add_mouse, store_session


@pytest.fixture
def second(data, tmp_path):
    (tmp_path / "server ü").mkdir()
    save_lab(data, Lab(copy_folder=str(tmp_path / "server ü")))
    return tmp_path / "server ü"


def test_a_session_is_copied_once_with_its_checksums(data, second):
    session = store_session(data)
    assert "not yet copied" in describe_copies(data)[0]
    (copy,), problems = copy_sessions(data)
    assert (copy, problems) == (second / session.relative_to(data), [])
    digest = hashlib.sha256((session / record.FILE_NAME).read_bytes()).hexdigest()
    assert (copy / SUMS_FILE).read_text(encoding="utf-8") == f"{digest}  {record.FILE_NAME}\n"
    assert load_session(copy).water_ul == load_session(session).water_ul == 600
    assert copy_sessions(data, check=True) == ([], [])
    assert "Every finished session" in describe_copies(data)[0]
    (data / "copies.json").write_text("{damaged", encoding="utf-8")
    assert copy_sessions(data) == ([copy], [])


def test_a_missing_drive_delays_the_copy_and_loses_nothing(data, second):
    second.rmdir()
    session = store_session(data)
    assert copy_sessions(data)[0] == []
    text, troubled = describe_copies(data)
    assert troubled
    assert ": 1." in text
    assert "cannot be reached" in text
    assert not second.exists()
    second.mkdir()
    assert copy_sessions(data) == ([second / session.relative_to(data)], [])
    assert not describe_copies(data)[1]


@pytest.mark.parametrize("failure", ["corrupts", "drops out"])
def test_a_bad_transfer_leaves_no_copy_and_is_tried_again(data, second, monkeypatch, failure):
    def transfer(source, target):
        Path(target).write_bytes(Path(source).read_bytes()[:-1] + b"\xff")
        if failure == "drops out":
            raise OSError("the network name is no longer available")

    store_session(data)
    with monkeypatch.context() as patch:
        patch.setattr(shutil, "copyfile", transfer)
        made, (problem,) = copy_sessions(data)
    assert (made, record.find_sessions(second)) == ([], [])
    assert "not copied yet" in problem
    assert len(copy_sessions(data)[0]) == 1


def test_a_copy_that_has_changed_is_found_and_never_overwritten(data, second):
    store_session(data)
    (copy,), _ = copy_sessions(data)
    (copy / record.FILE_NAME).write_bytes(b"rot")
    (fresh,), (problem,) = copy_sessions(data, check=True)
    assert "no longer matches" in problem
    assert (copy / record.FILE_NAME).read_bytes() == b"rot"
    assert load_session(fresh).water_ul == 600
    assert copy_sessions(data, check=True) == ([], [])


def test_a_running_session_waits_and_a_viewer_that_stays_open_causes_no_second_copy(data, second):
    session = store_session(data, end=None)
    with record.Reader(session):
        with announced(data, session, Address(0, "", 0)), record.Writer(session) as writer:
            assert copy_sessions(data) == ([], [])
            writer.append(record.Rows(events=[Event(999, Kind.END, "stopped")]))
        (copy,), _ = copy_sessions(data)
    assert load_session(copy).ended == "stopped"
    assert copy_sessions(data) == ([], [])


def test_crashed_and_damaged_sessions_are_copied_whole(data, second):
    live, crashed, damaged = store_session(data, end=None), data / "sessions/M2/killed", data / "sessions/M2/damaged"
    with record.Writer(live) as writer:
        writer.append(record.Rows(events=[Event(500, Kind.VALVE, "manual", None, 10.0)]))
        shutil.copytree(live, crashed)  # its last water is in the -wal file alone
    damaged.mkdir()
    (damaged / record.FILE_NAME).write_bytes(b"noise" * 999)
    os.utime(damaged / record.FILE_NAME, (0, 0))
    assert copy_sessions(data)[1] == []
    assert load_session(second / "sessions/M2/killed").water_ul == 610
    assert (second / "sessions/M2/damaged" / record.FILE_NAME).read_bytes() == b"noise" * 999


def test_the_register_can_be_restored_even_after_a_new_one_was_begun(data, second):
    add_mouse(data, "Old")
    copy_sessions(data)
    (kept,) = (second / "registers").glob("*.sqlite")
    assert kept.with_suffix(".toml").read_bytes() == (data / "lab.toml").read_bytes()
    (data / FILE_NAME).unlink()
    add_mouse(data, "New")
    copy_sessions(data)
    shutil.copy(kept, data / FILE_NAME)
    assert [each.id for each in Register(data).subjects()] == ["Old"]


def test_the_copy_runs_in_a_process_of_its_own(data, second):
    session = store_session(data)
    start_copying(data)
    deadline = time.monotonic() + 120
    while not (data / "copies.json").exists() and time.monotonic() < deadline:
        time.sleep(0.05)
    assert (second / session.relative_to(data) / SUMS_FILE).exists()
