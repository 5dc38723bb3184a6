"""A whole training run: progress, checkpoints, the learning curve, the decoders and the file."""

import importlib.util
import shlex
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from analysis.measures import by_theta
from analysis.models.decoding import decoders_for
from analysis.models.network import Network
from analysis.models.play import FreePlayer
from analysis.models.training.recipes import Recipe, recipe_for
from analysis.models.weights import CURVE, GATES, Weights, load_weights, read_arrays, write_arrays
from analysis.parallel import run_all
from protocols.errors import UserError, unknown
from protocols.spec import Protocol, built_in_protocols, load_protocol
from protocols.words import counted

if TYPE_CHECKING:
    from analysis.models.training.learner import Learner

NEEDS_TORCH = 'Training needs PyTorch. In the cuerig folder, run: pip install ".[train]"'
CURVE_POINTS = 50
_CURVE_THETAS, _CURVE_TRIALS = 5, 200
_SPELL_S = 5.0

Progress = Callable[[str], None]
Checkpoint = dict[str, NDArray[Any]]


@dataclass(frozen=True)
class Job:
    """One network to train. The same job gives the same weights on the same machine."""

    protocol: Protocol
    recipe: Recipe
    cell: str
    seed: int
    out: Path

    @property
    def checkpoint(self) -> Path:
        return self.out.with_name(f"{self.out.name}.checkpoint")

    @property
    def command(self) -> str:
        name = self.protocol.name
        built_in = name in built_in_protocols() and load_protocol(name) == self.protocol
        words = ["--protocol", name if built_in else f"{name}.toml", "--recipe", self.recipe.name, "--cell", self.cell]
        words += ["--updates", str(self.recipe.updates), "--seed", str(self.seed), "--out", self.out.name]
        return f"cuerig train {shlex.join(words)}"

    def identity(self) -> dict[str, Any]:
        protocol = self.protocol.model_dump(mode="json")
        return {"protocol": protocol, "recipe": asdict(self.recipe), "cell": self.cell, "seed": self.seed}


def make_job(
    out: Path | str,
    protocol: Protocol | None = None,
    recipe: str = "fast",
    cell: str = "lstm",
    seed: int = 0,
    updates: int | None = None,
) -> Job:
    """`protocol` and `updates` default to the recipe's own."""
    if cell.lower() not in GATES:
        raise unknown("cell", cell, GATES)
    chosen = recipe_for(recipe.lower(), cell.lower(), updates)
    return Job(protocol or load_protocol(chosen.protocol), chosen, cell.lower(), seed, Path(out))


def has_torch() -> bool:
    return importlib.util.find_spec("torch") is not None


def train(job: Job, progress: Progress = lambda _: None) -> Weights:
    """Trains and saves a network. A run that was cut short goes on from its checkpoint, to the same result."""
    return train_all([job], progress)[0]


def train_all(jobs: list[Job], progress: Progress = lambda _: None, scheduler: str | None = None) -> list[Weights]:
    """Trains the networks in parallel: one a core, or on the Dask cluster at `scheduler`.

    The work goes out in spells of a few seconds, and only this process writes files: a worker may not see its disk.
    """
    done = {job: _finished(job, progress) for job in jobs if job.out.exists()}
    running = {job: _resume(job, progress) for job in jobs if job not in done}
    while running:
        spells = list(running.items())
        for (job, _), reached in zip(spells, run_all(_spell, spells, scheduler), strict=True):
            if isinstance(reached, Weights):
                reached.save(job.out)
                job.checkpoint.unlink(missing_ok=True)
                done[job] = reached
                del running[job]
                progress(_describe(job, reached.curve))
            else:
                write_arrays(job.checkpoint, job.identity(), reached)
                running[job] = reached
                progress(_describe(job, reached["curve"]))
    return [done[job] for job in jobs]


def _spell(job: Job, saved: Checkpoint) -> Checkpoint | Weights:
    """Trains on from `saved`, which is empty at first. The last spell also fits the decoders."""
    if not has_torch():
        raise UserError(NEEDS_TORCH)
    from analysis.models.training.learner import Learner, one_fast_thread

    learner = Learner(job.protocol, job.recipe, job.cell, job.seed)
    if saved:
        learner.restore(saved)
    with one_fast_thread():
        curve = saved["curve"] if saved else _measure(job, learner)
        ends_s = time.monotonic() + _SPELL_S
        while learner.updates < job.recipe.updates:
            learner.update()
            if learner.updates * CURVE_POINTS % job.recipe.updates < CURVE_POINTS:
                curve = np.concatenate([curve, _measure(job, learner)])
            if time.monotonic() >= ends_s and learner.updates < job.recipe.updates:
                return learner.checkpoint() | {"curve": curve}
        arrays = learner.arrays() | decoders_for(job.protocol, learner.arrays(), job.seed)
    return Weights(job.cell, arrays, job.protocol, job.recipe.name, job.seed, job.command, curve)


def _finished(job: Job, progress: Progress) -> Weights:
    """The job's file, if this very job made it: so seeds that were done are not trained again."""
    with suppress(UserError):
        weights = load_weights(job.out)
        if (weights.command, weights.protocol) == (job.command, job.protocol):
            progress(f"{job.out.name}: trained already")
            return weights
    raise UserError(f"{job.out} exists, and training never overwrites a file. Choose another name, or delete it.")


def _resume(job: Job, progress: Progress) -> Checkpoint:
    if not job.checkpoint.exists():
        progress(f"{job.out.name}: starting {counted(job.recipe.updates, 'update')} on {job.protocol.name}")
        return {}
    about, saved = read_arrays(job.checkpoint)
    if about != job.identity():
        raise UserError(f"{job.checkpoint} is from a run with other settings. Repeat those, or delete it.")
    progress(f"{job.out.name}: going on from update {saved['updates']}")
    return saved


def _measure(job: Job, learner: "Learner") -> NDArray[np.void]:
    """The network as it stands, playing trials of its own at up to five of the protocol's θ values."""
    thetas = np.quantile(job.protocol.blocks.thetas, np.linspace(0, 1, _CURVE_THETAS), method="nearest")
    player = FreePlayer(Network(job.protocol, learner.arrays()), learner.updates)
    summaries = by_theta(player.play_thetas(np.repeat(np.unique(thetas), _CURVE_TRIALS)))
    rows = [(learner.updates, learner.steps, each.theta, each.reward_rate, each.mean_wait_steps) for each in summaries]
    return np.array(rows, CURVE)


def _describe(job: Job, curve: NDArray[np.void]) -> str:
    point = curve[curve["update"] == curve["update"][-1]]
    waits = " ".join(f"{wait:.1f}" for wait in point["mean_wait_steps"])
    done, rate = point["update"][0] / job.recipe.updates, point["reward_rate"].mean()
    return f"{job.out.name}: {done:4.0%}  reward rate {rate:.4f}  waits by θ {waits}"
