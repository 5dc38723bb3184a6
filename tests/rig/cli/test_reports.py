import json
from dataclasses import replace

from hardware_sim.quick_mice import NoisyCounter
from hardware_sim.quick_session import quick_session
from protocols.events import Event
from tests.analysis.sessions import counter_session, rewritten, task


def read_report(out):
    summary = json.loads((out / "summary.json").read_text(encoding="utf-8"), parse_constant=lambda name: 1 / 0)
    return (out / "report.html").read_text(encoding="utf-8"), summary


def test_a_sessions_report_is_one_file_in_which_users_text_stays_text(cuerig, tmp_path):
    silent = quick_session(tmp_path, NoisyCounter(task(12), 999, 1), 1)
    note = [Event(3.0, "note", "<script>$\\bad$</script>")]
    folder = rewritten(silent, tmp_path, lambda rows: replace(rows, events=note), subject="<b>x</b>")
    done = cuerig("analyze", folder, "--out", tmp_path / "out")
    assert (done.returncode, done.stdout.strip(), done.stderr) == (0, str(tmp_path / "out" / "report.html"), "")
    page, summary = read_report(tmp_path / "out")
    assert "&lt;b&gt;x&lt;/b&gt;" in page and "&lt;script&gt;" in page
    assert "<b>x" not in page and "<script" not in page
    assert "Simulated" in page and "cut short" in page
    assert page.count("src=") == page.count('src="data:') == len(list(tmp_path.glob("out/figures/*.pdf"))) == 4
    assert (summary["scope"], summary["outcomes"]["miss"], summary["by_theta"][0]["wait_steps"]) == (
        "session",
        12,
        None,
    )


def test_a_cohorts_report_with_fits_names_and_skips_a_damaged_session(cuerig, tmp_path):
    for seed in range(4):
        counter_session(tmp_path / "lab", 60, seed, f"m{seed % 2}")
    (tmp_path / "lab" / "broken").mkdir()
    (tmp_path / "lab" / "broken" / "session.sqlite").touch()
    done = cuerig("analyze", tmp_path / "lab", "--out", tmp_path / "out", "--fit", "--first-trials", 55)
    page, summary = read_report(tmp_path / "out")
    assert done.returncode == 0 and "broken" in done.stderr and "broken" in page
    assert (summary["scope"], summary["trials_analysed"], summary["excluded"]["late"]) == ("cohort", 220, 20)
    assert [mouse["trials"] for mouse in summary["fit"]["mice"]] == [110, 110]
    assert "After a switch of θ" in page and "Which model is this mouse?" in page
    done = cuerig("fit", tmp_path / "lab", "--json", "--model", "Fixed", "--model", "timer")
    assert json.loads(done.stdout)["best"] == "fixed"


def test_an_imported_table_is_analysed_and_mistakes_exit_2(cuerig, tmp_path):
    old, tidy = tmp_path / "old.csv", tmp_path / "tidy.csv"
    old.write_text("Mouse;Noise;Result;Gos\n=1+1;0,1;hit;4\n=1+1;0,7;early;2\n", encoding="utf-8")
    refused = cuerig("analyze", old, "--out", tmp_path / "out")
    assert refused.returncode == 2 and "no column named theta" in refused.stderr and "--column" in refused.stderr
    cuerig("import", "trials", old, "--column", "theta=Noise", "--column", "wait_steps=Gos", "--out", tidy)
    assert "\n'=1+1," in tidy.read_text(encoding="utf-8")
    assert cuerig("analyze", tidy, "--out", tmp_path / "out").returncode == 0
    summary = read_report(tmp_path / "out")[1]
    assert (summary["subjects"], [row["wait_steps"] for row in summary["by_theta"]]) == (["=1+1"], [4, 2])
