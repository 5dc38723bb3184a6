"""The live view of a record, against the finished record read whole."""

from itertools import pairwise

import numpy as np
import pytest

from analysis import measures, record
from analysis.live.moment import SPAN_S
from analysis.live.preview import preview
from analysis.live.session import Lineup, LiveSession
from analysis.models.bayes import JointBayes
from analysis.models.play import FreePlayer, YokedPlayer
from analysis.models.waiting import FixedWait, Oracle
from analysis.session import load_session
from hardware_sim.quick_session import quick_session
from protocols.events import Event, Kind, Outcome, Phase, Step, Trial
from protocols.spec import Protocol

PROTOCOL = Protocol().changed(limits={"trials": 60}, blocks={"min_trials": 10, "max_trials": 15})


@pytest.fixture(scope="module")
def finished(tmp_path_factory):
    return load_session(quick_session(tmp_path_factory.mktemp("live"), FixedWait(PROTOCOL, 4), seed=3))


def opened(folder, *agents):
    live = LiveSession(folder)
    live.lineup = Lineup(agents)
    live.run_models()
    return live


def written(tmp_path, sample_rate_hz=0.0, **rows):
    folder = record.create(tmp_path, record.Header("m", 1, True, sample_rate_hz=sample_rate_hz), PROTOCOL)
    with record.Writer(folder) as writer:
        writer.append(record.Rows(**rows))
    return folder


def until(rows, start_s, end_s):
    def scored_s(trial):
        return trial.lick_s or next(s.onset_s for s in rows.steps if s.trial == trial.trial and s.phase == Phase.ITI)

    return record.Rows(
        steps=[step for step in rows.steps if start_s <= step.onset_s < end_s],
        trials=[trial for trial in rows.trials if start_s <= scored_s(trial) < end_s],
        licks=[time_s for time_s in rows.licks if start_s <= time_s < end_s],
        events=[event for event in rows.events if start_s <= event.time_s < end_s],
    )


def test_following_a_growing_record_shows_what_replay_shows_at_the_same_time(finished, tmp_path):
    folder = record.create(tmp_path, finished.header, PROTOCOL)
    live, replay = opened(folder, "bayes"), opened(finished.folder, "bayes")
    with record.Writer(folder) as writer:
        for start_s, end_s in pairwise(np.arange(0, replay.history.end_s + 18, 17.3)):
            writer.append(until(finished.rows, start_s, end_s))
            live.frame()
            live.run_models()
            now = live.frame()
            then = replay.frame(now.moment.time_s)
            for part in ("moment", "progress"):
                assert repr(getattr(now, part)) == repr(getattr(then, part))
    assert len(now.progress.outcomes) == 60


def test_the_last_frame_agrees_with_the_session_tables(finished):
    frame, trials = opened(finished.folder, "bayes").frame(), finished.trials
    scored = {name: trials[name].to_numpy(float) for name in ("theta", "wait_steps", "steps")}
    scored["outcome"] = np.array([Outcome[name.upper()] for name in trials["outcome"]])
    assert frame.progress.by_theta["mouse"] == measures.by_theta(scored)
    assert frame.progress.counts[:, Outcome.PREMATURE].sum() == (trials["outcome"] == "premature").sum() > 0
    assert frame.moment.water_ul == finished.water_ul
    licks_s = finished.licks["time_s"].to_numpy() - frame.moment.time_s
    np.testing.assert_allclose(frame.moment.licks_s, licks_s[licks_s > -SPAN_S])
    whole = YokedPlayer(JointBayes(PROTOCOL)).hear(finished.step_array)
    np.testing.assert_allclose(frame.moment.traces["bayes"]["p_safe"], whole["p_safe"][frame.moment.steps["step"]])


def test_free_models_play_the_mouses_thetas_with_the_chosen_latency(finished):
    live = opened(finished.folder, "oracle")
    progress = live.frame().progress
    np.testing.assert_array_equal(progress.recent_waits["oracle"], progress.recent_best_waits)
    live.lineup = Lineup(("oracle",), reaction_steps=2)
    live.run_models()
    progress = live.frame().progress
    assert np.median(progress.recent_waits["oracle"] - progress.recent_best_waits) == 2


def test_models_follow_a_change_of_protocol(finished, tmp_path):
    folder = written(
        tmp_path,
        protocols=[(31, PROTOCOL.changed(trial={"timeout_s": 60}))],
        steps=finished.rows.steps,
        trials=finished.rows.trials,
    )
    before, after = (opened(each, "oracle").frame().progress for each in (finished.folder, folder))
    np.testing.assert_array_equal(after.recent_waits["oracle"], after.recent_best_waits)
    longer = after.recent_best_waits - before.recent_best_waits
    assert not longer[:30].any()
    assert longer[30:].all()


def test_a_voided_trial_leaves_the_plots_from_the_time_of_its_event(finished, tmp_path):
    void = Event(finished.rows.trials[20].start_s, Kind.VOID, "stuck", 5)
    live = opened(written(tmp_path, steps=finished.rows.steps, trials=finished.rows.trials, events=[void]), "oracle")
    assert live.frame(void.time_s - 0.01).progress.outcomes[4] != Outcome.ABORTED
    progress = live.frame(void.time_s).progress
    assert progress.outcomes[4] == Outcome.ABORTED
    assert np.isnan(progress.recent_waits["mouse"][4])
    assert [sum(row.trials for row in rows) for rows in progress.by_theta.values()] == [19, 19]


def test_a_pause_is_a_gap_and_its_aborted_trial_is_not_played_by_free_models(tmp_path):
    steps = [Step(n, 1, 1, onset_s, Phase.UNSAFE, 1, 0.1, 0, False) for n, onset_s in enumerate([0, 0.2])]
    steps.append(Step(2, 1, 1, 10.0, Phase.ITI, 0, 0.1, 3, False))
    aborted = Trial(1, 1, 0.1, 0.0, None, None, "aborted", None, None, 0.0, False, False)
    folder = written(tmp_path, steps=steps, trials=[aborted], events=[Event(0.3, Kind.INTERRUPT, "pause")])
    frame = opened(folder, "oracle").frame(10.1)
    np.testing.assert_allclose(frame.moment.ends_s + 10.1, [0.2, 0.3, 10.1])
    assert np.isnan(frame.progress.recent_waits["oracle"]).all()


def test_the_thinned_signal_keeps_a_one_sample_contact_and_shows_a_gap(tmp_path):
    volts = np.zeros(20_000)
    volts[12_345] = 4.0
    folder = written(tmp_path, 1000.0, signal=[(0.0, volts), (25.0, np.zeros(10_000))])
    times_s, drawn = opened(folder).frame().moment.signal
    assert np.nanmax(drawn) == 4
    assert times_s[np.nanargmax(drawn)] + 35 == pytest.approx(12.345, abs=0.05)
    np.testing.assert_array_equal(np.isnan(drawn), (times_s > -15) & (times_s < -10))


def test_a_model_that_cannot_run_is_named_and_the_others_go_on(finished):
    live = opened(finished.folder, "bays", "bayes")
    assert "Did you mean 'bayes'" in live.failures["bays"]
    assert list(live.frame().moment.traces) == ["bayes"]


def test_the_preview_agrees_with_an_oracle_that_plays_the_protocol():
    protocol = Protocol().changed(blocks={"thetas": [0.7]}, trial={"min_unsafe_steps": 0}, limits={"time_s": 1800})
    played, seen = FreePlayer(Oracle(protocol), seed=1).play(20_000), preview(protocol)
    trial_s = played["steps"].mean() * protocol.step_s
    assert seen.trial_s[0] == pytest.approx(trial_s, rel=0.02)
    assert seen.limit == "time"
    rewards = 1800 / trial_s * (played["outcome"] == Outcome.REWARDED).mean()
    assert seen.session_water_ul == pytest.approx(3 * rewards, rel=0.02)
