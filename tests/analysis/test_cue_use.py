import pytest

from analysis.behaviour.cue_use import cue_use
from analysis.models.waiting import FixedWait
from analysis.session import load_session
from hardware_sim.quick_mice import Timer
from hardware_sim.quick_session import quick_session
from protocols.spec import load_protocol

FULL = load_protocol().changed(limits={"trials": 300, "satiation_misses": 0})
SHAPING = FULL.changed(blocks={"thetas": [0]}, trial={"timeout_s": 0, "min_unsafe_steps": 3, "hazard_per_step": 0.3})


@pytest.mark.parametrize("protocol", [FULL, SHAPING], ids=["full", "shaping"])
def test_a_deaf_mouse_wins_what_the_null_predicts_and_a_listener_more(tmp_path, protocol):
    deaf = cue_use(load_session(quick_session(tmp_path, Timer(protocol, 9, 0.2, seed=1), seed=1)))
    assert deaf.rewarded_share > 0.6
    assert deaf.rewarded_share == pytest.approx(deaf.blind_share, abs=0.05)
    assert deaf.p_value > 0.05
    listener = cue_use(load_session(quick_session(tmp_path, FixedWait(protocol), seed=1)))
    assert listener.effect > 0.5
    assert listener.p_value < 1e-6


def test_a_mouse_that_never_licks_shows_no_cue_use(tmp_path):
    protocol = FULL.changed(limits={"trials": 5})
    found = cue_use(load_session(quick_session(tmp_path, FixedWait(protocol, 999), seed=1)))
    assert (found.effect, found.p_value, found.licks) == (0, 1, 0)
