import re
from pathlib import Path

import numpy as np
import pytest

from analysis.measures import by_theta
from analysis.models.catalog import AGENTS, make_agent, session_agent
from analysis.models.network import Network
from analysis.models.play import FreePlayer, YokedPlayer
from analysis.models.waiting import FixedWait
from analysis.models.weights import shipped_weights
from analysis.record import WEIGHTS_FILE
from protocols.errors import UserError
from protocols.events import Follows, Outcome
from protocols.spec import load_protocol

MOUSE = load_protocol()
OWN = """
from analysis.models.agent import P_LICK, Agent

class Patient(Agent):
    run = 0

    def step(self, heard, out):
        self.run = self.run + 1 if heard.cue else 0
        out[P_LICK] = self.run >= 6
"""


def test_recorded_steps_are_the_ones_played():
    player = FreePlayer(make_agent("bayes", MOUSE), 4)
    (first, first_steps), (second, second_steps) = player.record(np.full(60, np.nan)), player.record([0.2] * 40)
    trials, steps = np.concatenate([first, second]), np.concatenate([first_steps, second_steps])
    assert np.bincount(steps["trial"])[1:].tolist() == trials["steps"].tolist()
    assert (steps["follows"] == Follows.REWARD).sum() == (trials["outcome"] == Outcome.REWARDED).sum()
    licks = np.flatnonzero(np.isin(steps["follows"], (Follows.REWARD, Follows.PREMATURE))) - 1
    assert len(licks) == 100
    assert np.all(YokedPlayer(make_agent("bayes", MOUSE)).hear(steps)["p_lick"][licks] == 1)


@pytest.mark.parametrize("name", AGENTS)
def test_yoked_traces_do_not_depend_on_how_the_steps_arrive(name):
    steps = FreePlayer(FixedWait(MOUSE, 5), 1).record([0.4] * 20)[1]
    protocols = [(1, MOUSE), (10, MOUSE.changed(trial={"timeout_s": 2}))]
    whole, player = YokedPlayer(make_agent(name, MOUSE)).hear(steps, protocols), YokedPlayer(make_agent(name, MOUSE))
    pieces = np.concatenate([player.hear(piece, protocols) for piece in np.array_split(steps, 37)])
    np.testing.assert_array_equal(pieces.tolist(), whole.tolist())
    assert np.all((whole["p_lick"] >= 0) & (whole["p_lick"] <= 1))


@pytest.mark.parametrize("name", AGENTS)
def test_only_the_oracle_is_told_theta(name):
    steps = FreePlayer(FixedWait(MOUSE, 5), 1).record([0.1] * 20)[1]
    told = YokedPlayer(make_agent(name, MOUSE)).hear(steps)["p_lick"]
    steps["theta"], steps["phase"] = 0.9, 0
    assert np.array_equal(told, YokedPlayer(make_agent(name, MOUSE)).hear(steps)["p_lick"]) == (name != "oracle")


def test_a_reaction_time_delays_the_lick():
    (played,) = by_theta(FreePlayer(FixedWait(MOUSE, 3), 1, reaction_steps=2).play_thetas([0.0] * 50))
    assert played.mean_wait_steps == 5


def test_free_trials_do_not_depend_on_how_many_are_asked_for_at_once():
    whole, single = (FreePlayer(FixedWait(MOUSE, 1), 1, reaction_steps=3) for _ in range(2))
    assert whole.play(100).tolist() == np.concatenate([single.play(1) for _ in range(100)]).tolist()


@pytest.mark.parametrize("thetas", [[40], [0.1, -0.1], 0.4])
def test_a_theta_that_is_no_chance_is_refused(thetas):
    with pytest.raises(UserError, match="from 0 to 1"):
        FreePlayer(FixedWait(MOUSE, 3), 1).play_thetas(thetas)


def test_a_session_keeps_its_own_network(tmp_path):
    other = load_protocol("paper-test")
    (tmp_path / WEIGHTS_FILE).write_bytes(shipped_weights(other).read_bytes())
    stored = session_agent("lstm", tmp_path, MOUSE)
    assert isinstance(stored, Network)
    assert np.array_equal(stored.state.actor, make_agent("lstm", other).state.actor)
    assert not np.array_equal(stored.state.actor, session_agent("lstm", tmp_path / "none", MOUSE).state.actor)


def test_the_manuals_examples_run(tmp_path, capsys):
    manual = (Path(__file__).parents[3] / "docs" / "models.md").read_text(encoding="utf-8")
    agent, tour = re.findall(r"```python\n(.*?)```", manual, re.DOTALL)
    (tmp_path / "patient.py").write_text(agent, encoding="utf-8")
    assert FreePlayer(make_agent(tmp_path / "patient.py", MOUSE), 1).play_thetas([0.0])["wait_steps"] == 6
    exec(tour, {})
    assert capsys.readouterr().out.startswith("[ 3  5 11]")


def test_a_labs_own_agent_plays_like_the_built_in_one(tmp_path):
    (tmp_path / "patient.py").write_text(OWN, encoding="utf-8")
    own = FreePlayer(make_agent(tmp_path / "patient.py", MOUSE), 1).play(50)
    assert own.tolist() == FreePlayer(FixedWait(MOUSE, 6), 1).play(50).tolist()


@pytest.mark.parametrize(
    ("source", "message"),
    [
        (None, "There is no file"),
        ("x = 1", "defines 0 agents"),
        ("def (", "SyntaxError"),
        (OWN.replace(">= 6", "/ 0"), "line 9: ZeroDivisionError"),
        (OWN.replace("out[P_LICK] =", "_ ="), "chance from 0 to 1"),
        (OWN.replace("out[P_LICK] = self.run >= 6", "if heard.follows: out[P_LICK] = 0"), "chance from 0 to 1"),
    ],
)
def test_a_mistake_in_a_labs_agent_is_named(tmp_path, source, message):
    if source:
        (tmp_path / "own.py").write_text(source, encoding="utf-8")
    with pytest.raises(UserError, match=message):
        FreePlayer(make_agent(tmp_path / "own.py", MOUSE), 1).play(1)
