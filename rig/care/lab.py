"""The lab's own rules, in `lab.toml` in the data folder."""

from pathlib import Path

import tomlkit
from pydantic import Field, field_validator

from protocols.errors import UserError
from protocols.settings import Settings, read_toml, validated

FILE_NAME = "lab.toml"


class Lab(Settings):
    weight_limit_percent: float = Field(80, ge=70, le=100, description="Lowest weight, as a share of baseline")
    min_water_ml: float = Field(1.0, ge=0.2, le=5, description="Least water in a day")
    early_stop_ml: float = Field(0.75, ge=0.1, le=5, description="A stop in licking below this needs a spout check")
    query_change_percent: float = Field(10, ge=1, le=50, description="A larger change of weight is queried")
    curriculum: str = Field("shaping", min_length=1, description="A built-in curriculum or a TOML file")
    copy_folder: str = Field("", description="Finished sessions are copied here; empty for no copy")

    @field_validator("copy_folder")
    @classmethod
    def _whole_path(cls, folder: str) -> str:
        if folder and not Path(folder).is_absolute():
            raise ValueError(f"'{folder}' is not a full path. Give it from the drive or the server's name on.")
        return folder


def load_lab(data: Path) -> Lab:
    path = data / FILE_NAME
    if not path.exists():
        return Lab()
    if not (table := read_toml(path)):  # the defaults may be laxer than what was lost
        raise UserError(f"{path} has no settings in it. Delete it, and set your limits again in Lab settings.")
    return validated(Lab, table, path)


def save_lab(data: Path, lab: Lab) -> None:
    path, draft = data / FILE_NAME, data / f"{FILE_NAME}.new"
    try:
        data.mkdir(parents=True, exist_ok=True)
        draft.write_text(tomlkit.dumps(lab.model_dump()), encoding="utf-8")
        draft.replace(path)
    except OSError as error:
        raise UserError(f"Cannot write {path}: {error.strerror}. Choose another data folder.") from None
