import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from analysis.sync import align
from protocols.errors import UserError


def train(seed, pulses=3000):
    return np.cumsum(np.random.default_rng(seed).uniform(0.5, 1.5, pulses))


@given(st.integers(0, 99), st.floats(-0.005, 0.005), st.floats(-1e4, 1e4), st.sampled_from([1e-4, 1 / 30]))
def test_a_late_drifting_recorder_that_drops_pulses(seed, drift, offset_s, frame_s):
    ours, random = train(seed), np.random.default_rng(seed)
    seen = ours[700:2500][random.random(1800) > 0.05]
    found = align(ours, np.round((offset_s + (1 + drift) * seen) / frame_s) * frame_s)
    assert found.matched == len(seen)
    assert found.to_recorder(ours) == pytest.approx(offset_s + (1 + drift) * ours, abs=0.003)
    assert found.to_session(found.to_recorder(ours)) == pytest.approx(ours)


@pytest.mark.parametrize("theirs", [train(2), train(1) * 1000, train(1)[:10], np.arange(500.0)])
def test_other_pulses_are_refused(theirs):
    with pytest.raises(UserError):
        align(train(1), theirs)
