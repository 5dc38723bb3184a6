import numpy as np
import pytest

from hardware_sim import mice
from tests.rig.harness import dry_run, short


@pytest.mark.parametrize(
    "sounds",
    [
        {},
        {"nogo": {"kind": "silence"}},
        {"go": {"kind": "noise"}, "timeout": {"kind": "tone", "level_db": 70}},
        {"go": {"frequency_hz": 6000, "level_db": 45}, "nogo": {"kind": "noise"}},
    ],
)
def test_the_mouse_hears_each_cue_as_it_is_logged(data, sounds):
    heard = {}

    def eavesdrop(run, _):
        if "step" not in vars(mind := run.bench.mouse.mind):
            step = mind.step
            mind.step = lambda cue, out: (heard.setdefault(run.bench.speaker.frames // 9600, cue.cue), step(cue, out))

    run = dry_run(data, protocol=short(6, sounds=sounds), each_read=eavesdrop, mouse="impulsive")
    steps = run.session.steps
    assert [heard[int(onset_s / 0.2)] for onset_s in steps.onset_s] == steps.cue.tolist()


def test_it_licks_as_mice_do_and_stops_when_sated(data, monkeypatch):
    monkeypatch.setitem(mice.KINDS, "small", mice.MouseKind(mice.AGENTS["bayes"], mice.Traits(satiation_ul=59)))
    run = dry_run(data, protocol=short(99, limits={"satiation_misses": 3}), mouse="small")
    trials, licks_s = run.session.trials.dropna(subset="lick_s"), run.session.licks.time_s.to_numpy()
    assert (run.status.message, run.status.water_ul) == ("satiation", 60)
    assert 1 / np.median(np.diff(licks_s)) == pytest.approx(7, abs=0.3)
    assert 0.08 < np.median(trials.wait_s - trials.wait_steps * 0.2) < 0.18


@pytest.mark.parametrize("kind", ["naive", "fixed", "diffusion", "oracle", "lstm"])
def test_any_agent_can_be_the_mouse(data, kind):
    assert dry_run(data, protocol=short(5), mouse=kind).status.water_ul >= 6
