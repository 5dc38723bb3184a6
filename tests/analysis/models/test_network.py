import operator

import numpy as np
import pytest
import torch

from analysis.measures import by_theta, reward_rate
from analysis.models import decoding, experiments
from analysis.models.catalog import make_agent
from analysis.models.network import Network
from analysis.models.play import FreePlayer, YokedPlayer
from analysis.models.training.value import prediction_error
from analysis.models.waiting import FixedWait
from analysis.models.weights import SHIPPED, load_weights, read_arrays, shipped_weights, training_note, write_arrays
from protocols.errors import UserError
from protocols.events import Follows, Phase
from protocols.spec import load_protocol

MOUSE = load_protocol()


@pytest.mark.parametrize(("cell", "module"), [("lstm", torch.nn.LSTM), ("rnn", torch.nn.RNN)])
def test_the_kernel_steps_as_torch_does(cell, module):
    arrays = load_weights(shipped_weights(MOUSE, cell)).arrays
    steps = FreePlayer(FixedWait(MOUSE, 4), 1).record([0.6] * 10)[1]
    cue, follows = steps["cue"], steps["follows"]
    inputs = [cue == 0, cue == 1, follows == 0, np.isin(follows, (1, 2)), follows == Follows.REWARD]
    outputs = {}
    for part in ("actor", "critic"):
        network = module(5, 48)
        network.load_state_dict({key: torch.tensor(arrays[f"{part}.cell.{key[:-3]}"]) for key in network.state_dict()})
        hidden = network(torch.tensor(np.transpose(inputs), dtype=torch.float32))[0].detach().numpy()
        outputs[part] = hidden @ arrays[f"{part}.head.weight"].T + arrays[f"{part}.head.bias"]
    trace = YokedPlayer(Network(MOUSE, arrays)).hear(steps)
    assert trace["p_lick"] == pytest.approx(torch.tensor(outputs["actor"]).softmax(1)[:, 1].numpy(), abs=2e-4)
    assert trace["value"] == pytest.approx(outputs["critic"][:, 0], abs=2e-4)


@pytest.mark.parametrize("name", ["mouse", "paper-test"])
def test_shipped_lstm_earns_nearly_the_bayesian_rate_with_waits_that_rise(name):
    protocol = load_protocol(name)
    lstm, bayes = (by_theta(FreePlayer(make_agent(agent, protocol), 2024).play(20_000)) for agent in ("lstm", "bayes"))
    assert reward_rate(lstm) >= 0.98 * reward_rate(bayes)
    assert np.all(np.diff([each.mean_wait_steps for each in lstm]) > 0.5)
    assert training_note(shipped_weights(protocol), protocol) == ""


@pytest.mark.parametrize("wait", [2, 15, 999])
def test_shipped_lstm_follows_a_mouse_that_licks_unlike_itself(wait):
    steps = FreePlayer(FixedWait(MOUSE, wait), 1).record([0.1] * 60 + [0.7] * 60)[1]
    trace = YokedPlayer(make_agent("lstm", MOUSE)).hear(steps)
    low, high = ((steps["theta"] == theta) & (steps["trial"] % 60 > 20) for theta in (0.1, 0.7))
    assert trace["theta"][high].mean() > trace["theta"][low].mean() + 0.2
    assert trace["p_lick"][low & (steps["phase"] != Phase.SAFE)].mean() < 0.03
    late = (steps["phase"] == Phase.SAFE) & (steps["age"] >= 12)
    assert not late.any() or trace["p_lick"][late].mean() > 0.9


def test_prediction_error_is_unbiased_in_its_own_play_and_negative_after_a_premature_lick():
    steps = FreePlayer(make_agent("lstm", MOUSE), 1).record(np.full(1_000, np.nan))[1]
    values = YokedPlayer(make_agent("lstm", MOUSE)).hear(steps)["value"]
    errors = prediction_error(load_weights(shipped_weights(MOUSE)), steps, values)
    assert np.isnan(errors[0])
    assert abs(errors[1:].mean()) < 0.005
    assert errors[steps["follows"] == Follows.PREMATURE].mean() < -1


def test_decoders_never_see_probes_and_hold_on_new_blocks():
    protocol = experiments.paper_protocol(100, probe_share=0.3)
    arrays = load_weights(shipped_weights(protocol)).arrays
    player = FreePlayer(Network(protocol, arrays), 1)
    fitted, held_out = (player.record(np.full(1_500, np.nan))[1] for _ in range(2))
    fitted["theta"][fitted["probe"] == 1] = 100
    decoders = decoding.fit_on_blocks(Network(protocol, arrays), fitted, 1)
    scores = decoding.score(held_out, YokedPlayer(Network(protocol, arrays | decoders)).hear(held_out))
    assert scores.state_accuracy > 0.85
    assert scores.theta_r2 > 0.7


def test_the_note_names_only_what_a_network_can_tell():
    path = shipped_weights(MOUSE)
    same = MOUSE.changed(name="x", trial={"reward_ul": 5}, limits={"trials": 9}, blocks={"thetas": [0.7, 0.1, 0.4]})
    assert training_note(path, same) == ""
    assert "time-out 35 steps (here 20 steps)" in training_note(path, MOUSE.changed(trial={"timeout_s": 4}))
    short = MOUSE.changed(blocks={"min_trials": 50}, trial={"min_unsafe_steps": 2})
    assert training_note(path, short).endswith(
        "block 30–50 trials (here 50 trials); shortest unsafe phase 1 step (here 2 steps)."
    )


@pytest.mark.parametrize("table", ["blocks", "trial"])
def test_the_note_knows_every_key_of_the_task(table):
    """A new key fails here until `weights._task` has it, or it is listed as one that training does not feel."""
    for key, value in getattr(MOUSE, table):
        other = {tuple: lambda _: [0.5], bool: operator.not_, int: lambda n: n + 1, float: lambda x: x + 0.5}[
            type(value)
        ]
        note = training_note(shipped_weights(MOUSE), MOUSE.changed(**{table: {key: other(value)}}))
        assert bool(note) != (key in ("repeats", "lick_free_s", "reward_ul")), key


def test_a_weights_file_does_not_depend_on_todays_defaults(tmp_path):
    load_weights(shipped_weights(MOUSE)).save(tmp_path / "w.npz")
    for path in (tmp_path / "w.npz", *SHIPPED.iterdir()):
        assert {"timeout_s", "hazard_per_step"} <= read_arrays(path)[0]["protocol"]["trial"].keys()


def test_activity_at_some_steps_is_that_of_hearing_them_all():
    steps = FreePlayer(FixedWait(MOUSE, 4), 1).record([0.6] * 5)[1]
    at = steps["phase"] == Phase.SAFE
    whole, some = make_agent("lstm", MOUSE).activity(steps), make_agent("lstm", MOUSE).activity(steps, at)
    assert np.array_equal(some, whole[at])
    readout = load_weights(shipped_weights(MOUSE)).arrays["decode_theta"]
    decoded = YokedPlayer(make_agent("lstm", MOUSE)).hear(steps)["theta"]
    assert np.clip(whole @ readout[:-1] + readout[-1], 0, 1) == pytest.approx(decoded, abs=1e-3)


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda about, arrays: arrays.pop("actor.head.bias"), "actor.head.bias"),
        (lambda about, arrays: arrays["critic.cell.bias_hh"].fill(np.nan), "finite"),
        (lambda about, arrays: about.update(cell="rnn"), "shape"),
        (lambda about, arrays: about.update(format=2), "version"),
        (lambda about, arrays: arrays.update(curve=np.array([print], object)), "damaged"),
    ],
)
def test_damaged_weights_are_refused(tmp_path, damage, message):
    about, arrays = read_arrays(shipped_weights(MOUSE))
    damage(about, arrays)
    write_arrays(tmp_path / "w.npz", about, arrays)
    with pytest.raises(UserError, match=message):
        load_weights(tmp_path / "w.npz")


@pytest.mark.parametrize("length", [0, 5_000])
def test_a_file_cut_short_is_refused(tmp_path, length):
    (tmp_path / "w.npz").write_bytes(shipped_weights(MOUSE).read_bytes()[:length])
    with pytest.raises(UserError, match="damaged"):
        load_weights(tmp_path / "w.npz")
