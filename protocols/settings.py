"""Reads the TOML files that users write into validated models, with errors they can act on."""

import re
import tomllib
from collections.abc import Mapping
from pathlib import Path
from typing import Any, Literal, Self, TypeVar, get_args, get_origin

from pydantic import BaseModel, ConfigDict, ValidationError, model_validator
from pydantic_core import ErrorDetails

from protocols.errors import UserError, nearest, unknown

MAX_FILE_BYTES = 1_000_000
S = TypeVar("S", bound="Settings")


class Settings(BaseModel):
    """A table of a settings file. Keys and choices may be typed in any letter case."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, defer_build=True)

    @model_validator(mode="before")
    @classmethod
    def _as_typed(cls, given: Any) -> Any:
        if not isinstance(given, dict):
            return given
        table: dict[str, Any] = {}
        for typed, value in given.items():
            key = re.sub(r"[\s-]+", "_", typed.strip().lower())
            if key not in cls.model_fields:
                raise ValueError(f"unknown key '{typed}'. Did you mean '{cls._nearest_key(key)}'?")
            if key in table:
                raise ValueError(f"'{key}' is given twice. Keep one.")
            kind = cls.model_fields[key].annotation
            if isinstance(value, bool) and kind is not bool:
                raise ValueError(f"'{key}' is not a true/false setting. Give it a value.")
            is_choice = isinstance(value, str) and get_origin(kind) is Literal
            table[key] = value.strip().lower() if is_choice else value
        return table

    @classmethod
    def _nearest_key(cls, key: str) -> str:
        """Also looks one table down, for a key that was put above its heading."""
        for name, field in cls.model_fields.items():
            for kind in (field.annotation, *get_args(field.annotation)):
                if key in getattr(kind, "model_fields", ()):
                    return f"{name}.{key}"
        return nearest(key, cls.model_fields)

    def changed(self, **changes: Any) -> Self:
        """A validated copy: `protocol.changed(step_s=0.3, trial={"timeout_s": 4})`."""
        return validated(type(self), _merged(self.model_dump(), changes), type(self).__name__)

    def differences(self, other: Self) -> dict[str, tuple[Any, Any]]:
        """Each dotted key whose value differs, with this value and the other's."""
        found: dict[str, tuple[Any, Any]] = {}
        for key, mine in self:
            theirs = getattr(other, key)
            if isinstance(mine, Settings) and theirs is not None:
                found |= {f"{key}.{inner}": pair for inner, pair in mine.differences(theirs).items()}
            elif mine != theirs:
                found[key] = (mine, theirs)
        return found


def _merged(table: Any, changes: Any) -> Any:
    if isinstance(table, dict) and isinstance(changes, dict):
        return table | {key: _merged(table.get(key), value) for key, value in changes.items()}
    return changes


def validated(model: type[S], table: Mapping[str, Any], source: object) -> S:
    """Builds `model`, or raises a UserError that names `source` and each bad field."""
    try:
        return model.model_validate(dict(table))
    except ValidationError as error:
        raise UserError("\n".join(f"{source}: {_explain(each)}" for each in error.errors())) from None


def read_toml(path: Path) -> dict[str, Any]:
    try:
        if path.stat().st_size > MAX_FILE_BYTES:
            raise UserError(f"{path} is over 1 MB, so it is not a settings file. Choose a .toml file.")
        return tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except OSError as error:
        raise UserError(f"Cannot read {path}: {error.strerror}. Check the path.") from None
    except UnicodeDecodeError:
        raise UserError(f"{path} is not UTF-8 text. Save it again with the encoding UTF-8.") from None
    except tomllib.TOMLDecodeError as error:
        raise UserError(
            f'{path} is not valid TOML: {error}. Write key = value, with "straight quotes" round text, '
            "a point in numbers, true or false in lower case, and / in paths."
        ) from None


def load_named(model: type[S], what: str, name_or_file: str | Path, built_in: Path) -> S:
    """Loads a built-in file by its name, or the user's own. A file with no `name` takes its stem."""
    names = names_in(built_in)
    path = Path(name_or_file)
    if str(name_or_file).lower() in names:
        path = built_in / f"{str(name_or_file).lower()}.toml"
    elif not path.suffix and not path.exists():
        raise unknown(f"file or built-in {what}", str(name_or_file), names)
    table = read_toml(path)
    if not table:
        raise UserError(f"{path} has no settings in it. Choose another file.")
    if not any(key.lower() == "name" for key in table):
        table["name"] = path.stem
    return validated(model, table, path)


def names_in(folder: Path) -> list[str]:
    return sorted(path.stem for path in folder.glob("*.toml"))


def _explain(error: ErrorDetails) -> str:
    field = ".".join(str(part) for part in error["loc"] if isinstance(part, str))
    context, given = error.get("ctx", {}), error["input"]
    if error["type"] == "value_error":
        return f"{f'in {field}, ' if field else ''}{context['error']}"
    if error["type"] == "missing":
        return f"{field} is missing. Add it."
    problem = f"{field} = {given!r} is not possible: {error['msg'][0].lower()}{error['msg'][1:]}."
    if error["type"] == "literal_error":
        choices = re.findall(r"'?([\w.-]+)'?(?:,| or|$)", context["expected"])
        return f"{problem} The nearest valid value is '{nearest(str(given), choices)}'."
    if error["type"] == "int_from_float":
        return f"{problem} The nearest valid value is {round(given)}."
    for bound in ("ge", "le"):
        if bound in context:
            return f"{problem} The nearest valid value is {context[bound]:g}."
    return problem
