"""A whole training run: progress, checkpoints, the learning curve, the decoders and the file."""

import importlib.util
import shlex
import tempfile
import time
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from analysis.measures import by_theta
from analysis.models.cells import Floats
from analysis.models.decoding import decoders_for
from analysis.models.network import Network
from analysis.models.play import FreePlayer
from analysis.models.training.recipes import Recipe, recipe_for
from analysis.models.weights import CURVE, GATES, Weights, load_weights, read_arrays, write_arrays
from analysis.parallel import run_all
from protocols.errors import UserError, unknown
from protocols.spec import Protocol, built_in_protocols, load_protocol

if TYPE_CHECKING:
    from analysis.models.training.learner import Learner

NEEDS_TORCH = 'Training needs PyTorch. In the cuerig folder, run: pip install ".[train]"'
CURVE_POINTS = 50
_CURVE_THETAS, _CURVE_TRIALS = 5, 200
_CHECKPOINT_EVERY_S = 5.0

Progress = Callable[[str], None]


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
    if job.out.exists():
        return _finished(job, progress)
    if not has_torch():
        raise UserError(NEEDS_TORCH)
    from analysis.models.training.learner import Learner, one_fast_thread

    learner = Learner(job.protocol, job.recipe, job.cell, job.seed)
    with one_fast_thread():
        curve = _resume(job, learner, progress) if job.checkpoint.exists() else _measure(job, learner)
        saved_at = -np.inf
        while learner.updates < job.recipe.updates:
            learner.update()
            if learner.updates * CURVE_POINTS % job.recipe.updates < CURVE_POINTS:
                point = _measure(job, learner)
                curve = np.concatenate([curve, point])
                progress(_describe(job, point))
            if time.monotonic() > saved_at + _CHECKPOINT_EVERY_S:
                write_arrays(job.checkpoint, job.identity(), learner.checkpoint() | {"curve": curve})
                saved_at = time.monotonic()
        arrays: Mapping[str, Floats] = learner.arrays() | decoders_for(job.protocol, learner.arrays(), job.seed)
    weights = Weights(job.cell, arrays, job.protocol, job.recipe.name, job.seed, job.command, curve)
    weights.save(job.out)
    job.checkpoint.unlink(missing_ok=True)
    return weights


def train_all(jobs: list[Job], progress: Progress = lambda _: None, scheduler: str | None = None) -> list[Weights]:
    """Trains the networks in parallel: one a core, or on the Dask cluster at `scheduler`."""
    done = {job.out: _finished(job, progress) for job in jobs if job.out.exists()}
    waiting = [job for job in jobs if job.out not in done]
    if waiting:
        results = run_all(_train_elsewhere if scheduler else train, [(job, progress) for job in waiting], scheduler)
        for job, weights in zip(waiting, results, strict=True):
            done[job.out] = weights
            if scheduler:
                weights.save(job.out)
    return [done[job.out] for job in jobs]


def _train_elsewhere(job: Job, progress: Progress) -> Weights:
    """A cluster's worker may not see the user's disk."""
    with tempfile.TemporaryDirectory() as folder:
        return train(replace(job, out=Path(folder, job.out.name)), progress)


def _finished(job: Job, progress: Progress) -> Weights:
    """The job's file, if this very job made it: so seeds that were done are not trained again."""
    with suppress(UserError):
        weights = load_weights(job.out)
        if (weights.command, weights.protocol) == (job.command, job.protocol):
            progress(f"{job.out.name}: trained already")
            return weights
    raise UserError(f"{job.out} exists, and training never overwrites a file. Choose another name, or delete it.")


def _resume(job: Job, learner: "Learner", progress: Progress) -> NDArray[np.void]:
    about, saved = read_arrays(job.checkpoint)
    if about != job.identity():
        raise UserError(f"{job.checkpoint} is from a run with other settings. Repeat those, or delete it.")
    learner.restore(saved)
    progress(f"{job.out.name}: going on from update {learner.updates}")
    return saved["curve"]


def _measure(job: Job, learner: "Learner") -> NDArray[np.void]:
    """The network as it stands, playing trials of its own at up to five of the protocol's θ values."""
    thetas = np.quantile(job.protocol.blocks.thetas, np.linspace(0, 1, _CURVE_THETAS), method="nearest")
    player = FreePlayer(Network(job.protocol, learner.arrays()), learner.updates)
    summaries = by_theta(player.play_thetas(np.repeat(np.unique(thetas), _CURVE_TRIALS)))
    rows = [(learner.updates, learner.steps, each.theta, each.reward_rate, each.mean_wait_steps) for each in summaries]
    return np.array(rows, CURVE)


def _describe(job: Job, point: NDArray[np.void]) -> str:
    waits = " ".join(f"{wait:.1f}" for wait in point["mean_wait_steps"])
    done = point["update"][0] / job.recipe.updates
    return f"{job.out.name}: {done:4.0%}  reward rate {point['reward_rate'].mean():.4f}  waits {waits}"
