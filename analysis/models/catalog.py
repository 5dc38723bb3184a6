"""Agents by the names that users give them."""

from collections.abc import Callable
from pathlib import Path

from analysis.models.agent import Agent
from analysis.models.bayes import JointBayes
from analysis.models.waiting import FixedWait, Oracle
from protocols.errors import unknown
from protocols.spec import Protocol

AGENTS: dict[str, Callable[[Protocol], Agent]] = {"bayes": JointBayes, "oracle": Oracle, "fixed": FixedWait}


def make_agent(name: str, protocol: Protocol, weights: Path | None = None) -> Agent:
    if name not in AGENTS:
        raise unknown("agent", name, AGENTS)
    return AGENTS[name](protocol)
