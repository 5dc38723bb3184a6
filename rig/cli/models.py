"""Commands that run models without hardware."""

import json
import math
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Annotated, Any

import typer

from protocols.errors import UserError
from protocols.words import counted
from rig.cli.options import JsonOption, ProtocolOption, SchedulerOption, SeedOption

app = typer.Typer()
_MAX_TRIALS, _PIECE_TRIALS = 10_000_000, 100_000

WeightsOption = Annotated[Path | None, typer.Option(metavar="FILE", help="A network from `cuerig train`.")]


@app.command()
def theory(
    theta: Annotated[float, typer.Option(help="The chance of a go cue outside safe, from 0 to 0.99.")],
    protocol: ProtocolOption = "mouse",
    as_json: JsonOption = False,
) -> None:
    """Prints the reward rate of each wait at a known θ, and the best wait."""
    from analysis.models.theory import best_wait_steps, curves
    from protocols.spec import load_protocol

    if not 0 <= theta <= 0.99:
        raise UserError(f"--theta {theta} is not possible. Give a value from 0 to 0.99.")
    task = load_protocol(protocol)
    if (least := task.trial.min_unsafe_steps) > 1:
        _progress(f"The closed form leaves out the shortest unsafe phase, of {least} steps. `simulate` has it.")
    found, best = curves(task, theta), int(best_wait_steps(task, theta))
    rows = [dict(zip(found._fields, row, strict=True)) for row in zip(*(each.tolist() for each in found), strict=True)]
    if as_json:
        print(json.dumps({"best_wait_steps": best, "curve": rows}))
    else:
        _print_table(rows[: max(2 * best, 10)])
        print(f"The best wait at θ = {theta:g} is {counted(best, 'step')} ({best * task.step_s:g} s).")


@app.command()
def simulate(
    agent: Annotated[
        str, typer.Option(metavar="NAME|FILE", help="bayes, naive, lstm, rnn, diffusion, oracle, fixed or a .py file.")
    ],
    trials: Annotated[int, typer.Option(min=1, max=_MAX_TRIALS, help="Trials to play.")] = 10_000,
    protocol: ProtocolOption = "mouse",
    weights: WeightsOption = None,
    seed: SeedOption = 0,
    reaction_steps: Annotated[int, typer.Option(min=0, max=100, help="From a decision to its lick.")] = 0,
    as_json: JsonOption = False,
) -> None:
    """Lets an agent play on its own, and prints its reward rate and waits."""
    import numpy as np

    from analysis.measures import by_theta, reward_rate
    from analysis.models.catalog import make_agent
    from analysis.models.play import FreePlayer
    from analysis.models.weights import GATES, shipped_weights, training_note
    from protocols.spec import load_protocol

    task = load_protocol(protocol)
    player = FreePlayer(make_agent(agent, task, weights), seed, reaction_steps)
    if agent.lower() in GATES and (note := training_note(weights or shipped_weights(task, agent.lower()), task)):
        _progress(note)
    pieces = []
    for played in range(0, trials, _PIECE_TRIALS):  # Ctrl-C cannot reach into a kernel
        if played:
            _progress(f"Played {played:,} of {trials:,} trials.")
        pieces.append(player.play(min(_PIECE_TRIALS, trials - played)))
    summaries = by_theta(np.concatenate(pieces))
    rows = [{key: None if math.isnan(value) else value for key, value in each._asdict().items()} for each in summaries]
    if as_json:
        print(json.dumps({"reward_rate": reward_rate(summaries), "by_theta": rows}))
    else:
        _print_table(rows)
        print(f"Reward rate: {reward_rate(summaries):.5f} a step, as the mean over θ.")


@app.command()
def train(
    out: Annotated[Path, typer.Option(metavar="FILE", dir_okay=False, help="The new weights file, such as lstm.npz.")],
    protocol: Annotated[
        str | None, typer.Option(metavar="NAME|FILE", help="[default: mouse; paper-train for the paper's recipe]")
    ] = None,
    recipe: Annotated[str, typer.Option(metavar="fast|paper", help="Ours, or the paper's.")] = "fast",
    cell: Annotated[str, typer.Option(metavar="lstm|rnn", help="The kind of network.")] = "lstm",
    seed: SeedOption = 0,
    seeds: Annotated[int, typer.Option(min=1, max=100, help="Trains this many seeds in parallel, from --seed up.")] = 1,
    updates: Annotated[int | None, typer.Option(min=1, max=10**7, help="Replaces the recipe's length.")] = None,
    scheduler: SchedulerOption = None,
) -> None:
    """Trains a network. If it is cut short, the same command goes on from its checkpoint."""
    from analysis.models.training.train import make_job, train_all
    from protocols.draws import MAX_SEED
    from protocols.spec import load_protocol

    task = load_protocol(protocol) if protocol else None
    paths = [out] if seeds == 1 else [out.with_stem(f"{out.stem}-seed{seed + each}") for each in range(seeds)]
    if seed + seeds - 1 > MAX_SEED:
        raise UserError(f"The last seed is above {MAX_SEED}. Choose a lower --seed.")
    jobs = [make_job(path, task, recipe, cell, seed + each, updates) for each, path in enumerate(paths)]
    networks = train_all(jobs, _progress, scheduler)
    from analysis.models.training.curve import save_curves  # only now, so that training starts sooner

    curve = out.with_name(f"{out.stem}-curve.png")
    save_curves(networks, curve)
    _progress(f"The learning curve is in {curve}")
    print(*paths, sep="\n")


@app.command()
def reproduce(
    out: Annotated[Path, typer.Option(metavar="DIR", help="The folder for the page, its figures and its networks.")],
    full: Annotated[
        bool, typer.Option("--full", help="Uses the paper's sample sizes, and takes several times as long.")
    ] = False,
    weights: WeightsOption = None,
    seed: Annotated[int, typer.Option(min=0, max=2**32, help="The same seed gives the same page.")] = 1,
) -> None:
    """Reproduces both papers' results as one HTML page, and prints its path."""
    from analysis.reproduce import findings, page

    claims = page.reproduce(out, findings.FULL if full else findings.QUICK, seed, weights, _progress)
    for claim in claims:
        if not claim.holds:
            _progress(f"Not reproduced: {claim.result} ({claim.obtained})")
    _progress(f"Reproduced: {sum(bool(claim.holds) for claim in claims)} of {len(claims)} results.")
    print(out / page.PAGE)


def _progress(line: str) -> None:
    print(line, file=sys.stderr, flush=True)


def _print_table(rows: Sequence[Mapping[str, Any]]) -> None:
    print(*rows[0], sep="  ")
    for row in rows:
        cells = {key: f"{value:.4g}" if isinstance(value, float) else str(value or "") for key, value in row.items()}
        print(*(text.rjust(len(key)) for key, text in cells.items()), sep="  ")
