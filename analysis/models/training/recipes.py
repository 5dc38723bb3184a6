"""The two ways to train a network."""

from dataclasses import dataclass, replace

from protocols.errors import unknown


@dataclass(frozen=True)
class Recipe:
    name: str
    protocol: str  # unless the user names another
    updates: int
    environments: int
    episode_steps: int  # an update sees this many steps of each environment, or, if 0,
    episode_trials: int  # this many trials at one θ
    optimiser: str  # a class of torch.optim
    learning_rate: float
    discount: float
    critic_weight: float
    anneal: bool = False  # the learning rate and exploration fall to 0
    by_trial: bool = False  # a return is one trial's reward less the cost of its time
    memory_steps: int = 0  # an LSTM starts with time constants up to this; 0 is torch's initialisation
    exploration: float = 0.0  # weight of −log P(lick) − log P(no lick)
    idle_lick_cost: float = 0.0  # of a lick between trials, in rewards
    mouse_share: float = 0.0  # of trials on which a stand-in mouse licks early, holds back or pauses


PAPER = Recipe(
    name="paper",
    protocol="paper-train",
    updates=5000,
    environments=1,
    episode_steps=0,
    episode_trials=500,
    optimiser="RMSprop",
    learning_rate=1e-4,
    discount=0.995,
    critic_weight=0.05,
)
FAST = Recipe(
    name="fast",
    protocol="mouse",
    updates=5_000,
    environments=32,
    episode_steps=128,
    episode_trials=0,
    optimiser="Adam",
    learning_rate=3e-3,
    discount=1.0,
    critic_weight=0.5,
    anneal=True,
    by_trial=True,
    memory_steps=200,
    exploration=0.002,
    idle_lick_cost=0.005,
    mouse_share=0.1,
)
RECIPES = {recipe.name: recipe for recipe in (FAST, PAPER)}
# A.2.1 slows the vanilla RNN down to keep it stable; so must the fast recipe.
_RNN_LEARNING_RATES = {"paper": 1e-5, "fast": 1.5e-3}


def recipe_for(name: str, cell: str, updates: int | None = None) -> Recipe:
    if name not in RECIPES:
        raise unknown("recipe", name, RECIPES)
    recipe = RECIPES[name]
    rate = _RNN_LEARNING_RATES[name] if cell == "rnn" else recipe.learning_rate
    return replace(recipe, learning_rate=rate, updates=updates or recipe.updates)
