import numpy as np
import pytest

from analysis.models import experiments
from analysis.models.play import PLAYED, TRACE
from analysis.models.weights import CURVE, Weights, untrained
from analysis.reproduce.dynamics import stage_updates
from analysis.reproduce.findings import Sizes
from analysis.reproduce.page import PAGE, reproduce
from protocols.events import Phase
from protocols.spec import load_protocol


def test_a_network_that_learnt_nothing_is_reported_as_not_reproducing(tmp_path, monkeypatch):
    monkeypatch.setenv("LOKY_MAX_CPU_COUNT", "1")
    monkeypatch.setattr("analysis.models.decoding._BLOCKS", 8)
    arrays = untrained("lstm", 1) | dict.fromkeys(("decode_safe", "decode_theta"), np.zeros(289))
    arrays["actor.head.bias"][:] = 1, -1
    command = "<by hand>"
    Weights("lstm", arrays, load_protocol("paper-test"), "fast", 1, command, np.zeros(0, CURVE)).save(
        tmp_path / "w.npz"
    )
    claims = reproduce(tmp_path / "out", Sizes(2_000, 500, 10, 1, 2, 200), weights=tmp_path / "w.npz")
    holds = {claim.result: claim.holds for claim in claims}
    assert holds["Eq. 3 equals Eq. 2 integrated over the prior"]
    assert holds["τ* rises with θ, with the ITI in the rate"]
    assert not holds["The LSTM earns nearly the Bayesian rate"]
    page = (tmp_path / "out" / PAGE).read_text(encoding="utf-8")
    assert page.count(">NO<") == sum(not each for each in holds.values())
    assert page.count("<img") == len(list((tmp_path / "out" / "figures").glob("*.svg"))) == 9
    assert "&lt;by hand&gt;" in page


@pytest.mark.parametrize(
    ("low", "high", "updates"),
    [
        ([0, 5, 5, 9, 9, 5, 5], [1, 5, 5, 6, 6, 9, 9], [1, 3, 5]),
        ([0, 5, 5, 5, 5, 5, 5], [1, 5, 5, 7, 8, 9, 9], [1]),
        ([0, 5, 5, 9, 5, 5, 5], [1, 5, 5, 6, 8, 9, 9], [1]),
        ([0] * 7, [1] * 7, []),
    ],
)
def test_stages_count_only_in_order_and_when_they_last(low, high, updates):
    curve = np.zeros((7, 2), CURVE)
    curve["update"], curve["mean_wait_steps"] = np.arange(7)[:, None], np.transpose([low, high])
    assert stage_updates(curve) == updates


def test_a_vector_field_holds_only_that_cues_moves_before_the_lick():
    steps, traces = np.zeros(5, PLAYED), np.zeros(5, TRACE)
    steps["cue"], steps["phase"] = [0, 1, 0, 1, 1], [Phase.ITI, Phase.UNSAFE, Phase.UNSAFE, Phase.SAFE, Phase.ITI]
    traces["p_safe"], traces["theta"] = 1 - np.exp([0, -1, 0, -2, -9]), [0.2, 0.3, 0.4, 0.7, 0.1]
    field = experiments.vector_field(steps, traces, 1, [0, 0.5, 20], [0, 1])
    assert [part[0, 0] for part in field] == pytest.approx([0, 0.3, 1.5, 0.2, 2], abs=1e-6)
    assert field.steps[1, 0] == 0
