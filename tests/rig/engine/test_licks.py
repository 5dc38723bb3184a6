import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from rig.devices.config import Lick
from rig.engine.licks import LickDetector
from tests.rig.harness import dry_run, short


@given(st.integers(0, 999), st.sampled_from(["rising", "falling"]), st.integers(1, 200))
def test_detection_equals_a_plain_reading_of_the_rule(seed, polarity, read):
    random = np.random.default_rng(seed)
    levels = np.repeat(random.choice([0, 0, 2.2, 2.5, 4], 300), random.integers(1, 25, 300))
    levels[0], expected, touching = 0, [], False
    for sample, level in enumerate(levels):
        if touching:
            touching = not (levels[max(sample - 3, 0) : sample + 1] < 2).all()
        elif level >= 2.5:
            touching = True
            if not expected or sample - expected[-1] >= 45:
                expected.append(sample)
    sign = 1 if polarity == "rising" else -1
    detector = LickDetector(Lick(polarity=polarity, threshold_v=2.5 * sign), 1000)
    found = [each for at in range(0, len(levels), read) for each in detector.detect(sign * levels[at : at + read])]
    assert found == [sample / 1000 for sample in expected]


def test_a_touch_that_is_there_from_the_start_is_no_lick():
    assert LickDetector(Lick(), 1000).detect(np.repeat([5.0, 0, 5], 100)) == [0.2]


def test_scripted_licks_come_out_as_an_independent_debounce_gives_them(data):
    gaps_s = np.random.default_rng(0).choice([0.01, 0.02, 0.04, 0.05, 0.06, 0.14, 0.14, 0.14, 2], 400)
    times_s, expected = np.round(np.cumsum(gaps_s), 2).tolist(), []
    for time_s in times_s:
        if not expected or time_s - expected[-1] >= 0.045:
            expected.append(time_s)
    run = dry_run(data, protocol=short(600, limits={"time_s": times_s[-1]}), lick_times_s=times_s)
    assert np.allclose(run.session.licks.time_s, expected, atol=1e-9, rtol=0)
    assert run.status.message == "time limit"
