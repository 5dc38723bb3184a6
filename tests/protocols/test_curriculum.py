import pytest

from protocols.curriculum import Performance, load_curriculum
from protocols.errors import UserError
from protocols.spec import load_protocol

SHAPING = load_curriculum()


def good(stage, **changes):
    return Performance(stage, 300, 280, 0.5, 1e-6, True)._replace(**changes)


def bad(stage, **changes):
    return good(stage, cue_use=0.0, cue_use_p=0.5)._replace(**changes)


@pytest.mark.parametrize(
    ("history", "stage", "move", "reason"),
    [
        ([], "spout", "start", "No shaping session"),
        ([good("spout")], "lick-for-water", "on", "30 trials with a lick"),
        ([good("spout", answered=29)], "spout", "stay", "29 trials with a lick, under 30"),
        ([good("wait-full")], "wait-full", "stay", "1 so far"),
        ([good("wait-full")] * 2, "low-theta", "on", "2 sessions in a row"),
        ([good("wait-full"), bad("wait-full"), good("wait-full")], "wait-full", "stay", "1 so far"),
        ([good("wait-longer"), good("wait-full")], "wait-full", "stay", "1 so far"),
        ([good("wait-short", cue_use=1.0, cue_use_p=0.3)], "wait-short", "stay", "deaf mouse"),
        ([good("wait-short", cue_use=0.1)], "wait-short", "stay", "cue use 0.10, under"),
        ([bad("low-theta")] * 2, "low-theta", "stay", "deaf mouse"),
        ([bad("low-theta")] * 3, "wait-full", "back", "Fell short in 3"),
        ([*[good("wait-full")] * 2, *[bad("low-theta")] * 3, good("wait-full")], "wait-full", "stay", "1 so far"),
        ([bad("low-theta", complete=False)] * 3, "low-theta", "stay", "cut short"),
        ([good("low-theta"), bad("low-theta", complete=False), good("low-theta")], "theta-blocks", "on", "Reached"),
        ([good("wait-short"), bad("spout", trials=2)], "wait-longer", "on", "Reached"),
        ([good("theta-blocks")] * 5, "theta-blocks", "stay", "last stage"),
        ([bad("theta-blocks")] * 3, "low-theta", "back", "Fell short"),
        ([bad("spout", answered=0)] * 9, "spout", "stay", "under 30"),
    ],
)
def test_the_next_stage_and_its_reason(history, stage, move, reason):
    advice = SHAPING.advise(history)
    assert (advice.stage.name, advice.move) == (stage, move)
    assert reason in advice.reason


def test_the_time_out_grows_as_its_sound_fades_and_the_last_stage_is_the_full_task():
    protocols = [SHAPING.protocol_of(stage) for stage in SHAPING.stages]
    timeouts_s = [each.trial.timeout_s for each in protocols]
    levels_db = [each.sounds.timeout.level_db for each in protocols if each.sounds.timeout.kind != "silence"]
    assert timeouts_s == sorted(timeouts_s)
    assert len(levels_db) == 3
    assert levels_db == sorted(levels_db, reverse=True)
    assert set(protocols[-1].differences(load_protocol("mouse"))) == {"name", "description"}


def test_a_labs_curriculum_builds_on_the_protocol_beside_it(tmp_path):
    (tmp_path / "task.toml").write_text("[trial]\nreward_ul = 5", encoding="utf-8")
    text = 'protocol = "task.toml"\n[[stages]]\nname = "Only"\n[stages.changes.Trial]\nTimeout-S = 1'
    (tmp_path / "ours.toml").write_text(text, encoding="utf-8")
    curriculum = load_curriculum(tmp_path / "ours.toml")
    trial = curriculum.protocol_of(curriculum.stage("only")).trial
    assert (trial.reward_ul, trial.timeout_s) == (5, 1)


@pytest.mark.parametrize(
    ("first_stage", "message"),
    [
        ('name = "a"\nmove_on = { hit_rate = 0.8 }', "unknown key 'hit_rate'"),
        ('name = "a"\nmove_on = { sessions = 2 }', "no criterion"),
        ('name = "a"', "no move_on"),
        ('name = "Z"\nmove_on = { answered = 1 }', "two stages"),
        ('name = "a"\nmove_on = { answered = 1 }\nchanges = { trial = { timeout_s = 99 } }', "stage 'a'.*timeout_s"),
    ],
)
def test_a_mistake_in_any_stage_is_refused_on_loading(tmp_path, first_stage, message):
    (tmp_path / "ours.toml").write_text(f'[[stages]]\n{first_stage}\n[[stages]]\nname = "z"', encoding="utf-8")
    with pytest.raises(UserError, match=f"ours.toml.*{message}"):
        load_curriculum(tmp_path / "ours.toml")
