import numpy as np
import pytest

from analysis.measures import by_theta
from analysis.models import theory
from analysis.models.play import FreePlayer
from analysis.models.waiting import FixedWait
from protocols.spec import load_protocol

THETAS = [0.1, 0.3, 0.5, 0.7, 0.9]


@pytest.mark.parametrize(
    ("theta", "wait", "p_reward", "steps"),
    [(0.1, 3, 0.9934, 11.8248), (0.5, 3, 0.6446, 7.4013), (0.5, 6, 0.9560, 13.6055), (0.9, 6, 0.5721, 7.4941)],
)
def test_closed_form_gives_the_reference_values(theta, wait, p_reward, steps):
    curves = theory.curves(load_protocol("paper-test"), theta)
    assert curves.p_reward[wait - 1] == pytest.approx(p_reward, abs=5e-5)
    assert curves.steps_to_lick[wait - 1] == pytest.approx(steps, abs=5e-5)


@pytest.mark.parametrize(("name", "best"), [("paper-test", [3, 4, 5, 7, 11]), ("mouse", [3, 5, 7, 10, 15])])
def test_best_waits(name, best):
    assert theory.best_wait_steps(load_protocol(name), THETAS).tolist() == best


@pytest.mark.parametrize("name", ["paper-test", "mouse"])
@pytest.mark.parametrize(("theta", "wait"), [(0.0, 1), (0.1, 3), (0.5, 3), (0.9, 6), (0.7, 10)])
def test_closed_form_matches_the_task_played_out(name, theta, wait):
    protocol = load_protocol(name).changed(trial={"min_unsafe_steps": 0})
    curves = theory.curves(protocol, theta)
    (played,) = by_theta(FreePlayer(FixedWait(protocol, wait), 1).play_thetas(np.full(40_000, theta)))
    assert played.mean_wait_steps == wait
    assert played.p_reward == pytest.approx(curves.p_reward[wait - 1], abs=0.008)
    assert played.reward_rate == pytest.approx(curves.reward_rate[wait - 1], rel=0.02)
