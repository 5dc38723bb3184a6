import pytest

from protocols.errors import UserError
from protocols.spec import Protocol, built_in_protocols, load_protocol


def load(tmp_path, text, encoding="utf-8"):
    (tmp_path / "mine.toml").write_text(text, encoding=encoding)
    return load_protocol(tmp_path / "mine.toml")


def test_built_in_protocols():
    assert {"mouse", "paper-test", "paper-train"} <= set(built_in_protocols())
    mouse, train = load_protocol("mouse"), load_protocol("Paper-Train")
    assert mouse.differences(Protocol()).keys() == {"description"}
    assert (mouse.timeout_steps, mouse.drinking_steps, train.timeout_steps, train.trial.min_unsafe_steps) == (
        35,
        10,
        0,
        4,
    )


def test_a_file_as_people_type_it(tmp_path):
    text = '[Trial]\r\n\r\nTimeout-S = "4"\r\n[sounds.NoGo]\r\nLevel_dB = 60\r\n[sounds.go]\r\nkind = " Noise"'
    protocol = load(tmp_path, text, "utf-8-sig")
    assert (protocol.name, protocol.trial.timeout_s, protocol.sounds.go.kind) == ("mine", 4, "noise")
    assert (protocol.sounds.nogo.frequency_hz, protocol.sounds.nogo.level_db) == (6000, 60)


@pytest.mark.parametrize(
    ("text", "says"),
    [
        ("[trial]\ntimout_s = 3", ["timout_s", "'timeout_s'"]),
        ("[trail]\ntimeout_s = 3", ["trail", "'trial'"]),
        ("timeout_s = 3", ["'trial.timeout_s'"]),
        ("[blocks]\nthetas = [0.1, 1.4]", ["blocks.thetas", "1.4", "nearest valid value is 0.99"]),
        ("[blocks]\nmin_trials = 60", ["min_trials", "nearest valid value is 50"]),
        ("[trial]\nwindow_steps = 3.7", ["window_steps", "nearest valid value is 4"]),
        ("[trial]\nreward_ul = nan", ["reward_ul"]),
        ("[trial]\nreward_ul = true", ["reward_ul"]),
        ('[sounds.go]\nkind = "toen"', ["sounds.go.kind", "nearest valid value is 'tone'"]),
        ("[sounds.go]\nlevel_db = 110", ["level_db", "nearest valid value is 85"]),
        ("[sounds.go]\nfrequency_hz = 6000", ["same sound"]),
        ("step_s = 0.1", ["duration_s", "0.1"]),
        ("[stimulation]\npulse_s = 0.04", ["duty cycle", "0.025"]),
        ("[stimulation]\npulses = 400", ["longer than 5 s", "100"]),
        ("[stimulation]\nshare = 0.2", ["power_mw"]),
        ("step_s = 0,2", ["line 1", "point"]),
        ("", ["no settings"]),
    ],
)
def test_a_mistake_is_named_with_the_nearest_valid_thing(tmp_path, text, says):
    with pytest.raises(UserError) as error:
        load(tmp_path, text)
    assert all(part in str(error.value) for part in ["mine.toml", *says]), error.value


def test_a_misspelt_name():
    with pytest.raises(UserError, match="Did you mean 'paper-test'"):
        load_protocol("papertest")
