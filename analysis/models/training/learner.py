"""One network's parameters, optimiser and environments, and the update that improves it.

torch holds the parameters and differentiates the read-outs and the loss. The recurrence has already been
run by the rollout, so it enters torch's graph as a recorded tape with a compiled backward pass.
"""

import math
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from threading import Lock
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from analysis.models import cells
from analysis.models.cells import FED, SHORT, WIDTH, Floats
from analysis.models.network import head_readout
from analysis.models.play import rules_for_agents
from analysis.models.training import rollout
from analysis.models.training.recipes import Recipe
from analysis.models.training.value import payoffs
from analysis.models.weights import FEATURES, INPUTS, UNITS
from protocols.draws import MAX_SEED
from protocols.rules import TASK, new_task
from protocols.spec import Protocol

# torch's layers draw from one generator, which the threads of a cluster's worker share.
_SEEDING = Lock()


class Recorded(torch.autograd.Function):
    """The outputs on a tape (environment, step + 1, activity), as a function of the weights that made them."""

    @staticmethod
    def forward(context: Any, weights: Tensor, tape: Tensor) -> Tensor:
        context.weights, context.tape = weights.detach().numpy(), tape
        return tape[:, 1:, SHORT:FEATURES].clone(memory_format=torch.contiguous_format)

    @staticmethod
    def backward(context: Any, from_loss: Tensor) -> tuple[Tensor, None]:
        for tape, gradient in zip(context.tape.numpy(), from_loss.contiguous().numpy(), strict=True):
            cells.backward(context.weights, tape, gradient)
        # Each environment's first row now has no gradient, so all their rows can be multiplied at once.
        rows = context.tape.flatten(end_dim=1)
        return rows[:-1, SHORT : SHORT + FED].T @ rows[1:, : context.weights.shape[1]], None


class Part(nn.Module):
    """The actor or the critic."""

    def __init__(self, cell: str, outputs: int) -> None:
        super().__init__()
        self.cell = nn.LSTMCell(INPUTS, UNITS) if cell == "lstm" else nn.RNNCell(INPUTS, UNITS)
        self.head = nn.Linear(UNITS, outputs)

    def lengthen_memory(self, longest_steps: int) -> None:
        """Spreads the units' time constants evenly in log, so that some average cues over a block from the start."""
        if isinstance(self.cell, nn.LSTMCell):
            keep = torch.linspace(0, math.log(longest_steps), UNITS)
            self.cell.bias_ih.data[: 2 * UNITS] += torch.cat([-keep, keep])

    def matrix(self) -> Tensor:
        cell = self.cell
        return torch.cat([cell.weight_hh.T, cell.weight_ih.T, (cell.bias_ih + cell.bias_hh)[None]])

    def forward(self, matrix: Tensor, tape: Tensor) -> Tensor:
        outputs: Tensor = self.head(Recorded.apply(matrix, tape))  # type: ignore[no-untyped-call]
        return outputs


class Learner:
    def __init__(self, protocol: Protocol, recipe: Recipe, cell: str, seed: int) -> None:
        self.recipe, self.updates, self.steps = recipe, 0, 0
        with _SEEDING, torch.random.fork_rng(devices=[]):
            torch.manual_seed(seed)
            self.actor, self.critic = Part(cell, 2), Part(cell, 1)
        if recipe.memory_steps:
            self.actor.lengthen_memory(recipe.memory_steps)
            self.critic.lengthen_memory(recipe.memory_steps)
        self._parts = nn.ModuleDict({"actor": self.actor, "critic": self.critic})
        self._optimiser = getattr(torch.optim, recipe.optimiser)(self._parts.parameters(), recipe.learning_rate)
        if trials := recipe.episode_trials:
            protocol = protocol.changed(blocks={"min_trials": trials, "max_trials": trials, "repeats": True})
        self._rules = rules_for_agents(protocol)
        task_seeds = np.random.default_rng(seed).integers(MAX_SEED, size=recipe.environments)
        self._tasks = np.array([new_task(self._rules, int(each)) for each in task_seeds], TASK)
        self._activities = np.zeros((2, recipe.environments, WIDTH), np.float32)
        self._payoffs = payoffs(recipe, protocol)
        steps = recipe.episode_steps or recipe.episode_trials * _long_trial_steps(protocol)
        self._tapes = torch.empty((2, recipe.environments, steps + 1, WIDTH))
        self._log = np.zeros((rollout.LOG_ROWS, recipe.environments, steps), np.float32)

    def arrays(self) -> dict[str, Floats]:
        return {name: tensor.numpy().copy() for name, tensor in self._parts.state_dict().items()}

    def update(self) -> None:
        recipe = self.recipe
        left = 1 - self.updates / recipe.updates if recipe.anneal else 1.0
        self._optimiser.param_groups[0]["lr"] = recipe.learning_rate * left
        self._optimiser.zero_grad()
        self.loss(left).backward()  # type: ignore[no-untyped-call]
        self._optimiser.step()
        self.updates += 1

    def loss(self, left: float) -> Tensor:
        """Plays the next episode and returns its loss. `left` is the share of an annealed run still to come."""
        recipe = self.recipe
        logits, values, log = self._play()
        returns = rollout.returns(log[rollout.LED_TO].numpy(), *self._payoffs, values.detach().numpy())
        advantage = torch.from_numpy(returns) - values
        # A softmax over two actions is the logistic function of their difference.
        log_odds = logits[..., 1] - logits[..., 0]
        surprise = nn.functional.binary_cross_entropy_with_logits(log_odds, log[rollout.LICKED], reduction="none")
        actor_loss = surprise * advantage.detach()
        if recipe.idle_lick_cost:
            # Unlike an entropy bonus, this barrier still pushes when the policy is certain, so none gets stuck.
            certainty = nn.functional.softplus(log_odds) + nn.functional.softplus(-log_odds)
            chosen = actor_loss + recipe.exploration * left**2 * certainty
            # A lick between trials changes nothing but its cost, so its expectation replaces the noisy sample.
            actor_loss = log[rollout.CHOSE] * chosen + log[rollout.IDLE] * recipe.idle_lick_cost * log_odds.sigmoid()
        return actor_loss.mean() + recipe.critic_weight * advantage.square().mean()

    def _play(self) -> tuple[Tensor, Tensor, Tensor]:
        actor, critic = self.actor.matrix(), self.critic.matrix()
        head = {f"actor.head.{name}": tensor.numpy() for name, tensor in self.actor.head.state_dict().items()}
        actor_tape, critic_tape = self._tapes.numpy()
        steps = rollout.play(
            actor.detach().numpy(),
            head_readout(head, "actor"),
            self._activities[0],
            self._tasks,
            self._rules,
            self.recipe.episode_trials,
            self.recipe.mouse_share,
            actor_tape,
            self._log,
        )
        rollout.listen(critic.detach().numpy(), self._activities[1], actor_tape, critic_tape, steps)
        self.steps += steps * len(self._tasks)
        tapes, log = self._tapes[:, :, : steps + 1], torch.from_numpy(self._log[:, :, :steps])
        return self.actor(actor, tapes[0]), self.critic(critic, tapes[1])[..., 0], log

    def checkpoint(self) -> dict[str, NDArray[Any]]:
        """Everything that `restore` needs to go on as if training had never stopped."""
        saved: dict[str, NDArray[Any]] = {"tasks": self._tasks, "activities": self._activities, **self.arrays()}
        saved |= {"updates": np.array(self.updates), "steps": np.array(self.steps)}
        for index, moments in self._optimiser.state_dict()["state"].items():
            saved |= {f"optimiser.{index}.{name}": tensor.numpy() for name, tensor in moments.items()}
        return saved

    def restore(self, saved: Mapping[str, NDArray[Any]]) -> None:
        self._tasks[:], self._activities[:] = saved["tasks"], saved["activities"]
        self.updates, self.steps = int(saved["updates"]), int(saved["steps"])
        self._parts.load_state_dict({name: torch.tensor(saved[name]) for name in self._parts.state_dict()})
        moments: dict[int, dict[str, Tensor]] = {}
        for key, array in saved.items():
            if key.startswith("optimiser."):
                _, index, name = key.split(".")
                moments.setdefault(int(index), {})[name] = torch.tensor(array)
        self._optimiser.load_state_dict(self._optimiser.state_dict() | {"state": moments})


@contextmanager
def one_fast_thread() -> Iterator[None]:
    """These matrices are too small to share between threads, and denormal gradients are slow."""
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    torch.set_flush_denormal(True)
    try:
        yield
    finally:
        torch.set_flush_denormal(False)
        torch.set_num_threads(threads)


def _long_trial_steps(protocol: Protocol) -> int:
    """More than the mean length of any player's trials."""
    trial = protocol.trial
    unsafe = trial.min_unsafe_steps + len(protocol.probes.cues) + round(2 / trial.hazard_per_step)
    return unsafe + trial.window_steps + max(protocol.timeout_steps, protocol.drinking_steps) + trial.iti_max_steps
