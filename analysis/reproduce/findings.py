"""What each section of the page is given, and what it hands back."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from matplotlib.figure import Figure

from analysis.colours import player_colour, player_title
from analysis.models.agent import Agent
from analysis.models.catalog import make_agent
from analysis.models.cells import Floats
from analysis.models.network import Network
from analysis.models.training.train import Progress
from protocols.spec import Protocol


class Sizes(NamedTuple):
    trials: int  # of each agent in free play, and for decoding
    trajectory_trials: int
    switches: int
    networks: int  # of each kind
    episodes: int
    diffusion_trials: int


QUICK = Sizes(50_000, 20_000, 500, 1, 2_000, 8_000)
FULL = Sizes(250_000, 200_000, 2_500, 5, 5_000, 50_000)
PAPER_THETA_JUMP = 0.004


@dataclass(frozen=True)
class Study:
    sizes: Sizes
    seed: int
    lstm: Mapping[str, Floats]
    out: Path
    progress: Progress

    def agent(self, name: str, protocol: Protocol) -> Agent:
        return Network(protocol, self.lstm) if name == "lstm" else make_agent(name, protocol)


class Claim(NamedTuple):
    result: str
    expected: str
    obtained: str
    holds: bool | None  # None where it could not be tested
    remark: str = ""  # on why it may not hold


class Section(NamedTuple):
    title: str
    method: str
    figure: Figure | None
    claims: list[Claim]


def listed(values: Iterable[float], form: str = ".1f") -> str:
    return ", ".join(format(value, form) for value in values)


def line_of(player: str) -> dict[str, Any]:
    return {"color": player_colour(player), "label": player_title(player), "marker": "o"}
