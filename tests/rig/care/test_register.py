import random
import shutil
import sqlite3
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from datetime import date
from pathlib import Path

import pytest

from protocols.errors import UserError
from protocols.spec import Protocol
from rig.care import welfare
from rig.care.days import Diary
from rig.care.register import FILE_NAME, FORMAT_VERSION, Register
from rig.care.subject import Subject, subject_from
from tests.rig.care.colony import add_mouse


def test_the_go_tone_is_balanced_within_each_sex_and_over_all(data):
    draw, mice = random.Random(1), []
    for number in range(24):
        mice.append(add_mouse(data, f"M{number}", sex=draw.choice("FM")))
        for sexes in (["female"], ["male"], ["female", "male"]):
            tones = Counter(mouse.go_tone for mouse in mice if mouse.sex in sexes)
            assert abs(tones["high"] - tones["low"]) <= 1


@pytest.mark.parametrize(("tone", "go_hz", "nogo_hz"), [("high", 12_000, 6_000), ("low", 6_000, 12_000)])
def test_a_mouse_hears_its_own_go_tone(tone, go_hz, nogo_hz):
    mouse = Subject(id="M1", go_tone=tone)
    sounds = mouse.hearing(mouse.hearing(Protocol())).sounds
    assert (sounds.go.frequency_hz, sounds.nogo.frequency_hz) == (go_hz, nogo_hz)
    sounds = mouse.hearing(Protocol().changed(sounds={"nogo": {"kind": "silence"}})).sounds
    assert (sounds.go.kind, sounds.go.frequency_hz, sounds.nogo.kind) == ("tone", go_hz, "silence")


def test_a_name_in_another_case_is_the_same_mouse(data):
    add_mouse(data, "O'Mouse 1")
    assert Register(data).subject(" o'mouse  1").id == "O'Mouse 1"
    with pytest.raises(UserError, match="already in the register"):
        add_mouse(data, "O'MOUSE 1")
    with pytest.raises(UserError, match="Did you mean 'O'Mouse 1'"):
        Register(data).subject("OMouse 1")


def test_mice_are_listed_by_their_numbers(data):
    for name in ("M10", "m2", "M1"):
        add_mouse(data, name)
    assert [each.id for each in Register(data).subjects()] == ["M1", "m2", "M10"]


def test_details_are_taken_as_people_type_them():
    mouse = subject_from({"id": " M1 ", "sex": "F", "birth_date": "2024/2/3", "baseline_g": "24,5 g", "go_tone": "Low"})
    assert mouse == Subject(id="M1", sex="female", birth_date=date(2024, 2, 3), baseline_g=24.5, go_tone="low")
    for key, text in (("birth_date", "01/02/2024"), ("birth_date", "2999-01-01"), ("baseline_g", "245"), ("id", "..")):
        with pytest.raises(UserError):
            subject_from({"id": "M1", key: text})


def test_writers_at_the_same_time_lose_nothing(data):
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda number: add_mouse(data, f"M{number}"), range(4)))
        list(pool.map(lambda _: welfare.top_up(data, "M1", 0.01), range(20)))
    assert Diary(data, "M1").today().water_ml == 0.2


def test_a_newer_or_damaged_register_is_refused_and_left_alone(data):
    add_mouse(data)
    with closing(sqlite3.connect(data / FILE_NAME)) as db:
        db.execute(f"PRAGMA user_version = {FORMAT_VERSION + 1}")
    with pytest.raises(UserError, match="newer cuerig"):
        Register(data).subjects()
    (data / FILE_NAME).write_bytes(b"damaged" * 100)
    with pytest.raises(UserError, match="second folder"):
        add_mouse(data, "M2")
    assert (data / FILE_NAME).read_bytes() == b"damaged" * 100


def test_a_register_of_format_1_still_opens(data):
    """The file was written by the first version. Never write it again."""
    data.mkdir()
    shutil.copy(Path(__file__).with_name("register-format-1.sqlite"), data / FILE_NAME)
    assert [(each.id, each.go_tone, each.status) for each in Register(data).subjects()] == [
        ("M1", "high", "restricted"),
        ("Mü 2", "low", "retired"),
    ]
    first, second = Diary(data, "M1").days()[:2]
    assert (first.day, first.weight_g, first.percent, first.water_ml) == (date(2026, 3, 2), 23.5, 90, 1.0)
    assert (second.weight_g, second.underweight, second.overridden, second.water_ml) == (20.5, True, True, 1.2)
    assert [each.doubt for each in second.sessions] == ["the spout was blocked"]
