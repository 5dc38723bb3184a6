"""Agents by the names that users give them, and a lab's own by its file."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from analysis.models.agent import Agent
from analysis.models.bayes import JointBayes
from analysis.models.naive import NaiveBayes
from analysis.models.network import Network
from analysis.models.observer import DiffusionObserver
from analysis.models.own import OwnAgent
from analysis.models.waiting import FixedWait, Oracle
from analysis.models.weights import GATES, load_weights, shipped_weights
from analysis.record import WEIGHTS_FILE
from protocols.errors import UserError, unknown
from protocols.spec import Protocol


def _network(cell: str, protocol: Protocol, path: Path | str | None = None) -> Agent:
    weights = load_weights(path or shipped_weights(protocol, cell))
    if weights.cell != cell:
        raise UserError(f"{path} holds an {weights.cell.upper()}, not an {cell.upper()}. Use the agent {weights.cell}.")
    return Network(protocol, weights.arrays)


AGENTS: dict[str, Callable[[Protocol], Agent]] = {
    "bayes": JointBayes,
    "naive": NaiveBayes,
    "lstm": partial(_network, "lstm"),
    "rnn": partial(_network, "rnn"),
    "diffusion": DiffusionObserver,
    "oracle": Oracle,
    "fixed": FixedWait,
}


def make_agent(name: str | Path, protocol: Protocol, weights: Path | str | None = None) -> Agent:
    """`name` is one of AGENTS or a Python file. A network takes `weights`, or else the nearest shipped ones."""
    kind = str(name).lower()
    if kind not in AGENTS and not kind.endswith(".py"):
        raise unknown("agent", str(name), AGENTS)
    if kind in GATES:
        return _network(kind, protocol, weights)
    if weights is not None:
        raise UserError(f"The agent {name} has no weights. Leave them out, or choose lstm or rnn.")
    return AGENTS[kind](protocol) if kind in AGENTS else OwnAgent(Path(name), protocol)


def session_weights(folder: Path, protocol: Protocol, cell: str = "lstm") -> Path:
    """The network that ran beside a session, if it is stored there; else the nearest shipped one."""
    stored = folder / WEIGHTS_FILE
    return stored if cell == "lstm" and stored.exists() else shipped_weights(protocol, cell)


def session_agent(name: str, folder: Path, protocol: Protocol) -> Agent:
    """As `make_agent`, with the session's own network."""
    kind = name.lower()
    return make_agent(name, protocol, session_weights(folder, protocol, kind) if kind in GATES else None)
