import os
import shutil
import sqlite3
import tempfile
from contextlib import ExitStack, closing
from pathlib import Path

import numpy as np
import pytest

from analysis import record
from analysis.models.bayes import JointBayes
from analysis.models.catalog import session_agent
from analysis.models.play import YokedPlayer
from analysis.session import load_session
from analysis.verify import verify
from hardware_sim.quick_session import quick_session
from protocols.errors import UserError
from protocols.spec import Protocol


@pytest.fixture
def session(tmp_path):
    return quick_session(tmp_path, JointBayes(Protocol().changed(limits={"trials": 20})), 1)


def alter(session, *statements):
    with closing(sqlite3.connect(session / record.FILE_NAME)) as db, db:
        for statement in statements:
            db.execute(statement)


@pytest.mark.parametrize(
    "statement",
    [
        "UPDATE trials SET outcome = 'premature' WHERE trial = 3",
        "UPDATE trials SET outcome = 'aborted' WHERE trial = 20",
        "UPDATE trials SET wait_steps = wait_steps + 1 WHERE trial = 3",
        "UPDATE trials SET reward_ul = 6 WHERE trial = 3",
        "DELETE FROM trials WHERE trial = 20",
        "UPDATE steps SET cue = 1 - cue WHERE step = 4",
        "UPDATE steps SET phase = 1 WHERE step = 4",
        "DELETE FROM licks WHERE rowid = 5",
        "UPDATE licks SET time_s = time_s - 0.01 WHERE rowid = 5",
        "DELETE FROM events WHERE rowid = 2",
    ],
)
def test_verify_rejects_an_altered_record(session, statement):
    assert verify(session) == []
    alter(session, statement)
    assert verify(session)


def test_a_record_cut_short_verifies_and_its_open_trial_is_aborted(session):
    cut_s = load_session(session).trials.start_s[9] + 0.01
    columns = {"steps": "onset_s", "trials": "lick_s", "licks": "time_s", "events": "time_s"}
    alter(session, *(f"DELETE FROM {table} WHERE {column} > {cut_s}" for table, column in columns.items()))
    cut = load_session(session)
    assert (verify(session), cut.ended, len(cut.trials), cut.trials.outcome[9]) == ([], None, 10, "aborted")


def test_nothing_overwrites_a_session(tmp_path):
    header = record.Header("m1", 1, True)
    assert len({record.create(tmp_path, header, Protocol()) for _ in range(3)}) == 3


@pytest.mark.parametrize("name", ["../x", "a/b", "CON", "..", "<b>x</b>", "c:\\x", " "])
def test_a_name_makes_one_harmless_folder(name):
    folder = record.folder_name(name)
    assert folder.upper() != "CON"
    assert folder and not set(folder) & set('./\\:<>"|?* ')


def test_damage_and_newer_formats_are_named(session, tmp_path):
    newer = shutil.copytree(session, tmp_path / "newer")
    alter(newer, "PRAGMA user_version = 99")
    with pytest.raises(UserError, match="newer cuerig"):
        load_session(newer)
    for content in (b"", b"not a database" * 100):
        (session / record.FILE_NAME).write_bytes(content)
        with pytest.raises(UserError, match="damaged or empty"):
            load_session(session)


@pytest.mark.skipif(os.name == "nt", reason="forbids writing by POSIX permissions")
def test_a_session_opens_from_a_folder_that_may_not_be_written_to(session):
    steps = load_session(session).rows.steps
    with tempfile.TemporaryDirectory(prefix="lab share #1 ? 100% é") as archive, ExitStack() as stack:
        shutil.copytree(session, archive, dirs_exist_ok=True)
        Path(archive).chmod(0o555)
        if os.geteuid() == 0:  # whom nothing is forbidden
            os.seteuid(65534)
            stack.callback(os.seteuid, 0)
        assert load_session(archive).rows.steps == steps


def test_a_session_of_format_1_opens_whole(tmp_path):
    folder = shutil.copytree(Path(__file__).with_name("session-format-1"), tmp_path / "old")
    old = load_session(folder)
    assert verify(folder) == []
    assert old.trials.outcome.tolist() == ["premature", "premature", "rewarded", "premature"]
    assert old.trials.stimulation.tolist() == ["sham", "stim", "sham", "stim"]
    assert (len(old.steps), len(old.licks), len(old.events), old.water_ul, old.ended) == (64, 25, 35, 6, "trial limit")
    assert [protocol.trial.reward_ul for _, protocol in old.rows.protocols] == [3, 4]
    assert old.events.query("kind == 'note'").detail.tolist() == ["θ <b>x</b>"]
    assert np.isfinite(YokedPlayer(session_agent("lstm", folder, old.protocol)).hear(old.step_array)["p_lick"]).all()
    with record.Reader(folder) as reader:
        assert reader.signal_end_s() == pytest.approx(16.04)
