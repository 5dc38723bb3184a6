"""The joint Bayesian agent in bulk, beside the same filter and decision as dense NumPy matrices. In CPU time."""

import time

import numpy as np

from analysis.models import experiments
from analysis.models.bayes import THETA_GRID, JointBayes, policy_table
from analysis.models.play import FreePlayer, YokedPlayer
from protocols.events import Follows
from protocols.spec import load_protocol

JUMP, LEAK = 0.001, 1e-6


def dense_filter(protocol, steps):
    """P(safe) and the threshold at each step. Rows: steps left of the gap, unsafe, safe by age."""
    trial, count = protocol.trial, len(THETA_GRID)
    unsafe = trial.iti_max_steps + max(protocol.timeout_steps, protocol.drinking_steps)
    safe, rows = unsafe + 1, unsafe + 1 + trial.window_steps

    def gap(extra):
        row = np.zeros(rows)
        row[unsafe - trial.iti_max_steps - extra : unsafe - trial.iti_min_steps - extra + 1] = 1
        return row / row.sum()

    moves = np.zeros((len(Follows), rows, rows))
    moves[Follows.NOTHING] = np.eye(rows, k=-1)
    moves[Follows.NOTHING, [unsafe, safe], unsafe] = 1 - trial.hazard_per_step, trial.hazard_per_step
    moves[Follows.NOTHING, :, -1] = gap(0)
    moves[Follows.REWARD, :, safe:] = gap(protocol.drinking_steps)[:, None]
    moves[Follows.PREMATURE, :, unsafe] = gap(protocol.timeout_steps)
    moves[Follows.GAP] = gap(0)[:, None]
    jumps = (1 - JUMP) * np.eye(count) + JUMP / count
    go = np.tile(THETA_GRID, (rows, 1))
    go[safe:], go[unsafe - 1] = 1 - LEAK, LEAK
    likelihoods, (rates, thresholds) = (1 - go, go), policy_table(protocol, THETA_GRID, halfway=True)
    belief, found = np.ones((rows, count)), []
    for cue, follows in steps[["cue", "follows"]].tolist():
        belief = moves[follows] @ belief @ jumps * likelihoods[cue]
        belief /= belief.sum()
        theta = belief.sum(axis=0)
        found.append((belief[safe:].sum(), thresholds[(rates @ theta).argmax()] @ theta))
    return np.array(found)


def timed(function, *arguments):
    started = time.process_time()
    return function(*arguments), time.process_time() - started


def main() -> None:
    for name in ("paper-test", "mouse"):
        protocol = load_protocol(name)
        steps = FreePlayer(JointBayes(protocol), 1).record(np.full(20_000, np.nan))[1]
        YokedPlayer(JointBayes(protocol)).hear(steps[:10])
        ours, ours_s = timed(YokedPlayer(JointBayes(protocol, JUMP, LEAK)).hear, steps)
        dense, dense_s = timed(dense_filter, protocol, steps[:30_000])
        apart = np.abs(dense - ours[["p_safe", "threshold"]][:30_000].tolist()).max()
        ours_us, dense_us = 1e6 * ours_s / len(steps), 1e6 * dense_s / len(dense)
        print(
            f"{name}: {ours_us:.2f} µs a step, dense {dense_us:.1f} µs: {dense_us / ours_us:.0f}× (target 20×). "
            f"They differ by at most {apart:.0e}."
        )
    _, seconds = timed(FreePlayer(JointBayes(experiments.paper_protocol(6)), 1).play, 250_000)
    print(f"The paper's 250,000 trials: {seconds:.1f} s (target 30 s)")


if __name__ == "__main__":
    main()
