"""A lab's own agent, from one Python file. Its mistakes are reported with their line, not as ours."""

import math
import runpy
import traceback
from pathlib import Path

from analysis.models.agent import P_LICK, Agent, Heard, Readouts
from protocols.errors import UserError
from protocols.spec import Protocol

_MODULE = "own_agent"


class OwnAgent(Agent):
    """Runs the file, which must define one subclass of Agent, and stands in for an instance of it."""

    def __init__(self, path: Path, protocol: Protocol) -> None:
        super().__init__(protocol)
        self._path = path
        if not path.is_file():
            raise UserError(f"There is no file {path}. Check the path.")
        try:
            defined = runpy.run_path(str(path), run_name=_MODULE).values()
            kinds = {each for each in defined if isinstance(each, type) and each.__module__ == _MODULE}
            agents = [kind(protocol) for kind in kinds if issubclass(kind, Agent) and not kind.__subclasses__()]
        except Exception as error:
            raise self._failed(error) from error
        if len(agents) != 1:
            raise UserError(f"{path} defines {len(agents)} agents. Define one subclass of analysis.models.agent.Agent.")
        self.agent = agents[0]
        self.sees_theta = self.agent.sees_theta

    def step(self, heard: Heard, out: Readouts) -> None:
        out.fill(math.nan)  # free play reuses `out`, and a read-out must not linger from the last step
        try:
            self.agent.step(heard, out)
        except Exception as error:
            raise self._failed(error) from error
        if not 0 <= out[P_LICK] <= 1:
            raise UserError(f"{self._path}: step left out[P_LICK] at {out[P_LICK]}. Set it to a chance from 0 to 1.")

    def follow(self, protocol: Protocol) -> None:
        super().follow(protocol)
        try:
            self.agent.follow(protocol)
        except Exception as error:
            raise self._failed(error) from error

    def _failed(self, error: Exception) -> UserError:
        lines = [
            frame.lineno for frame in traceback.extract_tb(error.__traceback__) if frame.filename == str(self._path)
        ]
        where = f", line {lines[-1]}" if lines else ""
        return UserError(f"{self._path}{where}: {type(error).__name__}: {error}. Correct the agent's code.")
