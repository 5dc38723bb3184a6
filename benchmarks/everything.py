"""Times every command, the window's actions and the documented Python functions, on a usual input and ten times it.

    python benchmarks/everything.py

It stops if a command has no row here. Rows are printed worst first. The baseline is starting Python.
The window's actions follow, from window.py and care.py.
With no display, set QT_QPA_PLATFORM=offscreen.
"""

import subprocess
import sys
import tempfile
import time
from datetime import date, timedelta
from pathlib import Path

import numpy as np
import typer

from analysis.behaviour.dataset import load_dataset
from analysis.fitting.compare import fit_mice
from analysis.measures import by_theta
from analysis.models import decoding, diffusion, experiments, theory
from analysis.models.catalog import make_agent
from analysis.models.play import FreePlayer, YokedPlayer
from analysis.record import find_sessions
from analysis.report.page import write_report
from analysis.session import load_session
from analysis.sync import align
from analysis.verify import verify
from protocols.spec import load_protocol
from rig.care.lab import Lab, save_lab
from rig.cli import app as command_line

# {n} is 1 or 10. `replay` and the bare `cuerig` are timed as the window's actions.
COMMANDS = {
    "run": "--rig sim --subject m1 --headless --speed max --protocol long.toml --trials {trials} --seed {n}",
    "demo": "--headless --trials {n}0",
    "verify": "{session}",
    "export": "{session} --csv tables --nwb session.nwb",
    "analyze": "{session} --first-trials 0 --out report",
    "fit": "{session} --first-trials 0",
    "import trials": "tables/trials.csv --out tidy.csv",
    "import bonsai": "bonsai.csv --out times.csv",
    "theory": "--theta 0.4",
    "simulate": "--agent lstm --trials {n}0000",
    "train": "--updates {n}0 --out lstm.npz",
    "reproduce": "--out results",
    "doctor": "--rig sim",
    "rigs": "",
    "flush": "--rig sim --seconds {n}",
    "calibrate valve": "--rig usb-6001 --dry-run --drops {n}0",
    "calibrate sound": "--rig usb-6001 --dry-run",
    "calibrate latency": "--rig usb-6001 --dry-run",
    "calibrate lick": "--rig sim",
    "subjects import": "weights.csv",
    "subjects add": "new --sex F --baseline 25",
    "subjects edit": "new --baseline 25.5",
    "subjects status": "new --to free",
    "subjects weigh": "M1 22.5",
    "subjects water": "M1 0.5 --yes",
    "subjects note": "M1 fine",
    "subjects override": "light --by AB --reason test",
    "subjects strike": "M0 3 --reason test",
    "subjects test-drop": "usb-6001",
    "subjects confirm": "M1",
    "subjects next": "M1",
    "subjects list": "--json",
    "subjects today": "",
    "subjects log": "--out vet.html",
    "copy": "",
}
ONE_SIZE = {"reproduce"}
NOTHING_TO_DO = {"subjects confirm"}  # no session here is in doubt, which it may say by exiting 2


def seconds(work):
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def names_of(group, prefix=""):
    for name, command in group.commands.items():
        yield from names_of(command, f"{name} ") if hasattr(command, "commands") else [prefix + name]


def stock(folder, n):
    limits = "[limits]\ntime_s = 86400\nwater_ul = 100000\nsatiation_misses = 0\n[trial]\nreward_ul = 0.5\n"
    days = [date.today() - timedelta(ago) for ago in range(1, 61)]
    weights = [f"M{mouse},{day},22.4,1.1,25" for mouse in range(8 * n) for day in days]
    stamps = (
        f"1,2026-03-05T14:{ms // 60_000:02}:{ms % 60_000 / 1000:010.7f}+01:00" for ms in range(0, n * 300_000, 100)
    )
    files = {
        "long.toml": limits,
        "weights.csv": "\n".join(["mouse,date,weight,water,baseline", *weights, f"light,{date.today()},19,1,25"]),
        "bonsai.csv": "\n".join(stamps),
    }
    for name, text in files.items():
        (folder / name).write_text(text, encoding="utf-8")
    (folder / "second").mkdir()


def time_commands(folder, n):
    def run(name, *arguments):
        data = (
            ["--data", "data"]
            if name.split()[0] in ("run", "demo", "doctor", "flush", "calibrate", "subjects", "copy")
            else []
        )
        command = [sys.executable, "-m", "rig", *name.split(), *arguments, *data]
        done = subprocess.run(command, cwd=folder, capture_output=True, encoding="utf-8")
        if done.returncode and name not in NOTHING_TO_DO:
            sys.exit(f"cuerig {name} failed: {done.stderr}")

    yield "cuerig --help", seconds(lambda: run("--help"))
    for name, arguments in COMMANDS.items():
        if name == "copy":
            save_lab(folder / "data", Lab(copy_folder=str(folder / "second")))
        if n == 1 or name not in ONE_SIZE:
            session = next(iter(find_sessions(folder / "data/dry-runs/m1")), "")
            words = [word.format(n=n, trials=200 * n, session=session) for word in arguments.split()]
            yield f"cuerig {name}", seconds(lambda name=name, words=words: run(name, *words))


def time_python(folder, session, n):
    protocol, loaded = load_protocol(), load_session(session)
    trials, steps = FreePlayer(make_agent("lstm", protocol), 1).record([0.4] * 1000 * n)
    traces = YokedPlayer(make_agent("bayes", protocol)).hear(steps)
    pulses_s, edges = loaded.events.query("kind == 'sync'").time_s.to_numpy(), np.linspace(0, 1, 10)
    work = {
        "load_session": lambda: load_session(session).trials,
        "load_dataset, write_report": lambda: write_report(load_dataset(session), folder / "report"),
        "fit_mice": lambda: fit_mice(load_dataset(session)),
        "verify": lambda: verify(session),
        "align": lambda: align(pulses_s, 1.0001 * pulses_s[9:] + 5),
        "theory.curves": lambda: theory.curves(protocol, np.linspace(0, 0.9, 100 * n)),
        "FreePlayer.play": lambda: FreePlayer(make_agent("bayes", protocol), 1).play(10_000 * n),
        "YokedPlayer.hear": lambda: YokedPlayer(make_agent("lstm", protocol)).hear(steps),
        "Network.activity": lambda: make_agent("lstm", protocol).activity(steps),
        "by_theta": lambda: by_theta(trials),
        "decoding.score": lambda: decoding.score(steps, traces),
        "decoding.fit_on_blocks": lambda: decoding.fit_on_blocks(make_agent("lstm", protocol), mixed, 1),
        "probe_responses": lambda: experiments.probe_responses(steps, traces),
        "vector_field": lambda: experiments.vector_field(steps, traces, 1, 5 * edges, edges),
        "repeat_trajectory": lambda: experiments.repeat_trajectory(
            lambda: make_agent("bayes", protocol), [0.3] * 20 + [0.7] * 5, 100 * n, 1
        ),
        "diffusion.simulate": lambda: diffusion.simulate(np.full(1000 * n, 5.0), 1),
        "diffusion.blocking_effect": lambda: diffusion.blocking_effect(1000 * n, 1),
    }
    _, mixed = FreePlayer(make_agent("lstm", protocol), 1).record(np.repeat(np.linspace(0.1, 0.9, 10), 50 * n))
    for name, each in work.items():
        each()  # loads its kernels, and has the system map its memory
        yield f"Python: {name}", seconds(each)


def main():
    if missing := set(names_of(typer.main.get_command(command_line))) - {*COMMANDS, "replay"}:
        sys.exit(f"Not timed: {', '.join(sorted(missing))}")
    rows = {}
    with tempfile.TemporaryDirectory() as scratch:
        for n in (1, 10):
            (folder := Path(scratch) / str(n)).mkdir()
            stock(folder, n)
            timed = list(time_commands(folder, n))
            (session,) = find_sessions(folder / "data/dry-runs/m1")
            timed += time_python(folder, session, n)
            for name, took_s in timed:
                rows.setdefault(name, []).append(took_s)
    baseline_s = min(seconds(lambda: subprocess.run([sys.executable, "-c", ""])) for _ in range(5))
    print(f"{'seconds':36}{'usual':>8}{'× baseline':>12}{'ten times':>11}   (baseline {baseline_s:.3f} s)")
    for name, (usual_s, *large_s) in sorted(rows.items(), key=lambda row: -row[1][0]):
        print(f"{name:36}{usual_s:8.3f}{usual_s / baseline_s:12.0f}", *(f"{each:10.3f}" for each in large_s))
    for script in ("window.py", "care.py"):
        print(f"\n{script}", flush=True)
        subprocess.run([sys.executable, Path(__file__).with_name(script)], check=True)


if __name__ == "__main__":
    main()
