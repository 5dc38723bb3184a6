"""The kinds of virtual mouse. Each is a mind (an agent) with a body (its traits); all figures are ours."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from analysis.models.agent import Agent
from analysis.models.catalog import AGENTS, make_agent
from analysis.models.waiting import FixedWait
from hardware_sim.learning import MEMORY_FILE, Learner
from hardware_sim.quick_mice import Timer
from protocols.errors import unknown
from protocols.spec import Protocol


@dataclass(frozen=True)
class Traits:
    reaction_s: float = 0.14  # median, from a cue's onset
    reaction_spread: float = 0.3  # of its logarithm
    lapses_per_s: float = 0.003
    lapse_s: float = 8.0
    impulses_per_s: float = 0.0
    stray_share: float = 0.2  # of trials followed by a stray lick
    bout_hz: float = 7.0
    bout_licks: int = 11
    satiation_ul: float = 1_200.0


@dataclass(frozen=True)
class MouseKind:
    mind: Callable[[Protocol], Agent] | None
    traits: Traits = Traits()


KINDS = {
    "impulsive": MouseKind(lambda protocol: FixedWait(protocol, 3), Traits(impulses_per_s=0.1, stray_share=0.8)),
    "metronome": MouseKind(lambda protocol: Timer(protocol, 9.0, 0, 0), Traits(lapses_per_s=0, stray_share=0)),
    "silent": MouseKind(None),
}


def mouse_kinds() -> list[str]:
    return [*AGENTS, "learning", *KINDS]


def mouse_kind(name: str, seed: int = 0, home: Path | None = None) -> MouseKind:
    """Any agent, by its name or its file, can also be a mouse. The one that learns keeps its memory in `home`."""
    if name == "learning":
        return MouseKind(lambda protocol: Learner(protocol, seed, home and home / MEMORY_FILE))
    if name in KINDS:
        return KINDS[name]
    if name not in AGENTS and not Path(name).suffix:
        raise unknown("virtual mouse", name, mouse_kinds())
    return MouseKind(lambda protocol: make_agent(name, protocol))
