"""From a lick's sample being readable to the valve's write, three ways, on one simulated DAQ in real time.

    bare    a loop that reads, compares and starts the counter, with nothing else running
    engine  a whole session, with the window attached in its own process and its models running
    timer   the bare loop on a 1 ms Qt timer, in the process of that same window, which replays a session

All have the same priority, read 1 ms at a time and make the same valve call. The DAQ's own transfer time is left out.
Usage: python benchmarks/latency.py [--rounds 10] [--seconds 15]
"""

import argparse
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack
from pathlib import Path

import numpy as np

from protocols.spec import Protocol
from rig.devices.config import load_rig
from rig.devices.ni_input import DaqInput
from rig.devices.ni_outputs import CounterValve
from rig.session.hosts import bench_for
from rig.session.processes import awake_and_prompt

RIG = load_rig("sim").changed(
    daq={"read_s": 0.001}, simulation={"input_latency_s": 0, "input_jitter_s": 0, "stall_tolerance_s": 5}
)
# Every lick in a trial is rewarded, and trials come as fast as a mouse could lick.
QUICK = {"hazard_per_step": 1, "min_unsafe_steps": 0, "iti_min_steps": 1, "iti_max_steps": 1, "drinking_s": 0}
PROTOCOL = Protocol().changed(step_s=0.05, sounds={"duration_s": 0.04}, trial=QUICK | {"reward_ul": 0.5})
WINDOW_LOADS_S = 6


def lick_times_s(start_s, seconds):
    times_s = start_s + np.cumsum(np.random.default_rng().uniform(0.11, 0.15, int(seconds / 0.11)))
    return times_s[times_s < start_s + seconds].tolist()


def time_the_valve(bench):
    """The bench's clock stands at the moment when the last read was due."""
    delays_s, clock, passed_on = [], bench.clock, bench.pins.on_change

    def on_change(name, time_s, high):
        if high and name == "ctr0":
            delays_s.append(time.perf_counter() - clock.wall_s(clock.now_s))
        passed_on(name, time_s, high)

    bench.pins.on_change = on_change
    return delays_s


def bare_loop(stack, seconds, start_s):
    """Returns the bench, the delays, and a function that does one read."""
    bench = stack.enter_context(bench_for(RIG, speed=1).installed())
    bench.lick_times_s = lick_times_s(start_s, seconds)
    source, valve = DaqInput(RIG, RIG.daq, stack), CounterValve(RIG, RIG.daq, bench, stack)
    valve.arm(0.009)
    block, read, task = source._block, source._analog.read_many_sample, valve._task
    quiet_reads = 0

    def turn():
        nonlocal quiet_reads
        read(block, 2, 1.0)
        if quiet_reads:
            quiet_reads -= 1
            if not quiet_reads:
                task.stop()
        elif block[0, 0] > 2.5 or block[0, 1] > 2.5:
            task.start()
            quiet_reads = 60

    stack.enter_context(awake_and_prompt())
    source.start()
    return bench, time_the_valve(bench), turn


def bare(data, seconds):
    with ExitStack() as stack:
        bench, delays_s, turn = bare_loop(stack, seconds, 1)
        while bench.clock.now_s < seconds + 1:
            turn()
    return delays_s


def timer(data, seconds):
    from PyQt6.QtCore import Qt, QTimer
    from PyQt6.QtWidgets import QApplication

    from analysis.record import find_sessions
    from rig.gui import theme
    from rig.gui.background import collect_garbage_here
    from rig.gui.window import MainWindow

    app = QApplication([])
    theme.apply(app)
    collect_garbage_here(app)
    window = MainWindow(data)
    window.showMaximized()
    window.replay(find_sessions(data)[-1])
    QTimer.singleShot(4000, app.exit)
    app.exec()
    with ExitStack() as stack:
        bench, delays_s, turn = bare_loop(stack, seconds, 1)

        def poll():
            while bench.clock.late_s(bench.clock.now_s + 0.001) >= 0:
                turn()
            if bench.clock.now_s > seconds + 1:
                app.exit()

        ticker = QTimer(timerType=Qt.TimerType.PreciseTimer, timeout=poll)
        ticker.start(1)
        app.exec()
    return delays_s


def engine(data, seconds):
    from rig.session.request import DryRun, SessionRequest
    from rig.session.run import run_session

    found = []
    protocol = PROTOCOL.changed(limits={"time_s": WINDOW_LOADS_S + seconds, "trials": 10_000})
    dry_run = DryRun(lick_times_s=lick_times_s(WINDOW_LOADS_S, seconds + 2))
    request = SessionRequest(subject="latency", protocol=protocol, rig=RIG, data=data, dry_run=dry_run)
    with subprocess.Popen([sys.executable, "-m", "rig", "--data", data], stdout=subprocess.DEVNULL) as window:
        status = run_session(request, lambda started: found.append(time_the_valve(started.bench)))
        assert not status.faulted and window.poll() is None, status
        window.kill()
    return found[0]


def main():
    parser = argparse.ArgumentParser()
    parser.add_argument("--rounds", type=int, default=10)
    parser.add_argument("--seconds", type=float, default=15)
    parser.add_argument("--one", nargs=2, help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.one:
        print(json.dumps(globals()[options.one[0]](Path(options.one[1]), options.seconds)), flush=True)
        os._exit(0)
    delays_us = {"bare": [], "engine": [], "timer": []}
    for _ in range(options.rounds):
        with tempfile.TemporaryDirectory() as data:
            for name, rounds in delays_us.items():
                command = [sys.executable, __file__, "--seconds", str(options.seconds), "--one", name, data]
                rounds.append(1e6 * np.array(json.loads(subprocess.check_output(command))))
    figures = {name: np.array([np.percentile(each, [50, 99]) for each in rounds]) for name, rounds in delays_us.items()}
    for name, rounds in delays_us.items():
        median, p99 = np.median(figures[name], axis=0)
        pooled = np.concatenate(rounds)
        together = f"{len(pooled)} licks together: p99 {np.percentile(pooled, 99):.0f} µs"
        print(f"{name:7} median {median:6.0f} µs, p99 {p99:6.0f} µs; {together}")
    for title, ratios in (
        ("engine / bare, median", figures["engine"][:, 0] / figures["bare"][:, 0]),
        ("engine / bare, p99", figures["engine"][:, 1] / figures["bare"][:, 1]),
        ("timer / engine, p99", figures["timer"][:, 1] / figures["engine"][:, 1]),
    ):
        print(f"{title}: {statistics.median(ratios):.2f} ({min(ratios):.2f} to {max(ratios):.2f})")


if __name__ == "__main__":
    main()
