import numpy as np
import pandas as pd
import pytest

from analysis.behaviour.dataset import load_dataset
from analysis.export.spreadsheets import write_csv
from analysis.importing.times import read_pulses_s, read_times_s
from analysis.importing.trials import read_trials
from analysis.report.summary import analyse
from analysis.session import load_session
from analysis.tables import read_table
from hardware_sim.quick_mice import NoisyCounter
from hardware_sim.quick_session import quick_session
from protocols.errors import UserError
from protocols.spec import Protocol
from tests.analysis.sessions import task


@pytest.fixture
def saved(tmp_path):
    def save(text):
        (tmp_path / "old.csv").write_text(text, encoding="utf-8")
        return tmp_path / "old.csv"

    return save


def test_a_table_of_trials_gives_the_results_of_the_session_that_it_came_from(tmp_path):
    folder = quick_session(tmp_path, NoisyCounter(task(300), 8, 2.5), 1)
    write_csv(load_session(folder), tmp_path)
    table = pd.read_csv(tmp_path / "trials.csv")
    old = table[["theta", "outcome", "wait_s"]].set_axis(["P(go)", "Result", "Wait (s)"], axis="columns")
    old.to_excel(tmp_path / "old.xlsx", startrow=2)
    recorded, exported, bare = (
        analyse(load_dataset(path)).summary for path in (folder, tmp_path / "trials.csv", tmp_path / "old.xlsx")
    )
    assert (exported["simulated"], bare["simulated"]) == (True, False)
    true = recorded["mice"][0]
    assert exported["mice"][0]["mouse"] == pytest.approx(true["mouse"], rel=0.01, nan_ok=True)
    assert exported["sessions"][0]["cue_use"] == pytest.approx(recorded["sessions"][0]["cue_use"])
    assert bare["mice"][0]["mouse"]["adaptation"] == true["mouse"]["adaptation"]
    assert np.isnan(bare["share_of_optimum"]["mouse"])
    timer_waits = [row["timer_wait_steps"] for row in bare["by_theta"]]
    weights = [row["trials"] for row in bare["by_theta"]]
    assert np.average(timer_waits, weights=weights) == pytest.approx(table["wait_steps"].mean(), abs=0.4)
    for with_cues, without in zip(recorded["by_theta"], bare["by_theta"], strict=True):
        assert without["counter_wait_steps"] == pytest.approx(with_cues["counter_wait_steps"], abs=0.5)


def test_a_labs_own_columns_words_and_order_are_mapped(saved):
    path = saved(
        "Animal;Date;Nr;Noise;Code;Gos\nM1;13.02.2024;2;0,7;0;0\nm1;13.02.2024;1;0,7;1;9\nm1;01.02.2024;1;0,1;2;\n"
    )
    columns = {"theta": "noise", "outcome": "Code", "wait_steps": "Gos", "trial": "Nr"}
    trials, _ = read_trials(path, Protocol(), columns, {"premature": "0", "rewarded": "1", "miss": "2"})
    assert trials[["subject", "session", "trial", "theta", "outcome"]].to_numpy().tolist() == [
        ["M1", 1, 1, 0.1, "miss"],
        ["M1", 2, 1, 0.7, "rewarded"],
        ["M1", 2, 2, 0.7, "premature"],
    ]
    np.testing.assert_array_equal(trials["wait_steps"], [np.nan, 9, 0])


def test_trial_numbers_that_start_again_begin_a_session(saved):
    path = saved("trial,theta,outcome,wait_steps\n1,.1,hit,3\n2,.1,hit,3\n1,.1,hit,3")
    assert list(read_trials(path, Protocol())[0]["session"]) == [1, 1, 2]


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ("2,40,hit,3", "line 3: theta '40' is not a probability"),
        ("2,.4,1,3", "line 3: outcome '1' is not one of.*--outcome"),
        ("2,.4,hit,1.25", "line 3: wait_steps '1.25' is not a count"),
        ("2,.4,hit,", "line 3: wait_steps '' is not a wait"),
        ("1,.4,hit,3", "line 3: trial '1' comes twice"),
    ],
)
def test_a_bad_row_is_named(saved, row, message):
    with pytest.raises(UserError, match=message):
        read_trials(saved(f"trial,theta,outcome,wait_steps\n1,.4,hit,3\n{row}"), Protocol())


@pytest.mark.parametrize("separator", [" ", ","])
def test_bonsai_times_survive_a_repeated_header_a_clock_change_and_a_cut_last_row(saved, separator):
    rows = [
        "Value.Name Value.On Timestamp ",
        "Lick False 2024-10-27T02:59:58.5000000+02:00 ",
        "Lick True 2024-10-27T02:59:59.7500001+02:00 ",
        "Value.Name Value.On Timestamp ",
        "Lick True 2024-10-27T02:00:01.0000000+01:00 ",
        "Lick True 2024-10-27T02:00:02.00",
    ]
    path = saved("\n".join(rows).replace(" ", separator))
    np.testing.assert_allclose(read_times_s(path), [0, 1.2500001, 2.5], rtol=1e-9)
    np.testing.assert_allclose(read_times_s(path, "lick true"), [1.2500001, 2.5], rtol=1e-9)
    with pytest.raises(UserError, match="no line with a timestamp and 'Tru'"):
        read_times_s(path, "Tru")


def test_every_sheet_of_a_workbook_is_read(tmp_path):
    path = tmp_path / "old.xlsx"
    rows = pd.DataFrame({"trial": [1, 2], "theta": 0.1, "outcome": "hit", "wait_steps": 3, "Laser": 0})

    def save(**sheets):
        with pd.ExcelWriter(path) as book:
            for name, sheet in sheets.items():
                sheet.to_excel(book, sheet_name=name, index=False)

    save(notes=rows[["Laser"]], a=rows.assign(mouse="A"), b=rows.assign(mouse="B"), later=rows.assign(mouse="a"))
    trials, unused = read_trials(path, Protocol())
    assert trials.groupby(["subject", "session"]).size().to_dict() == {("A", 1): 2, ("A", 2): 2, ("B", 1): 2}
    assert unused == ["Laser"]
    save(monday=rows, tuesday=rows, blank=rows[:0])
    assert list(read_trials(path, Protocol(), subject="A")[0]["session"]) == [1, 1, 2, 2]
    with pytest.raises(UserError, match="sheet monday does not name its mouse"):
        read_trials(path, Protocol())
    with pytest.raises(UserError, match="both sheet monday and sheet tuesday"):
        read_table(path, {"theta": []})
    save(monday=rows, tuesday=rows.assign(theta=40))
    with pytest.raises(UserError, match="sheet tuesday, line 2: theta '40'"):
        read_trials(path, Protocol(), subject="A")


def test_a_cameras_frames_give_each_sync_pulse_once(saved):
    start, lit = pd.Timestamp("2024-03-05T14:00:00Z"), [50, 51, 52, 130, 131, 270]
    path = saved("\n".join(f"{n},{n in lit},{(start + pd.Timedelta(10 * n, 'ms')).isoformat()}" for n in range(300)))
    np.testing.assert_allclose(read_pulses_s(path, "True"), [0.5, 1.3, 2.7])
    with pytest.raises(UserError, match="--matching"):
        read_pulses_s(path)


def test_a_mouses_tables_go_in_order_of_date_and_two_exports_are_not_one_mouse(tmp_path):
    paths = [tmp_path / month / "trials.csv" for month in ("april", "march")]
    for path, day in zip(paths, ("2024-04-01", "2024-03-01"), strict=True):
        path.parent.mkdir()
        path.write_text(f"mouse,date,theta,outcome,wait_steps\nM1,{day},.1,hit,3", encoding="utf-8")
    assert list(load_dataset(*paths).sessions["started_at"]) == ["2024-03-01", "2024-04-01"]
    for path in paths:
        path.write_text("theta,outcome,wait_steps\n.1,hit,3", encoding="utf-8")
    with pytest.raises(UserError, match="do not name their mice"):
        load_dataset(*paths)
