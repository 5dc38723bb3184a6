"""Files of trained networks: arrays and JSON in one .npz, never pickles. Needs neither torch nor numba."""

import json
import zipfile
import zlib
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from analysis.output import writing
from protocols.errors import UserError
from protocols.settings import validated
from protocols.spec import Protocol
from protocols.words import counted

SHIPPED = Path(__file__).parent / "shipped"
FORMAT_VERSION = 1
MAX_FILE_BYTES = 20_000_000
UNITS, INPUTS = 48, 5
FEATURES = 6 * UNITS  # four gates and two memory streams
GATES = {"lstm": 4, "rnn": 1}
CURVE = np.dtype([(name, "f8") for name in ("update", "steps", "theta", "reward_rate", "mean_wait_steps")])


@dataclass(frozen=True)
class Weights:
    """`arrays` has torch's own names and shapes, and the two decoders: FEATURES coefficients, then a bias."""

    cell: str  # lstm or rnn
    arrays: Mapping[str, NDArray[np.float32]]
    protocol: Protocol  # the one it was trained on
    recipe: str
    seed: int
    command: str
    curve: NDArray[np.void]  # the learning curve, as rows of CURVE

    def save(self, path: Path) -> None:
        about = {"cell": self.cell, "recipe": self.recipe, "seed": self.seed, "command": self.command}
        about |= {"format": FORMAT_VERSION, "protocol": self.protocol.model_dump(mode="json")}
        write_arrays(path, about, {**self.arrays, "curve": self.curve})


def load_weights(path: Path | str) -> Weights:
    about, arrays = read_arrays(Path(path))
    if about.get("format") != FORMAT_VERSION:
        raise UserError(f"{path} is not a weights file of this version of cuerig. Make one with `cuerig train`.")
    try:
        curve = arrays.pop("curve").astype(CURVE)
        for name, shape in _shapes(about["cell"]).items():
            arrays[name] = arrays[name].astype(np.float32)
            if arrays[name].shape != shape or not np.isfinite(arrays[name]).all():
                raise UserError(f"{path}: {name} must hold finite numbers in the shape {shape}. Train it again.")
        protocol = validated(Protocol, about["protocol"], path)
        return Weights(about["cell"], arrays, protocol, about["recipe"], about["seed"], about["command"], curve)
    except (KeyError, TypeError, ValueError) as error:
        raise UserError(f"{path} has a missing or damaged part ({error}). Train it again.") from None


def shipped_weights(protocol: Protocol, cell: str = "lstm") -> Path:
    """The shipped network whose task is nearest. The gaps between trials come first: a network counts them out."""

    def distance(path: Path) -> tuple[int, int]:
        trained = load_weights(path).protocol
        timeout, drinking = trained.timeout_steps, trained.drinking_steps
        gaps = abs(timeout - protocol.timeout_steps) + abs(drinking - protocol.drinking_steps)
        return gaps, len(_differences(trained, protocol))

    return min(sorted(SHIPPED.glob(f"{cell}-*.npz")), key=distance)


def training_note(path: Path | str, protocol: Protocol) -> str:
    """How the protocol's task differs from the one that the network was trained on; empty if it does not."""
    weights = load_weights(path)
    differences = _differences(weights.protocol, protocol)
    if not differences:
        return ""
    return f"The {weights.cell.upper()} was trained on another task: {'; '.join(differences)}."


def untrained(cell: str, seed: int) -> dict[str, NDArray[np.float32]]:
    """Arrays drawn as torch initialises them, as a control."""
    random = np.random.default_rng(seed)
    shapes = {name: shape for name, shape in _shapes(cell).items() if not name.startswith("decode")}
    return {
        name: random.uniform(-(UNITS**-0.5), UNITS**-0.5, shape).astype(np.float32) for name, shape in shapes.items()
    }


def write_arrays(path: Path, about: Mapping[str, Any], arrays: Mapping[str, Any]) -> None:
    """Replaces the file in one move, so that a killed run never leaves half of one."""
    partial = path.with_name(f"{path.name}.partial")
    with writing(path):
        with partial.open("wb") as file:
            np.savez_compressed(file, about=json.dumps(about), **arrays)
        partial.replace(path)


def read_arrays(path: Path) -> tuple[dict[str, Any], dict[str, NDArray[Any]]]:
    try:
        with zipfile.ZipFile(path) as archive:
            if sum(member.file_size for member in archive.infolist()) > MAX_FILE_BYTES:
                raise UserError(f"{path} holds over 20 MB, so it is not a network. Choose one from `cuerig train`.")
        with np.load(path, allow_pickle=False) as file:
            arrays = dict(file)
        return dict(json.loads(str(arrays.pop("about")))), arrays
    except OSError as error:
        raise UserError(f"Cannot read {path}: {error.strerror}. Check the path.") from None
    except (zipfile.BadZipFile, zlib.error, EOFError, KeyError, TypeError, ValueError):
        raise UserError(f"{path} is damaged or is not a weights file. Choose one made by `cuerig train`.") from None


def _shapes(cell: str) -> dict[str, tuple[int, ...]]:
    gates = GATES[cell] * UNITS
    shapes: dict[str, tuple[int, ...]] = {"decode_safe": (FEATURES + 1,), "decode_theta": (FEATURES + 1,)}
    for part, outputs in (("actor", 2), ("critic", 1)):
        shapes |= {f"{part}.cell.weight_ih": (gates, INPUTS), f"{part}.cell.weight_hh": (gates, UNITS)}
        shapes |= {f"{part}.cell.bias_ih": (gates,), f"{part}.cell.bias_hh": (gates,)}
        shapes |= {f"{part}.head.weight": (outputs, UNITS), f"{part}.head.bias": (outputs,)}
    return shapes


def _task(protocol: Protocol) -> dict[str, str]:
    """What a network can tell of a protocol. It counts steps, so seconds matter only through them."""
    blocks, trial = protocol.blocks, protocol.trial
    thetas = sorted(blocks.thetas)
    listed = ", ".join(f"{theta:g}" for theta in thetas)
    return {
        "θ": listed if len(thetas) <= 6 else f"{len(thetas)} values, {thetas[0]:g}–{thetas[-1]:g}",
        "block": _span(blocks.min_trials, blocks.max_trials, "trial"),
        "hazard": f"{trial.hazard_per_step:g}",
        "shortest unsafe phase": counted(trial.min_unsafe_steps, "step"),
        "window": counted(trial.window_steps, "step"),
        "time-out": counted(protocol.timeout_steps, "step"),
        "drinking": counted(protocol.drinking_steps, "step"),
        "ITI": _span(trial.iti_min_steps, trial.iti_max_steps, "step"),
        "forced nogo": "on" if trial.forced_nogo else "off",
    }


def _span(least: int, most: int, thing: str) -> str:
    return counted(most, thing) if least == most else f"{least:,}–{counted(most, thing)}"


def _differences(trained: Protocol, protocol: Protocol) -> list[str]:
    then, now = _task(trained), _task(protocol)
    return [f"{name} {then[name]} (here {now[name]})" for name in then if then[name] != now[name]]
