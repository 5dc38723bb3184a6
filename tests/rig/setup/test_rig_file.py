import pytest

from protocols.errors import UserError
from rig.devices.config import Laser, load_rig
from rig.setup.rig_file import change_rig_file, example_text, new_rig_path
from tests.rig.setup.taps import write_taps


@pytest.mark.parametrize(
    "text",
    [
        '\ufeff# mine\r\n[DAQ]\r\n[Lick]\r\n"Threshold V" = 1.0  # from March\r\n[valve]\r\necho = "ai3"',
        "# mine\nlick = { threshold-v = 1.0 }  # from March\n[daq]",
        '# mine\nlick.threshold_v = 1.0  # from March\ndaq.device = "Dev1"\nlick.stuck_s = 2\n',
        "# mine\n[daq]  # from March",
    ],
)
def test_a_change_keeps_the_rest_of_a_file_however_it_was_typed(tmp_path, text):
    (path := tmp_path / "box.toml").write_bytes(text.encode())
    before = load_rig(path)
    change_rig_file(path, {"lick.threshold_v": 1.75, "lick.polarity": "falling", "laser": Laser(mask="P0.4")})
    lick = {"threshold_v": 1.75, "polarity": "falling"}
    assert load_rig(path) == before.changed(lick=lick, laser={"mask": "P0.4"})
    change_rig_file(path, {"laser": None})
    assert load_rig(path) == before.changed(lick=lick)
    assert all(comment in path.read_text(encoding="utf-8") for comment in ("# mine", "# from March"))


def test_an_impossible_change_leaves_the_file_alone(tmp_path):
    (path := tmp_path / "box.toml").write_text(example_text("usb-6001"), encoding="utf-8")
    with pytest.raises(UserError, match=r"was not changed: lick\.threshold_v = 580"):
        change_rig_file(path, {"lick.polarity": "falling", "lick.threshold_v": 580})
    assert path.read_text(encoding="utf-8") == example_text("usb-6001")


@pytest.mark.parametrize("name", ["", "../box", "a:b", "Arduino"])
def test_names_that_a_rig_cannot_have(data, name):
    with pytest.raises(UserError, match="like box1"):
        new_rig_path(data, name)


def test_a_rig_is_made_and_given_its_threshold_by_name_but_not_in_a_rehearsal(cuerig, data, tmp_path):
    path, taps = data / "rigs" / "box1.toml", write_taps(tmp_path / "taps.csv")
    assert cuerig("rigs", "usb-6001", "--out", "box1").stdout.strip() == str(path)
    assert "Did you mean 'box1'" in cuerig("doctor", "--rig", "box2").stderr
    assert "Nothing was saved" in cuerig("calibrate", "lick", "--rig", "box1", "--from", taps, "--dry-run").stderr
    assert path.read_text(encoding="utf-8") == example_text("usb-6001")
    assert "finds 10 licks" in cuerig("calibrate", "lick", "--rig", "Box1", "--from", taps).stdout
    assert (load_rig(path).lick.threshold_v, load_rig(path).lick.polarity) == (2.8, "falling")
