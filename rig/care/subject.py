"""What the register knows of a mouse."""

import re
import unicodedata
from datetime import date, datetime, timedelta
from typing import Any, Literal, Self

from pydantic import Field, field_validator, model_validator

from protocols.errors import UserError
from protocols.settings import Settings, validated
from protocols.spec import Protocol

MIN_WEIGHT_G, MAX_WEIGHT_G = 5.0, 80.0
_MAX_IMPLANT_G = 6.0

Status = Literal["restricted", "free", "retired"]
STATUS_TITLES = {"restricted": "Restricted water", "free": "Free water", "retired": "Retired"}


def tidy_name(name: str) -> str:
    return unicodedata.normalize("NFC", " ".join(name.split()))


def typed_number(text: str, unit: str) -> float:
    """`24.3`, `24,3` or `24.3 g`."""
    try:
        return float(text.lower().strip().removesuffix(unit.lower()).replace(",", "."))
    except ValueError:
        raise UserError(f"'{text}' is not a number. Type it in {unit}, such as 1.5 or 24.3.") from None


def typed_date(text: str) -> date:
    """Year first, with any separator, since other orders are ambiguous; or today or yesterday."""
    if (ago := {"today": 0, "yesterday": 1}.get(text.strip().lower())) is not None:
        return date.today() - timedelta(ago)
    try:
        return datetime.strptime(re.sub(r"[./ ]", "-", text.strip()), "%Y-%m-%d").date()
    except ValueError:
        raise UserError(f"'{text}' is not a date with the year first. Type it as 2024-02-13.") from None


class Subject(Settings):
    id: str = Field(min_length=1, max_length=60)
    sex: Literal["female", "male", "unknown"] = "unknown"
    birth_date: date | None = None
    strain: str = Field("", max_length=200)
    baseline_g: float | None = Field(None, description="Weight on free water, without the implant")
    implant_g: float = Field(0.0, description="Taken off every weighing")
    go_tone: Literal["high", "low"] | None = Field(None, description="Left out, the register balances it")
    status: Status = Field("restricted", description="On restricted water, on free water, or out of the study")

    @model_validator(mode="before")
    @classmethod
    def _sex_as_written(cls, given: Any) -> Any:
        if isinstance(given, dict) and isinstance(sex := given.get("sex"), str):
            short = {"f": "female", "♀": "female", "m": "male", "♂": "male", "u": "unknown", "?": "unknown"}
            return given | {"sex": short.get(sex.strip().lower(), sex)}
        return given

    @field_validator("baseline_g", "implant_g", mode="before")
    @classmethod
    def _grams_as_typed(cls, given: Any) -> Any:
        return typed_number(given, "g") if isinstance(given, str) else given

    @field_validator("birth_date", mode="before")
    @classmethod
    def _date_as_typed(cls, given: Any) -> Any:
        return typed_date(given) if isinstance(given, str) else given

    @field_validator("go_tone", mode="before")
    @classmethod
    def _any_case(cls, given: Any) -> Any:
        return given.strip().lower() if isinstance(given, str) else given

    @field_validator("id")
    @classmethod
    def _one_line(cls, name: str) -> str:
        if not any(letter.isalnum() for letter in name):
            raise ValueError("the name has no letter or digit. Give the mouse's ID.")
        if any(unicodedata.category(letter) == "Cc" for letter in tidy_name(name)):
            raise ValueError(f"the name {name!r} has a control character in it. Type it again.")
        return tidy_name(name)

    @model_validator(mode="after")
    def _possible(self) -> Self:
        # Not bounds on the fields: their message would offer the bound itself as the weight to type.
        if self.baseline_g is not None and not MIN_WEIGHT_G <= self.baseline_g <= MAX_WEIGHT_G:
            raise ValueError(f"a baseline of {self.baseline_g:g} g is not the weight of a mouse. Check it, in grams.")
        if not 0 <= self.implant_g <= _MAX_IMPLANT_G:
            raise ValueError(f"an implant of {self.implant_g:g} g is not 0 to {_MAX_IMPLANT_G:g} g. Check it.")
        if self.birth_date and self.birth_date > date.today():
            raise ValueError(f"the birth date {self.birth_date} is in the future. Check the year.")
        return self

    def percent(self, weight_g: float) -> float | None:
        """A weighing, less the implant, as a share of the baseline."""
        return None if self.baseline_g is None else round(100 * (weight_g - self.implant_g) / self.baseline_g, 6)

    def weight_at_g(self, percent: float) -> float | None:
        """What the scale shows at that share of the baseline."""
        return None if self.baseline_g is None else self.baseline_g * percent / 100 + self.implant_g

    def hearing(self, protocol: Protocol) -> Protocol:
        """`protocol` with this mouse's pitch as go. Kinds and levels keep their roles, so go is never silence."""
        go, nogo = protocol.sounds.go, protocol.sounds.nogo
        if self.go_tone is None or (self.go_tone == "high") == (go.frequency_hz > nogo.frequency_hz):
            return protocol
        swapped = {"go": {"frequency_hz": nogo.frequency_hz}, "nogo": {"frequency_hz": go.frequency_hz}}
        return protocol.changed(sounds=swapped)


def in_words(field: str, value: object) -> tuple[str, str]:
    """A field's name and value, as a person would write them."""
    title = field.removesuffix("_g").replace("_", " ")
    if value in (None, ""):
        return title, "nothing"
    return title, f"{value:g} g" if isinstance(value, float) else str(value)


def subject_from(typed: dict[str, Any]) -> Subject:
    return validated(Subject, typed, f"Mouse '{typed['id']}'")
