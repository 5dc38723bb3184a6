import sys
from dataclasses import replace
from datetime import date, timedelta

import numpy as np
import pandas as pd
import pynwb
import pytest
from nwbinspector import Importance, inspect_nwbfile, load_config

from analysis.export.nwb import write_nwb
from analysis.export.spreadsheets import write_csv
from analysis.models.catalog import make_agent
from analysis.models.play import YokedPlayer
from analysis.record import Reader, Rows
from analysis.session import load_session
from hardware_sim.quick_mice import NoisyCounter
from hardware_sim.quick_session import quick_session
from protocols.errors import UserError
from protocols.events import Event
from tests.analysis.sessions import counter_session, rewritten, task

CONTRACT = {
    "trials": "trial block theta start_s safe_onset_s lick_s outcome wait_steps wait_s reward_ul",
    "steps": "step trial onset_s phase cue theta bayes_p_safe bayes_theta lstm_p_lick",
    "licks": "time_s",
    "events": "time_s kind detail",
}


def assert_fit_for_dandi(path):
    assert pynwb.validate(path=path) == []
    threshold = Importance.CRITICAL
    assert list(inspect_nwbfile(path, config=load_config("dandi"), importance_threshold=threshold)) == []


def test_csv_has_the_agreed_columns_and_the_yoked_traces(engine_session, tmp_path):
    session = load_session(engine_session)
    write_csv(session, tmp_path)
    tables = {name: pd.read_csv(tmp_path / f"{name}.csv") for name in CONTRACT}
    for name, columns in CONTRACT.items():
        assert " ".join(tables[name].columns).startswith(columns)
    assert {"valve", "sync", "stimulation"} <= set(tables["events"]["kind"])
    np.testing.assert_allclose(tables["licks"]["time_s"], session.rows.licks)
    for name, readout in (("bayes", "p_safe"), ("lstm", "p_lick"), ("lstm", "value")):
        trace = YokedPlayer(make_agent(name, session.protocol)).hear(session.step_array)
        np.testing.assert_allclose(tables["steps"][f"{name}_{readout}"], trace[readout], atol=1e-8)


def test_a_note_is_no_formula_and_what_does_not_apply_is_empty(tmp_path):
    silent = quick_session(tmp_path, NoisyCounter(task(2), 999, 1), 1)
    noted = rewritten(silent, tmp_path, lambda rows: replace(rows, events=[Event(1.0, "note", "=1+1")]))
    write_csv(load_session(noted), tmp_path)
    assert "1.0,note,'=1+1,," in (tmp_path / "events.csv").read_text(encoding="utf-8")
    assert ",,miss,,,0.0," in (tmp_path / "trials.csv").read_text(encoding="utf-8")


def test_nwb_holds_the_whole_session(engine_session, tmp_path):
    session, path = load_session(engine_session), tmp_path / "session.nwb"
    born = date.fromisoformat(session.header.started_at[:10]) - timedelta(100)
    write_nwb(session, path, subject={"sex": "female", "birth_date": born.isoformat(), "weight_g": 23.5})
    assert_fit_for_dandi(path)
    with pynwb.NWBHDF5IO(path) as io, Reader(engine_session) as reader:
        file = io.read()
        assert (file.subject.sex, file.subject.age, file.subject.weight) == ("F", "P100D", "23.5 g")
        assert "SIMULATED" in file.session_description
        np.testing.assert_array_equal(file.events["licks"]["timestamp"][:], session.rows.licks)
        np.testing.assert_array_equal(file.events["cues"]["is_go"][:], session.steps["cue"])
        assert sum(file.events["rewards"]["reward_ul"][:]) == session.water_ul
        assert set(file.events["stimulation"]["stimulation"][:]) == {"stim", "sham"}
        assert list(file.trials["aided"][:]) == list(session.trials["aided"])
        volts = np.concatenate([chunk for _, chunk in reader.signal()])
        np.testing.assert_allclose(file.acquisition["lick_signal"].get_data_in_units(), volts, atol=1e-6)
        assert np.isfinite(file.processing["behavior"]["lstm_prediction_error"].data[1:]).all()


def test_nwb_of_a_session_with_no_licks_cut_short_or_empty_is_valid(tmp_path):
    silent = quick_session(tmp_path, NoisyCounter(task(3), 999, 1), 1)
    chunks = [(start_s, np.arange(100) / 100) for start_s in (0, 0.1, 0.5)]

    def cut(rows):
        return Rows(steps=rows.steps[:30], signal=chunks)

    cut_short = rewritten(counter_session(tmp_path, 3), tmp_path, cut, sample_rate_hz=1000.0)
    tables = {silent: {"cues", "log"}, rewritten(silent, tmp_path, lambda _: Rows()): set(), cut_short: {"cues"}}
    for folder, expected in tables.items():
        write_nwb(load_session(folder), tmp_path / "out.nwb")
        assert_fit_for_dandi(tmp_path / "out.nwb")
        with pynwb.NWBHDF5IO(tmp_path / "out.nwb") as io:
            file = io.read()
            stretches = [(each.starting_time, len(each.data)) for each in file.acquisition.values()]
            assert set(file.events) == expected
    assert stretches == [(0, 200), (0.5, 100)]


def test_exports_can_be_on_a_recorders_clock(engine_session, tmp_path, cuerig):
    def recorder_s(session_s):
        return 12.5 + 1.0002 * np.asarray(session_s)

    session, path = load_session(engine_session), tmp_path / "out.nwb"
    np.savetxt(tmp_path / "pulses.txt", recorder_s(session.events.query("kind == 'sync'")["time_s"])[5:])
    done = cuerig("export", engine_session, "--csv", tmp_path, "--nwb", path, "--sync", tmp_path / "pulses.txt")
    assert "offset 12.500 s, drift +200 ppm" in done.stderr and "Give --birth-date" in done.stderr
    trials = pd.read_csv(tmp_path / "trials.csv")
    np.testing.assert_allclose(trials["recorder_lick_s"], recorder_s(trials["lick_s"]))
    assert_fit_for_dandi(path)
    with pynwb.NWBHDF5IO(path) as io:
        file = io.read()
        np.testing.assert_allclose(file.events["licks"]["timestamp"][:], recorder_s(session.rows.licks))
        np.testing.assert_allclose(file.trials["start_time"][:], recorder_s(trials["start_s"]))
        samples_s = np.arange(len(file.acquisition["lick_signal"].data)) / session.header.sample_rate_hz
        np.testing.assert_allclose(file.acquisition["lick_signal"].get_timestamps(), recorder_s(samples_s))


def test_a_missing_extra_names_its_install_command(monkeypatch):
    from analysis.parallel import run_all

    monkeypatch.setitem(sys.modules, "pynwb", None)
    monkeypatch.setitem(sys.modules, "distributed", None)
    monkeypatch.delitem(sys.modules, "analysis.export.nwb")
    with pytest.raises(UserError, match=r'pip install "\.\[nwb\]"'):
        __import__("analysis.export.nwb")
    with pytest.raises(UserError, match=r'pip install "\.\[cluster\]"'):
        list(run_all(abs, [(1,)], scheduler="inproc://unused"))
