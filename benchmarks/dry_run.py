"""How fast a dry run goes from the command line, start-up included, and whether the engine's memory stays flat."""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from analysis.record import Reader

TEN_HOURS = "[limits]\ntrials = 100000\ntime_s = 36000\nwater_ul = 100000\nsatiation_misses = 0\n"


def run(title, data, *options):
    command = [sys.executable, "-m", "rig", "run", "--rig", "sim", "--subject", "m1", "--headless", "--speed", "max"]
    began = time.perf_counter()
    process = subprocess.Popen([*command, "--seed", "1", "--data", data, *options], stdout=subprocess.PIPE, text=True)
    session = Path(process.stdout.readline().strip())
    peak_mb = os.wait4(process.pid, 0)[2].ru_maxrss / 1000
    took_s = time.perf_counter() - began
    with Reader(session) as reader:
        simulated_s = reader.signal_end_s()
    size_mb = sum(file.stat().st_size for file in session.iterdir()) / 1e6
    speed = f"{simulated_s:.0f} s in {took_s:.1f} s, {simulated_s / took_s:.0f}× real time"
    print(f"{title}: {speed}; peak memory {peak_mb:.0f} MB; record {size_mb:.0f} MB")


with tempfile.TemporaryDirectory() as folder:
    run("warm-up", folder, "--trials", "1")
    run("300 trials", folder, "--trials", "300")
    (protocol := Path(folder) / "long.toml").write_text(TEN_HOURS, encoding="utf-8")
    run("10 hours", folder, "--protocol", protocol)
