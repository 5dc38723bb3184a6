"""How long `cuerig train` takes, and how near the network comes to the Bayesian agent, seed by seed."""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from analysis.measures import by_theta, reward_rate
from analysis.models.catalog import make_agent
from analysis.models.play import FreePlayer
from protocols.spec import load_protocol

TRIALS, UNSEEN_SEED = 100_000, 987_654


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--recipe", default="fast")
    parser.add_argument("--protocol", default="mouse")
    parser.add_argument("--seeds", type=int, nargs="+", default=[1, 2, 3, 4, 5])
    parser.add_argument("--keep", type=Path, help="a folder in which to keep the networks")
    chosen = parser.parse_args()
    protocol = load_protocol(chosen.protocol)
    bayes = by_theta(FreePlayer(make_agent("bayes", protocol), UNSEEN_SEED).play(TRIALS))
    print("Bayes waits", *(f"{each.mean_wait_steps:.1f}" for each in bayes))
    for seed in chosen.seeds:
        with tempfile.TemporaryDirectory() as scratch:
            out = (chosen.keep or Path(scratch)) / f"lstm-{protocol.name}-seed{seed}.npz"
            options = ["--recipe", chosen.recipe, "--protocol", chosen.protocol, "--seed", str(seed), "--out", out]
            started, used = time.perf_counter(), sum(os.times()[2:4])
            subprocess.run([sys.executable, "-m", "rig", "train", *options], check=True, capture_output=True)
            wall_s, cpu_s = time.perf_counter() - started, sum(os.times()[2:4]) - used
            lstm = by_theta(FreePlayer(make_agent("lstm", protocol, out), UNSEEN_SEED).play(TRIALS))
        share, waits = reward_rate(lstm) / reward_rate(bayes), (f"{each.mean_wait_steps:.1f}" for each in lstm)
        print(f"seed {seed}: {wall_s:.0f} s ({cpu_s:.0f} s of CPU), {share:.2%} of the Bayesian rate, waits", *waits)


if __name__ == "__main__":
    main()
