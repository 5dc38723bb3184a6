import pytest

from protocols.errors import UserError
from rig.care import welfare, wording
from rig.care.changes import edit, set_status
from rig.care.days import Diary, diaries
from rig.care.vet_log import write_vet_log
from rig.care.weight_chart import weight_chart
from tests.rig.care.colony import add_mouse, ago


@pytest.fixture(autouse=True)
def mouse(data):
    return add_mouse(data)


def statuses(data, *days_ago):
    return [Diary(data, "M1").on(ago(days)).status for days in days_ago]


def percents(data):
    return [day.percent for day in Diary(data, "M1").days() if day.percent]


@pytest.mark.parametrize("change", [{"baseline_g": "22"}, {"implant_g": 0}])
def test_a_lower_limit_lifts_a_stop_only_with_a_name_and_a_reason(data, change):
    edit(data, "M1", ago(0), implant_g=1)
    welfare.weigh(data, "M1", 20.5)
    for person, reason in (("", ""), ("AB", " "), ("", "typo")):
        with pytest.raises(UserError, match="lowers M1's weight limit from 21"):
            edit(data, "M1", ago(0), person, reason, **change)
    with pytest.raises(UserError, match="no weight limit"):
        edit(data, "M1", ago(0), baseline_g=None)
    edit(data, "M1", ago(0), "AB", "typo", **change)
    welfare.fit_to_run(data, "M1")
    assert "typo (AB)" in next(wording.log_rows(Diary(data, "M1"))).remarks


def test_earlier_days_keep_their_baseline_unless_the_change_is_dated_back(data):
    for days in (4, 2, 0):
        welfare.weigh(data, "M1", 19, ago(days))
    edit(data, "M1", ago(0), "AB", "new baseline", baseline_g=20)
    assert percents(data) == [76, 76, 95]
    assert weight_chart(Diary(data, "M1")).levels[1].weights_g == [20, 20, 20, 20, 16, 16]
    with pytest.raises(UserError, match="lowers"):
        edit(data, "M1", ago(2), baseline_g=20)
    edit(data, "M1", ago(2), "AB", "since then", baseline_g=20)
    assert percents(data) == [76, 95, 95]
    assert f"since then (AB, entered {ago(0)})" in list(wording.log_rows(Diary(data, "M1")))[2].remarks


def test_a_first_baseline_and_implant_hold_for_every_day(data):
    add_mouse(data, "M2", baseline_g=None)
    welfare.weigh(data, "M2", 21, ago(9))
    edit(data, "M2", ago(0), baseline_g=25, implant_g=1)
    assert Diary(data, "M2").on(ago(9)).percent == 80


def test_free_water_with_a_last_day_ends_by_itself_or_when_the_mouse_is_restricted(data):
    set_status(data, ["M1"], "free", ago(1), ago(-2))
    set_status(data, ["M1"], "free", ago(-6), ago(-7))
    assert statuses(data, 2, 1, -2, -3) == ["restricted", "free", "free", "restricted"]
    set_status(data, ["M1"], "restricted", ago(0))
    assert statuses(data, 1, 0, -2, -6) == ["free", "restricted", "restricted", "free"]
    assert [row.day for row in wording.log_rows(Diary(data, "M1"))] == [str(ago(1)), str(ago(0))]


def test_a_death_is_dated_needs_its_reason_and_can_be_undone(data, tmp_path):
    add_mouse(data, "M2")
    welfare.top_up(data, "M1", 1, ago(4))
    with pytest.raises(UserError, match="reason"):
        set_status(data, ["M1"], "retired", ago(3))
    set_status(data, ["M1"], "retired", ago(3), reason="found dead")
    assert statuses(data, 4, 3, 0) == ["restricted", "retired", "retired"]
    assert not any(row.alarming for row in wording.log_rows(Diary(data, "M1")))
    assert welfare.top_up_queries(data, "M1", 1) == ["M1 is retired."]
    for since, listed in ((ago(3), True), (ago(2), False)):
        write_vet_log(diaries(data), tmp_path / "log.html", since)
        assert ("<h2>M1" in (tmp_path / "log.html").read_text(encoding="utf-8")) == listed
    set_status(data, ["M1"], "restricted", ago(3))
    assert statuses(data, 4, 3, 0) == ["restricted"] * 3


@pytest.mark.parametrize(
    ("names", "status", "since", "until"),
    [
        (["M1", "M9"], "free", 0, None),
        (["M1", "gone"], "free", 0, -1),
        (["M1"], "free", -1, None),
        (["M1"], "free", 0, -365),
        (["M1"], "free", 0, 1),
        (["M1"], "restricted", 0, -1),
        (["M1"], "dead", 0, None),
    ],
)
def test_a_mistaken_status_changes_no_mouse(data, names, status, since, until):
    add_mouse(data, "gone", status="retired")
    with pytest.raises(UserError):
        set_status(data, names, status, ago(since), None if until is None else ago(until))
    assert Diary(data, "M1").entries == []
