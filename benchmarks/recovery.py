"""Model recovery: does `fit` name the model that a virtual mouse was made from, and find its parameters?

    python benchmarks/recovery.py [MICE_A_MODEL]

Every mouse has its own random parameters and ten sessions of 300 trials. Their reaction times are log-normal,
uniform or slow-tailed.
"""

import json
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

import numpy as np
import pandas as pd

from analysis.behaviour.dataset import load_dataset
from analysis.fitting.candidates import CANDIDATES
from analysis.fitting.compare import fit_mice
from analysis.models.agent import Agent
from analysis.models.bayes import JointBayes
from analysis.models.catalog import make_agent
from analysis.models.naive import NaiveBayes
from analysis.models.observer import DiffusionObserver
from analysis.parallel import run_all
from hardware_sim.quick_mice import NoisyCounter, Timer, Wavering
from hardware_sim.quick_session import Motor, quick_session
from protocols.spec import load_protocol

PROTOCOL = load_protocol().changed(limits={"trials": 300, "satiation_misses": 0})
SESSIONS = 10
SHAPES = ("log-normal", "uniform", "slow-tail")


def draw_mind(model: str, random: np.random.Generator) -> tuple[dict[str, float], Callable[[int], Agent]]:
    """The true parameters under `fit`'s names, and a maker of each session's agent."""

    def between(low: float, high: float) -> float:
        return float(np.exp(random.uniform(np.log(low), np.log(high))))

    blur = {"threshold_shift": random.uniform(-1, 0.5), "noise": between(0.2, 0.7)}
    count = {"wait_steps": between(4, 8), "noise_steps": between(0.4, 1.2)}
    jump = {"theta_jump_per_step": between(3e-4, 0.01)}
    if model == "timer":
        interval_s = between(4, 9)
        return {"interval_s": interval_s}, lambda seed: Timer(PROTOCOL, interval_s, 0.3, seed)
    if model == "fixed":
        return count, lambda _: NoisyCounter(PROTOCOL, *count.values())
    if model == "learner":
        true = count | {"gain_steps": between(3, 8), "learning_rate": between(0.08, 0.5)}
        return true, lambda _: NoisyCounter(PROTOCOL, *true.values())
    if model == "naive":
        return jump | blur, lambda _: Wavering(NaiveBayes(PROTOCOL, *jump.values()), *blur.values())
    if model == "diffusion":
        variance = between(5e-4, 0.02)
        true = {"drift_variance": variance} | blur
        return true, lambda _: Wavering(DiffusionObserver(PROTOCOL, drift_variance=variance), *blur.values())
    if model == "bayes":
        hazard = between(0.05, 0.2)
        believed = PROTOCOL.changed(trial={"hazard_per_step": hazard})
        true = {"hazard_per_step": hazard} | jump | blur
        return true, lambda _: Wavering(JointBayes(believed, *jump.values()), *blur.values(), task=PROTOCOL)
    return {}, lambda _: make_agent("lstm", PROTOCOL)


def recover(model: str, number: int) -> dict[str, object]:
    seed = 1000 * (101 + number) + 20 * list(CANDIDATES).index(model)
    random = np.random.default_rng(seed)
    true, mind = draw_mind(model, random)
    motor = Motor(
        random.uniform(0.15, 0.35), 0.5, SHAPES[number % 3], random.uniform(0, 0.006), random.uniform(0, 0.08)
    )
    if model != "timer":
        true = true | {"stray_per_step": motor.stray_per_step, "lapse_share": motor.lapse_share}
        true["delay_s"] = float(np.median([motor.draw_reaction_s(random) for _ in range(10_000)]))
    with tempfile.TemporaryDirectory() as folder:
        for session in range(SESSIONS):
            quick_session(Path(folder), mind(seed + session), seed + session, motor=motor)
        found = fit_mice(load_dataset(folder)).summary
    fitted = next(each["parameters"] for each in found["models"] if each["name"] == model)
    parameters = [{"parameter": name, "true": value} | fitted[name] for name, value in true.items()]
    result = {"model": model, "shape": motor.shape, "best": found["best"], "tied": found["cannot_tell_from"]}
    print(json.dumps(result | {"parameters": parameters}), file=sys.stderr)
    return result | {"parameters": parameters}


def main() -> None:
    count = int(sys.argv[1]) if len(sys.argv) > 1 else 6
    mice = pd.DataFrame(run_all(recover, [(model, number) for number in range(count) for model in CANDIDATES]))
    names = list(CANDIDATES)
    print(pd.crosstab(mice["model"], mice["best"]).reindex(index=names, columns=names, fill_value=0), end="\n\n")
    mice["won"], mice["with_a_tie"] = mice["model"] == mice["best"], mice["tied"].map(bool)
    print(mice.groupby("shape")["won"].agg(["sum", "size"]), end="\n\n")
    print(mice[mice["with_a_tie"]].explode("tied").groupby(["model", "best", "tied"]).size(), end="\n\n")
    values = pd.DataFrame([each for mouse in mice["parameters"] for each in mouse])
    for name, own in values.groupby("parameter"):
        given = own.dropna(subset="low")
        inside = given["true"].between(given["low"], given["high"]).sum()
        rank = own["true"].corr(own["value"], method="spearman")
        error = (own["value"] - own["true"]).abs().median()
        print(f"{name:<22} rank r {rank:5.2f}   median error {error:<8.2g} inside the interval {inside}/{len(given)}")
    print(f"\nThe generating model won in {mice['won'].sum()} of {len(mice)} mice.")


if __name__ == "__main__":
    main()
