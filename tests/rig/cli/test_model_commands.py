import json
import re
import subprocess
import sys

import pytest

from analysis.models.catalog import AGENTS
from analysis.models.weights import load_weights, shipped_weights
from protocols.spec import load_protocol
from rig.cli import main


@pytest.fixture
def run(monkeypatch, capsys):
    """The command line in this process, which has compiled the kernels already: (exit code, stdout, stderr)."""

    def call(*arguments):
        monkeypatch.setattr(sys, "argv", ["cuerig", *map(str, arguments)])
        with pytest.raises(SystemExit) as ended:
            main()
        return ended.value.code, *capsys.readouterr()

    return call


def test_theory(run):
    found = json.loads(run("theory", "--protocol", "paper-test", "--theta", 0.5, "--json")[1])
    assert found["best_wait_steps"] == 5
    expected = {"wait_steps": 3, "p_reward": 0.6446, "steps_to_lick": 7.4013, "reward_rate": 0.6446 / 22.4013}
    assert found["curve"][2] == pytest.approx(expected, abs=1e-4)
    assert "is 6 steps (1.2 s)" in run("theory", "--theta", 0.4)[1]


@pytest.mark.parametrize("agent", [name.upper() for name in AGENTS])
def test_simulate(run, agent):
    first, again, other = (run("simulate", "--agent", agent, "--trials", 600, "--seed", s, "--json") for s in (1, 1, 2))
    assert first == again != other
    found = json.loads(first[1])
    assert 0.02 < found["reward_rate"] < 0.026
    assert [each["theta"] for each in found["by_theta"]] == [0.1, 0.4, 0.7]
    assert {"reward_rate", "mean_wait_steps", "p_reward"} < set(found["by_theta"][0])


def test_theory_says_what_it_leaves_out(run):
    assert "of 4 steps" in run("theory", "--protocol", "paper-train", "--theta", 0.5)[2]
    assert run("theory", "--theta", 0.5)[2] == ""
    assert "is 1 step (" in run("theory", "--theta", 0)[1]


def test_help_names_every_agent(run):
    assert set(AGENTS) <= set(re.findall(r"\w+", run("simulate", "--help")[1]))


def test_a_long_simulation_shows_progress(run, monkeypatch):
    whole = run("simulate", "--agent", "bayes", "--trials", 250)[1]
    monkeypatch.setattr("rig.cli.models._PIECE_TRIALS", 100)
    _, out, err = run("simulate", "--agent", "bayes", "--trials", 250)
    assert out == whole and "200 of 250" in err


def test_simulate_says_when_a_network_was_trained_on_another_task(run):
    code, out, err = run("simulate", "--agent", "lstm", "--protocol", "paper-train", "--trials", 5)
    assert code == 0 and "Reward rate" in out and "window 100 steps (here 35 steps)" in err


def test_the_lstm_runs_without_torch():
    script = "import sys; sys.modules['torch'] = None; from rig.cli import main; main()"
    command = [sys.executable, "-c", script, "simulate", "--agent", "lstm", "--trials", "50", "--json"]
    assert json.loads(subprocess.run(command, capture_output=True, check=True).stdout)["reward_rate"] > 0.02


def test_train_writes_each_seed_and_a_curve(run, tmp_path, monkeypatch):
    monkeypatch.setenv("LOKY_MAX_CPU_COUNT", "1")
    monkeypatch.setattr("analysis.models.decoding._BLOCKS", 8)
    code, out, err = run("train", "--seed", 3, "--seeds", 2, "--updates", 2, "--out", tmp_path / "w.npz")
    assert code == 0 and "100%" in err
    assert [load_weights(line).seed for line in out.splitlines()] == [3, 4]
    assert (tmp_path / "w-curve.png").read_bytes().startswith(b"\x89PNG")
    assert run("simulate", "--agent", "lstm", "--weights", tmp_path / "w-seed3.npz", "--trials", 5)[0] == 0


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["theory", "--theta", "nan"], "from 0 to 0.99"),
        (["simulate", "--agent", "bays"], "Did you mean 'bayes'"),
        (["simulate", "--agent", "lstm", "--weights", "absent.npz"], "Cannot read absent.npz"),
        (["simulate", "--agent", "bayes", "--weights", "w.npz"], "has no weights"),
        (["simulate", "--agent", "rnn", "--weights", shipped_weights(load_protocol())], "Use the agent lstm"),
        (["train", "--recipe", "quick", "--out", "w.npz"], "fast, paper"),
    ],
)
def test_a_mistake_exits_2_with_its_remedy(run, arguments, message):
    code, out, err = run(*arguments)
    assert (code, out) == (2, "") and message in err
