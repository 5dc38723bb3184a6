"""A form made from the schema of a protocol or a rig: a new setting appears here with no change to this file."""

import re
from collections.abc import Collection, Iterator
from functools import reduce
from typing import Any, Generic, Literal, TypeVar, get_args, get_origin

from pydantic.fields import FieldInfo
from PyQt6.QtCore import QSignalBlocker, pyqtSignal
from PyQt6.QtWidgets import QCheckBox, QComboBox, QGridLayout, QLineEdit, QScrollArea, QWidget

from protocols.errors import UserError
from protocols.settings import Settings, validated
from rig.gui import theme

S = TypeVar("S", bound=Settings)
_UNITS = {"s": "s", "ul": "µl", "hz": "Hz", "db": "dB SPL", "mw": "mW", "v": "V"}
_WORDS = {"theta": "θ", "thetas": "θ values", "timeout": "time-out", "board": "Arduino board"} | {
    word: word.upper() for word in ("iti", "daq", "ttl", "api", "vid", "pid")
}


class SettingsForm(QScrollArea, Generic[S]):
    """The settings and tables in `leave_out` are not shown, and keep the values that it was filled with."""

    edited = pyqtSignal()

    def __init__(self, model: type[S], leave_out: Collection[str] = ()) -> None:
        super().__init__()
        self._model, self._leave_out = model, leave_out
        self._kept: dict[str, Any] = {}
        self.fields: dict[str, QLineEdit | QCheckBox | QComboBox] = {}
        self.present: dict[str, QCheckBox] = {}  # for each table that may be left out of a file
        self._kinds: dict[str, Any] = {}
        self.content = QWidget()
        self.content.setLayout(theme.column(*self._cards(model, ())))
        self.setWidget(self.content)
        self.setWidgetResizable(True)

    def fill(self, settings: S) -> None:
        self._kept = {key: value for key, value in settings.model_dump().items() if key in self._leave_out}
        absent = [name for name in self.present if getattr(settings, name) is None]
        with_defaults = settings.model_copy(update={name: self._kinds[name]() for name in absent})
        with QSignalBlocker(self):
            for name, box in self.present.items():
                box.setChecked(name not in absent)
            for key, field in self.fields.items():
                value: Any = reduce(getattr, key.split("."), with_defaults)
                if isinstance(field, QCheckBox):
                    field.setChecked(value)
                elif isinstance(field, QComboBox):
                    field.setCurrentText(value)
                else:
                    values = value if isinstance(value, tuple) else [value]
                    field.setText(", ".join(each if isinstance(each, str) else f"{each:.15g}" for each in values))
                    field.setCursorPosition(0)
        self.edited.emit()

    def value(self) -> S:
        """Raises a UserError, and marks the fields that it names, if what is typed is not possible."""
        table = dict(self._kept)
        for key, field in self.fields.items():
            *path, name = key.split(".")
            reduce(lambda outer, inner: outer.setdefault(inner, {}), path, table)[name] = _value(
                field, self._kinds[key]
            )
        table |= {name: None for name, box in self.present.items() if not box.isChecked()}
        problem = ""
        try:
            return validated(self._model, table, self._model.__name__)
        except UserError as error:
            problem = str(error)
            raise
        finally:
            dotted = re.sub(r"in ([\w.]+), ", r"\1.", problem)
            for key, field in self.fields.items():
                named = re.search(rf"{' ' if '.' in key else ': '}{key}(?!\w)", dotted)
                theme.set_role(field, "bad" if named else "")

    def _cards(self, model: type[Settings], path: tuple[str, ...], optional: bool = False) -> Iterator[QWidget]:
        grid, tables, body = QGridLayout(), {}, QWidget()
        grid.setContentsMargins(0, 0, 0, 0)
        grid.setColumnMinimumWidth(0, 190)
        grid.setColumnStretch(2, 1)
        grid.setHorizontalSpacing(12)
        grid.setVerticalSpacing(4)
        body.setLayout(grid)
        for name, info in model.model_fields.items():
            key, row = ".".join((*path, name)), grid.rowCount()
            if key in self._leave_out:
                continue
            kind: Any = next(iter(get_args(info.annotation)), None) if info.default is None else info.annotation
            self._kinds[key] = kind
            if isinstance(kind, type) and issubclass(kind, Settings):
                tables[name] = kind, info.default is None
                continue
            self.fields[key] = field = self._field(info)
            field.setToolTip(key)
            field.setAccessibleName(_title(name))
            grid.addWidget(theme.label(_title(name)), row, 0)
            grid.addWidget(field, row, 1, 1, 1 if info.description else 2)
            if info.description:
                field.setFixedWidth(170)
                grid.addWidget(theme.label(info.description, "muted", wrap=True), row, 2)
        heading = theme.row(theme.label(": ".join(map(_title, path)) or model.__name__, "heading"), None, spacing=14)
        if optional:
            self.present[path[0]] = box = QCheckBox("this rig has one")
            box.setChecked(True)
            box.toggled.connect(body.setVisible)
            box.toggled.connect(self.edited)
            heading.insertWidget(1, box)
        if grid.count():
            yield theme.card(theme.column(heading, body, spacing=4))
        for name, (inner, may_be_absent) in tables.items():
            yield from self._cards(inner, (*path, name), may_be_absent)

    def _field(self, info: FieldInfo) -> QLineEdit | QCheckBox | QComboBox:
        if info.annotation is bool:
            box = QCheckBox()
            box.toggled.connect(self.edited)
            return box
        if get_origin(info.annotation) is Literal:
            choice = theme.Choice()
            choice.addItems(get_args(info.annotation))
            choice.currentIndexChanged.connect(self.edited)
            return choice
        # Not a spin box, which would silently clamp a mistyped value.
        line = QLineEdit()
        line.textChanged.connect(self.edited)
        return line


def _title(key: str) -> str:
    *words, last = (_WORDS.get(word, word) for word in key.split("_"))
    title = " ".join([*words, f"({_UNITS[last]})" if last in _UNITS else last])
    return title[0].upper() + title[1:] if title[0].isascii() else title


def _value(field: QLineEdit | QCheckBox | QComboBox, kind: Any) -> object:
    if isinstance(field, QCheckBox):
        return field.isChecked()
    text = (field.currentText() if isinstance(field, QComboBox) else field.text()).strip()
    if kind in (int, float):
        return _number(text)
    if get_origin(kind) is not tuple:
        return text
    whole_numbers = int in get_args(get_args(kind)[0])
    separators = r"[\s;,]+" if whole_numbers or "." in text else r"[\s;]+"
    return [_number(part.strip(",")) for part in re.split(separators, text) if part.strip(",")]


def _number(text: str) -> object:
    """A decimal comma is read as one, except in the likes of 1,500. Anything else is left for the schema to refuse."""
    try:
        if text.lower().startswith("0x"):  # USB identifiers are written so
            return int(text, 16)
        return float(text if re.fullmatch(r"[1-9]\d{0,2},\d{3}", text) else text.replace(",", "."))
    except ValueError:
        return text
