"""The interface of every agent: hear a step, give the chance of a lick in it."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numba  # whole: two threads that import different parts of it can deadlock
import numpy as np
from numpy.typing import NDArray

from protocols.spec import Protocol

# Positions in the vector that `step` fills. An agent leaves NaN in those that it does not have.
READOUTS = ("p_lick", "p_safe", "theta", "threshold", "value")
P_LICK, P_SAFE, THETA, THRESHOLD, VALUE = range(len(READOUTS))

Readouts = NDArray[np.float64]


class Heard(NamedTuple):
    cue: int
    follows: int  # a `Follows`: only trial-ending licks are reported
    trusted: bool  # False where the cue was committed before the phase changed
    theta: float  # NaN for every agent but the oracle


class Agent:
    """Subclass this and write `step`, in plain Python."""

    sees_theta = False

    def __init__(self, protocol: Protocol) -> None:
        self.protocol = protocol

    def step(self, heard: Heard, out: Readouts) -> None:
        """Takes in one step and sets `out[P_LICK]`, and any other read-out that the agent has."""
        raise NotImplementedError

    def follow(self, protocol: Protocol) -> None:
        """The protocol changes as the next step starts a trial."""
        self.protocol = protocol


class CompiledAgent(Agent):
    """An agent whose step is a kernel over `state`, a NamedTuple registered in KERNELS."""

    state: Any

    def step(self, heard: Heard, out: Readouts) -> None:
        KERNELS[type(self.state)](self.state, heard, out)


KERNELS: dict[type, Callable[[Any, Heard, Readouts], None]] = {}


def step(brain: Any, heard: Heard, out: Readouts) -> None:
    """One step of an Agent, or, inside a kernel, of a compiled agent's state."""
    brain.step(heard, out)


def _compiled_step(brain: Any, heard: Any, out: Any) -> Any:
    chosen = KERNELS[brain.instance_class]

    def call(brain: Any, heard: Any, out: Any) -> Any:
        chosen(brain, heard, out)

    return call


numba.extending.overload(step)(_compiled_step)


def run(loop: Any, agent: Agent, *arguments: Any) -> Any:
    """Calls the kernel `loop`: compiled for a compiled agent, as plain Python for any other."""
    if isinstance(agent, CompiledAgent):
        return loop(agent.state, *arguments)
    return loop.py_func(agent, *arguments)
