import shutil
from datetime import time

import pytest

from analysis import record
from protocols.errors import UserError
from protocols.events import Event, Kind
from rig.care import welfare, wording
from rig.care.days import Diary
from rig.care.lab import Lab, save_lab
from rig.care.register import Register
from rig.care.shaping import propose
from rig.care.vet_log import write_vet_log
from tests.rig.care.colony import add_mouse, ago, store_session


@pytest.fixture(autouse=True)
def mouse(data):
    """Its limit is 80% of 25 g, plus the implant: 21 g."""
    return add_mouse(data, implant_g=1)


def today(data):
    return Diary(data, "M1").today()


def test_a_mouse_runs_at_the_limit_and_not_below_it(data):
    welfare.weigh(data, "m1", 21)
    assert welfare.fit_to_run(data, "M1").percent == 80
    welfare.weigh(data, "M1", 20.99)
    with pytest.raises(welfare.Underweight, match=r"79\.9%"):
        welfare.fit_to_run(data, "M1")


def test_the_limit_is_the_labs(data):
    save_lab(data, Lab(weight_limit_percent=85))
    assert welfare.weigh(data, "M1", 22).underweight
    (data / "lab.toml").write_bytes(b"")
    with pytest.raises(UserError, match="no settings"):
        welfare.fit_to_run(data, "M1")


def test_a_mouse_needs_a_baseline_and_a_weight_of_today(data):
    welfare.weigh(data, "M1", 24, ago(1))
    with pytest.raises(UserError, match="not been weighed today"):
        welfare.fit_to_run(data, "M1")
    add_mouse(data, "M2", baseline_g=None)
    welfare.weigh(data, "M2", 24)
    with pytest.raises(UserError, match="no baseline"):
        welfare.fit_to_run(data, "M2")


def test_only_a_signed_override_passes_the_stop_and_only_at_that_weight(data):
    welfare.weigh(data, "M1", 20.5)
    welfare.weigh(data, "M1", 22)
    for person, reason in ((" ", "vet agreed"), ("AB", "")):
        with pytest.raises(UserError, match="override needs"):
            welfare.override(data, "M1", person, reason)
    with pytest.raises(welfare.Underweight):
        welfare.fit_to_run(data, "M1")
    welfare.override(data, "M1", "AB", "vet agreed")
    assert welfare.fit_to_run(data, "M1").underweight
    welfare.weigh(data, "M1", 20.1)
    with pytest.raises(welfare.Underweight):
        welfare.fit_to_run(data, "M1")


def test_a_mistyped_weight_is_struck_out_and_stays_in_the_log(data):
    welfare.weigh(data, "M1", 14)
    welfare.weigh(data, "M1", 14)
    welfare.weigh(data, "M1", 24)
    welfare.strike_out(data, "M1", today(data).entries[0].number, "typo")
    assert welfare.fit_to_run(data, "M1").weight_g == 24
    assert "Weighed 14.0 g, struck out: typo" in next(wording.log_rows(Diary(data, "M1"))).remarks


def test_implausible_weights_are_queried_and_impossible_ones_refused(data):
    assert "164% of M1's baseline" in welfare.weight_queries(data, "M1", 42)[0]
    welfare.weigh(data, "M1", 24, ago(1))
    assert welfare.weight_queries(data, "M1", 23) == []
    assert "12% less" in welfare.weight_queries(data, "M1", 21.1)[0]
    for weight_g in (240, 0.024, float("nan")):
        with pytest.raises(UserError, match="not the weight of a mouse"):
            welfare.weigh(data, "M1", weight_g)


def test_a_second_run_is_queried_but_not_after_a_test_drop_or_a_dry_run(data):
    store_session(data, day=ago(1))
    store_session(data, rewards=0, manual_ul=3)
    store_session(data, simulated=True)
    assert welfare.run_queries(data, "M1") == []
    store_session(data)
    assert "already run today" in welfare.run_queries(data, "M1")[0]


def test_a_days_water_is_rewards_manual_drops_and_top_ups_with_crashes_and_without_dry_runs(data):
    welfare.confirm_test_drop(data, "box 1")
    store_session(data, rewards=100, manual_ul=21)
    store_session(data, rewards=50, end=None)
    store_session(data, simulated=True)
    shutil.copytree(store_session(data, simulated=True), data / "sessions" / "M1" / "misplaced")
    store_session(data, day=ago(1))
    day = welfare.top_up(data, "M1", 0.2)
    assert (day.water_ml, day.owed_ml) == (0.671, 0.33)
    assert welfare.top_up(data, "M1", day.owed_ml).owed_ml == 0


def test_water_follows_a_session_that_is_still_being_written(data):
    welfare.confirm_test_drop(data, "Box 1")
    folder = store_session(data, rewards=100, end=None)
    with record.Writer(folder) as writer:
        for expected_ml in (0.31, 0.32):
            writer.append(record.Rows(events=[Event(500, Kind.VALVE, "auto", 101, 10.0)]))
            assert today(data).water_ml == expected_ml


def test_water_needs_that_days_test_drop_on_that_rig(data):
    store_session(data, rig="Box 2")
    store_session(data, rig="Box 2", day=ago(1))
    welfare.confirm_test_drop(data, "Box 1")
    assert (today(data).water_ml, today(data).unconfirmed_ml, today(data).owed_ml) == (0, 0.6, 1)
    welfare.confirm_test_drop(data, "Box 2")
    assert today(data).water_ml == 0.6
    assert Diary(data, "M1").on(ago(1)).water_ml == 0


@pytest.mark.parametrize(("came", "water_ml"), [(True, 0.18), (False, 0)])
@pytest.mark.parametrize("end", ["satiation", "stopped", None])
def test_after_an_early_stop_in_licking_water_counts_only_once_confirmed(data, end, came, water_ml):
    welfare.confirm_test_drop(data, "Box 1")
    folder = store_session(data, rewards=60, misses=15, end=end)
    assert today(data).water_ml == 0
    assert "check the spout" in today(data).to_do
    day = welfare.confirm_water(data, "M1", folder.name, came)
    assert (day.water_ml, day.unconfirmed_ml) == (water_ml, 0)
    assert welfare.needs_test_drop(data, "Box 1") != came


@pytest.mark.parametrize("morning_drop", [False, True])
def test_a_drop_after_clearing_the_spout_vouches_only_for_later_sessions(data, morning_drop):
    if morning_drop:
        welfare.confirm_test_drop(data, "Box 1")
    times = {"before": time(0), "M1": time(0, 0, 1), "unawares": time(0, 0, 2), "after": time(23, 59, 59)}
    for name in ("before", "unawares", "after"):
        add_mouse(data, name)
        store_session(data, name, at=times[name])
    welfare.confirm_water(data, "M1", store_session(data, rewards=60, misses=15, at=times["M1"]).name, came=False)
    assert Diary(data, "after").today().water_ml == 0
    welfare.confirm_test_drop(data, "Box 1")
    assert [Diary(data, name).today().water_ml for name in times] == [0.6 * morning_drop, 0, 0, 0.6]


def test_a_session_that_was_another_mouses_is_struck_out_of_its_water_and_its_shaping(data):
    welfare.confirm_test_drop(data, "Box 1")
    folder = store_session(data, rewards=400, protocol="spout")
    assert (today(data).owed_ml, propose(data, "M1").move) == (0, "on")
    day = welfare.strike_out(data, "M1", folder.name, "M2 was in the rig")
    assert (day.owed_ml, day.was_run, propose(data, "M1").move) == (1, False, "start")
    assert not welfare.needs_test_drop(data, "Box 1")
    assert welfare.strike_out(data, "M1", day.entries[0].number, "it was M1 after all").owed_ml == 0


def test_a_blocked_spout_does_not_move_a_mouse_back(data):
    folders = [store_session(data, rewards=10, misses=15, protocol="lick-for-water", day=ago(days)) for days in (1, 0)]
    assert propose(data, "M1").move == "back"
    welfare.confirm_water(data, "M1", folders[1].name, came=False)
    assert propose(data, "M1").move == "stay"


def test_a_top_up_that_looks_mistyped_or_another_mouses_is_queried(data):
    assert welfare.top_up_queries(data, "M1", 1.2) == []
    assert "twice" in welfare.top_up_queries(data, "M1", 4)[0]
    assert "365 days ago" in welfare.top_up_queries(data, "M1", 1, ago(365))[0]
    welfare.top_up(data, "M1", 0.5)
    assert welfare.top_up_queries(data, "M1", 0.5) == []
    welfare.top_up(data, "M1", 0.5)
    assert "already has a top-up" in welfare.top_up_queries(data, "M1", 0.5)[0]


def test_missed_water_and_a_low_weight_are_carried_into_today_until_seen_to(data):
    def left_over():
        return Diary(data, "M1").left_over()

    assert left_over() == []
    welfare.top_up(data, "M1", 1, ago(3))
    welfare.weigh(data, "M1", 20, ago(3))
    assert left_over() == [f"below the limit on {ago(3)}", "no water recorded for 2 days"]
    assert wording.colony([Diary(data, "M1")]).startswith("1 overdue")
    welfare.weigh(data, "M1", 21.5)
    welfare.top_up(data, "M1", 0.6, ago(1))
    assert left_over() == ["0.40 ml short yesterday"]
    welfare.top_up(data, "M1", 1)
    assert left_over() == []


def test_a_baseline_far_under_the_mouses_weight_is_to_be_checked(data):
    add_mouse(data, "M2", baseline_g=19)
    assert "check its baseline" in welfare.weigh(data, "M2", 24).to_do
    assert "check its baseline" not in welfare.weigh(data, "M1", 26).to_do


def test_water_is_doubted_after_the_engines_alarm_however_much_follows(data):
    welfare.confirm_test_drop(data, "Box 1")
    with record.Writer(store_session(data, rewards=400)) as writer:
        writer.append(record.Rows(events=[Event(50, Kind.STOPPED_EARLY)]))
    assert (today(data).water_ml, today(data).unconfirmed_ml) == (0, 1.2)


def test_a_mouse_that_stops_after_its_fill_is_sated(data):
    welfare.confirm_test_drop(data, "Box 1")
    store_session(data, rewards=300, misses=15, end="satiation")
    assert today(data).water_ml == 0.9


def test_a_session_that_was_read_once_counts_after_it_is_archived_or_damaged(data):
    welfare.confirm_test_drop(data, "Box 1")
    archived, damaged = store_session(data, rewards=100), store_session(data, rewards=100)
    assert today(data).water_ml == 0.6
    shutil.rmtree(archived)
    (damaged / record.FILE_NAME).write_bytes(b"not a database" * 100)
    assert today(data).water_ml == 0.6


def test_two_mice_whose_names_share_a_folder_keep_their_own_water(data):
    welfare.confirm_test_drop(data, "Box 1")
    for name, rewards in (("a/1", 100), ("a.1", 10)):
        add_mouse(data, name)
        store_session(data, name, rewards)
    assert [Diary(data, name).today().water_ml for name in ("a/1", "a.1")] == [0.3, 0.03]


def test_free_water_owes_nothing_from_the_day_that_it_starts(data):
    Register(data).edit("M1", status="free")
    assert (today(data).owed_ml, today(data).to_do) == (0, [])
    assert Diary(data, "M1").on(ago(1)).owed_ml == 1
    assert "free water" in welfare.run_queries(data, "M1")[0]


def test_the_vets_log_shows_every_exception_with_users_text_as_text(data, tmp_path):
    welfare.weigh(data, "M1", 23, ago(5))
    welfare.top_up(data, "M1", 0.6, ago(5))
    welfare.weigh(data, "M1", 20)
    welfare.override(data, "M1", "AB", "<script>x</script>")
    Register(data).edit("M1", baseline_g=24.9)
    store_session(data, rewards=60, misses=15)
    write_vet_log([Diary(data, "M1")], tmp_path / "log.html")
    page = (tmp_path / "log.html").read_text(encoding="utf-8")
    for expected in (
        "0.40 ml short",
        f"{ago(4)} to {ago(1)}",
        "Below the limit of 80%",
        "overridden at 20.0 g: &lt;script&gt;x&lt;/script&gt; (AB)",
        "Baseline changed from 25 g to 24.9 g",
        "0.18 ml from 00:00 is not counted",
        "<img",
    ):
        assert expected in page
