"""Times the care of a colony, small and ten times larger, through Python, the command line and the window.

python benchmarks/care.py
"""

import os
import shutil
import subprocess
import sys
import tempfile
import time
from datetime import date, timedelta
from pathlib import Path

from PyQt6 import sip
from PyQt6.QtWidgets import QApplication

from analysis import record
from analysis.session import load_session
from hardware_sim.quick_mice import NoisyCounter
from hardware_sim.quick_session import quick_session
from protocols.spec import Protocol
from rig.care import welfare
from rig.care.copying import copy_sessions
from rig.care.days import diaries
from rig.care.importing import import_sheet
from rig.care.lab import Lab, save_lab
from rig.care.shaping import propose
from rig.care.vet_log import write_vet_log
from rig.folders import sessions_folder
from rig.gui.care.mice import MicePage
from rig.gui.care.today import TodayPage

SIZES = ((8, 15), (24, 50))  # mice, and days with a session each


def seconds(work):
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def stock(scratch, mice, days):
    """A spreadsheet, and a session of 300 trials for each mouse and day."""
    protocol = Protocol(name="theta-blocks").changed(limits={"trials": 300})
    rows = load_session(quick_session(scratch, NoisyCounter(protocol, 4, 1), 1)).rows
    rows.protocols.clear()
    lines = ["mouse,date,weight,water,baseline"]
    for name in (f"M{number}" for number in range(mice)):
        for day in (date.today() - timedelta(ago) for ago in range(days)):
            lines.append(f"{name},{day},{22 + day.day / 30:.1f},1.1,25")
            header = record.Header(name, 1, False, f"{day}T09:00:00+00:00")
            with record.Writer(
                record.create(sessions_folder(scratch / "data", name, False), header, protocol)
            ) as writer:
                writer.append(rows)
    (scratch / "sheet.csv").write_text("\n".join(lines), encoding="utf-8")
    wide = [["date", *(f"M{number}" for number in range(mice))]]
    wide += [[str(date.today() - timedelta(ago)), *["22.5"] * mice] for ago in range(days)]
    (scratch / "wide.csv").write_text("\n".join(map(",".join, wide)), encoding="utf-8")
    (scratch / "second").mkdir()
    save_lab(scratch / "data", Lab(copy_folder=str(scratch / "second")))


def measure(app, scratch):
    data = scratch / "data"

    def command(*arguments):
        subprocess.run([sys.executable, "-m", "rig", *arguments, "--data", data], check=True, capture_output=True)

    def page(kind):
        shown = kind(data)
        shown.show()
        while shown.loading:
            time.sleep(0.002)
            app.processEvents()
        shown.grab()
        sip.delete(shown)  # or a worker's garbage collection would, with its timer running

    def weigh_in():
        welfare.run_queries(data, "M1")
        welfare.weight_queries(data, "M1", 22.5)
        welfare.weigh(data, "M1", 22.5)
        welfare.fit_to_run(data, "M1")

    work = {
        "import the spreadsheet": lambda: import_sheet(data, scratch / "sheet.csv"),
        "import a sheet with a column a mouse": lambda: import_sheet(scratch / "other", scratch / "wide.csv"),
        "read every record, as happens once": lambda: [propose(data, each.subject.id) for each in diaries(data)],
        "weigh in": weigh_in,
        "propose a stage": lambda: propose(data, "M1"),
        "Today page": lambda: page(TodayPage),
        "Mice page": lambda: page(MicePage),
        "cuerig subjects today": lambda: command("subjects", "today"),
        "cuerig subjects weigh": lambda: command("subjects", "weigh", "M1", "22.5"),
        "vet's log of every mouse": lambda: write_vet_log(diaries(data), scratch / "log.html"),
        "plain copy, unverified (baseline)": lambda: shutil.copytree(data / "sessions", scratch / "plain"),
        "verified copy of every session": lambda: copy_sessions(data),
        "copy with nothing due": lambda: copy_sessions(data),
    }
    return {name: seconds(each) for name, each in work.items()}


def main():
    os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
    app, columns = QApplication([]), []
    for mice, days in ((2, 2), *SIZES):  # the first pays for the imports
        with tempfile.TemporaryDirectory() as scratch:
            stock(Path(scratch), mice, days)
            columns.append(measure(app, Path(scratch)))
    print(f"{'seconds':40}", *(f"{mice} mice × {days} days".rjust(20) for mice, days in SIZES))
    for name in columns[0]:
        print(f"{name:40}", *(f"{column[name]:20.3f}" for column in columns[1:]))


if __name__ == "__main__":
    main()
