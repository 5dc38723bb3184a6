"""Steps a second of both recipes, beside a loop with one eager PyTorch call a step. One core, in CPU time."""

import time

import torch
from torch import nn

from analysis.models.training.learner import Learner, one_fast_thread
from analysis.models.training.recipes import PAPER, RECIPES
from analysis.models.weights import INPUTS, UNITS
from protocols.events import Follows, Outcome
from protocols.rules import DRAW_CUE, advance, lick, new_task, rules_of
from protocols.spec import load_protocol

EAGER_STEPS = 14_000  # one episode of the paper's recipe


def eager_episode(steps: int) -> None:
    """The paper's update as a PyTorch tutorial would write it, but on our compiled task."""
    actor, critic = nn.LSTMCell(INPUTS, UNITS), nn.LSTMCell(INPUTS, UNITS)
    policy, value = nn.Linear(UNITS, 2), nn.Linear(UNITS, 1)
    optimiser = torch.optim.RMSprop(nn.ModuleList([actor, critic, policy, value]).parameters(), PAPER.learning_rate)
    rules = rules_of(load_protocol("paper-train"))
    task = new_task(rules, 1)
    actor_state = critic_state = None
    log_chances, values, rewards = [], [], []
    action = reward = 0
    for _ in range(steps):
        advance(task, rules, DRAW_CUE)
        heard = torch.tensor([[1 - task["cue"], task["cue"], 1 - action, action, reward]], dtype=torch.float32)
        actor_state, critic_state = actor(heard, actor_state), critic(heard, critic_state)
        choice = torch.distributions.Categorical(logits=policy(actor_state[0]))
        sampled = choice.sample()
        action = int(sampled)
        if action and task["outcome"] == Outcome.OPEN:
            lick(task, rules)
        reward = int(task["pending"] == Follows.REWARD)
        log_chances.append(choice.log_prob(sampled))
        values.append(value(critic_state[0])[0])
        rewards.append(reward)
    returns = [values[-1].item()]
    for earned in reversed(rewards[:-1]):
        returns.append(earned + PAPER.discount * returns[-1])
    advantage = torch.tensor(returns[::-1]) - torch.cat(values)
    loss = -(torch.cat(log_chances) * advantage.detach()).mean() + PAPER.critic_weight * advantage.square().mean()
    loss.backward()
    optimiser.step()


def main() -> None:
    with one_fast_thread():
        eager_episode(100)
        started = time.process_time()
        eager_episode(EAGER_STEPS)
        baseline = EAGER_STEPS / (time.process_time() - started)
        print(f"eager loop    {baseline:9,.0f} steps/s")
        for recipe in RECIPES.values():
            learner = Learner(load_protocol(recipe.protocol), recipe, "lstm", 1)
            learner.update()
            started, steps = time.process_time(), learner.steps
            while learner.steps < 2_000_000:
                learner.update()
            speed = (learner.steps - steps) / (time.process_time() - started)
            print(
                f"{recipe.name:5} recipe  {speed:9,.0f} steps/s  {speed / baseline:.0f}× the eager loop (target 200×)"
            )


if __name__ == "__main__":
    main()
