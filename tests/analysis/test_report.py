from matplotlib.figure import Figure

from analysis.report.cohort_figures import learning
from analysis.report.figure_files import FigureFiles
from analysis.report.summary import Results


def test_a_reused_folder_loses_the_old_figures_and_none_of_the_users_files(tmp_path):
    first = FigureFiles(tmp_path, simulated=False)
    for name in ("old", "edited"):
        first.add(name, Figure())
    (tmp_path / "edited.svg").write_text("<svg/>", encoding="utf-8")
    (tmp_path / "figure-1.pdf").write_bytes((tmp_path / "old.pdf").read_bytes())
    FigureFiles(tmp_path, simulated=False).add("new", Figure())
    assert {path.name for path in tmp_path.glob("*.???")} == {"edited.svg", "figure-1.pdf", "new.svg", "new.pdf"}


def test_the_cohorts_learning_curve_ends_where_most_of_its_mice_do():
    sessions = [
        {"subject": subject, "session": day, "share_of_optimum": share, "cue_use": share, "wait_slope": 1.0}
        for subject, share, days in (("a", 0.5, 2), ("b", 0.5, 2), ("good", 0.8, 6))
        for day in range(1, days + 1)
    ]
    lines = learning(Results(None, {}, {"sessions": sessions})).axes[0].lines
    (mean,) = (line for line in lines if line.get_label() == "Mouse")
    assert mean.get_xydata().round(6).tolist() == [[1, 0.6], [2, 0.6]]
