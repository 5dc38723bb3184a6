"""Times `analyze`, `fit` and `export` as a user runs them, and checks the cohort test on virtual mice.

    python benchmarks/analysis_speed.py FOLDER [--ten-times]

The sessions are made in FOLDER once and then reused. Times are also given as multiples of a baseline: starting
Python and importing the libraries that a report needs.
"""

import json
import subprocess
import sys
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from datetime import datetime, timedelta
from pathlib import Path

import psutil

from analysis import record
from analysis.models.agent import Agent
from analysis.models.bayes import JointBayes
from analysis.parallel import run_all
from analysis.session import Session, load_session
from hardware_sim.quick_mice import NoisyCounter, Timer, Wavering
from hardware_sim.quick_session import Motor, quick_session
from protocols.spec import load_protocol

PROTOCOL = load_protocol().changed(limits={"trials": 300, "satiation_misses": 0})
MICE, SESSIONS = 11, 20
MINDS: dict[str, Callable[[int, int], Agent]] = {
    "bayes": lambda mouse, seed: Wavering(JointBayes(PROTOCOL), -0.1 * mouse, 0.5),
    "fixed": lambda mouse, seed: NoisyCounter(PROTOCOL, 5 + 0.3 * mouse, 1 + 0.1 * mouse),
    "timer": lambda mouse, seed: Timer(PROTOCOL, 4 + 0.4 * mouse, 0.4, seed),
}


def make_mouse(folder: Path, kind: str, mouse: int) -> None:
    own = folder / f"m{mouse + 1:02}"
    for day in range(len(list(own.glob("*"))), SESSIONS):
        seed, when = 100 * mouse + day, datetime(2025, 3, 1, 9) + timedelta(day)
        quick_session(own, MINDS[kind](mouse, seed), seed, own.name, Motor(0.22, 0.4, "log-normal", 0.004, 0.03), when)


def measure(*arguments: object) -> tuple[float, float]:
    """Seconds, and the peak memory in MB of the command with its workers."""
    started, peak = time.perf_counter(), 0
    process = psutil.Popen([sys.executable, *map(str, arguments)], stdout=subprocess.DEVNULL, stderr=subprocess.PIPE)
    while True:
        try:
            process.wait(0.1)
            break
        except psutil.TimeoutExpired:
            with suppress(psutil.NoSuchProcess):
                peak = max(peak, sum(each.memory_info().rss for each in (process, *process.children())))
    if process.returncode:
        sys.exit(process.stderr.read().decode())
    return time.perf_counter() - started, peak / 1e6


def copy_session(session: Session, parent: Path, subject: str, later: timedelta) -> None:
    when = datetime.fromisoformat(session.header.started_at) + later
    header = replace(session.header, subject=subject, started_at=when.isoformat())
    with record.Writer(record.create(parent, header, session.protocol)) as writer:
        writer.append(replace(session.rows, protocols=[]))


def make_inputs(folder: Path, ten_times: bool) -> None:
    list(run_all(make_mouse, [(folder / kind, kind, mouse) for kind in MINDS for mouse in range(MICE)]))
    for name, trials in {"session": 300, "long-session": 3000}.items():
        if not (folder / name).exists():
            limits = {"trials": trials, "time_s": 86_400, "water_ul": 100_000}
            quick_session(folder / name, JointBayes(PROTOCOL.changed(limits=limits)), 1)
    if ten_times and not (folder / "large-cohort").exists():
        for session in map(load_session, record.find_sessions(folder / "bayes")):
            for copy in range(10):
                subject = session.header.subject
                copy_session(session, folder / "large-cohort", f"{subject}-{copy}", timedelta())
                if subject == "m01":
                    copy_session(session, folder / "long-mouse", subject, timedelta(SESSIONS * copy))


def main() -> None:
    folder, ten_times = Path(sys.argv[1]), "--ten-times" in sys.argv
    make_inputs(folder, ten_times)
    out = folder / "out"
    short, long = (record.find_sessions(folder / name)[0] for name in ("session", "long-session"))
    commands = {
        "analyze, 300 trials": ("analyze", short, "--out", out / "session"),
        "analyze, 11 mice × 20 sessions": ("analyze", folder / "bayes", "--out", out / "bayes"),
        "fit, 20 sessions": ("fit", folder / "bayes" / "m01"),
        "export --csv, 300 trials": ("export", short, "--csv", out / "csv"),
        "export --nwb, 300 trials": ("export", short, "--nwb", out / "session.nwb"),
    }
    if ten_times:
        commands |= {
            "analyze, 3,000 trials": ("analyze", long, "--first-trials", 0, "--out", out / "long"),
            "analyze, 110 mice × 20 sessions": ("analyze", folder / "large-cohort", "--out", out / "large"),
            "fit, 200 sessions": ("fit", folder / "long-mouse"),
            "export --csv, 3,000 trials": ("export", long, "--csv", out / "csv"),
            "export --nwb, 3,000 trials": ("export", long, "--nwb", out / "session.nwb"),
        }
    measure("-m", "rig", "analyze", short, "--fit", "--out", out / "warm")  # compiles the kernels
    baseline_s = min(measure("-c", "import pandas, numba, matplotlib.figure")[0] for _ in range(3))
    print(f"{'baseline':<34}{baseline_s:6.1f} s")
    for name, arguments in commands.items():
        seconds, megabytes = measure("-m", "rig", *arguments)
        print(f"{name:<34}{seconds:6.1f} s {seconds / baseline_s:6.1f} × baseline {megabytes:6.0f} MB", flush=True)
    for kind in MINDS:
        if kind != "bayes":
            measure("-m", "rig", "analyze", folder / kind, "--out", out / kind)
        tests = json.loads((out / kind / "summary.json").read_text(encoding="utf-8"))["tests"]
        for name in ("wait_slope", "adaptation"):
            means = ", ".join(f"{player} {mean:.2f}" for player, mean in tests[name]["means"].items())
            chances = " and ".join(f"{each['p_value']:.3f}" for each in tests[name]["against"].values())
            print(f"{kind} mice, {name}: {means}; p {chances}; above both: {tests[name]['above_both_nulls']}")


if __name__ == "__main__":
    main()
