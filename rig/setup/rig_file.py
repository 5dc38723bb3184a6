"""Makes rig files from the examples, and changes them without losing their comments."""

import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import tomlkit

from analysis.output import writing
from protocols.errors import UserError, unknown
from protocols.settings import Settings, validated
from rig.devices.config import BUILT_IN, Rig, built_in_rigs, load_rig, rigs_folder

_NAME = r"\w[\w -]{0,39}"


def example_text(name: str) -> str:
    if name not in built_in_rigs():
        raise unknown("example rig", name, built_in_rigs())
    return (BUILT_IN / f"{name}.toml").read_text(encoding="utf-8")


def examples() -> dict[str, str]:
    """What each is for, by its name."""
    return {name: example_text(name).splitlines()[0].lstrip("# ") for name in built_in_rigs()}


def new_rig_path(data: Path, name: str) -> Path:
    """Where the window, and `--rig NAME`, will find it."""
    if not re.fullmatch(_NAME, name):
        raise UserError(f"'{name}' cannot be a rig's name. Use up to 40 letters, digits, spaces or hyphens, like box1.")
    if name.lower() in built_in_rigs():
        raise UserError(f"{name} is the name of an example. Choose another, like box1.")
    return rigs_folder(data) / f"{name}.toml"


def copy_example(name: str, path: Path) -> None:
    text = example_text(name)
    if path.exists():
        raise UserError(f"{path} exists. Choose a new name.")
    with writing(path):
        path.write_text(text, encoding="utf-8")


def change_rig_file(path: Path, changes: Mapping[str, Any]) -> None:
    """`changes` has values by dotted key; a table is added as Settings, and removed as None.

    The file is left as it is unless the result is a possible rig.
    """
    load_rig(path)  # says what is wrong with a file that cannot be read
    document = tomlkit.parse(path.read_text(encoding="utf-8-sig"))
    for key, value in changes.items():
        table: Any = document
        *outer, last = key.split(".")
        for name in outer:
            table.setdefault(name := _as_spelled(table, name), {})
            table = table[name]
        if value is None:
            table.pop(_as_spelled(table, last), None)
        else:
            table[_as_spelled(table, last)] = value.model_dump() if isinstance(value, Settings) else value
    validated(Rig, document.unwrap(), f"{path} was not changed")
    with writing(path):
        (draft := path.with_suffix(".new")).write_text(tomlkit.dumps(document), encoding="utf-8")
        draft.replace(path)


def _as_spelled(table: Mapping[str, Any], key: str) -> str:
    """People type keys in any letter case, and with spaces or hyphens."""
    pattern = key.replace("_", r"[\s_-]+")
    return next((typed for typed in table if re.fullmatch(pattern, typed.strip(), re.IGNORECASE)), key)
