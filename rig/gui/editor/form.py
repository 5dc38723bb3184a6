"""A form made from the protocol's schema: a new setting appears here with no change to this file."""

import re
from collections.abc import Iterator
from functools import reduce
from typing import Any, Literal, get_args, get_origin

from pydantic.fields import FieldInfo
from PyQt6.QtCore import QSignalBlocker, pyqtSignal
from PyQt6.QtWidgets import QCheckBox, QComboBox, QGridLayout, QLineEdit, QScrollArea, QWidget

from protocols.errors import UserError
from protocols.settings import Settings, validated
from protocols.spec import Protocol
from rig.gui import theme

_UNITS = {"s": "s", "ul": "µl", "hz": "Hz", "db": "dB SPL", "mw": "mW"}
_WORDS = {"iti": "ITI", "theta": "θ", "thetas": "θ values", "timeout": "time-out"}


class ProtocolForm(QScrollArea):
    edited = pyqtSignal()

    def __init__(self) -> None:
        super().__init__()
        self.fields: dict[str, QLineEdit | QCheckBox | QComboBox] = {}
        self._kinds: dict[str, Any] = {}
        content = QWidget()
        content.setLayout(theme.column(*self._cards(Protocol, ())))
        self.setWidget(content)
        self.setWidgetResizable(True)

    def fill(self, protocol: Protocol) -> None:
        with QSignalBlocker(self):
            for key, field in self.fields.items():
                value: Any = reduce(getattr, key.split("."), protocol)
                if isinstance(field, QCheckBox):
                    field.setChecked(value)
                elif isinstance(field, QComboBox):
                    field.setCurrentText(value)
                else:
                    values = value if isinstance(value, tuple) else [value]
                    field.setText(", ".join(each if isinstance(each, str) else f"{each:.15g}" for each in values))
                    field.setCursorPosition(0)
        self.edited.emit()

    def protocol(self) -> Protocol:
        """Raises a UserError, and marks the fields that it names, if what is typed is not possible."""
        table: dict[str, Any] = {}
        for key, field in self.fields.items():
            *path, name = key.split(".")
            reduce(lambda outer, inner: outer.setdefault(inner, {}), path, table)[name] = _value(
                field, self._kinds[key]
            )
        problem = ""
        try:
            return validated(Protocol, table, "Protocol")
        except UserError as error:
            problem = str(error)
            raise
        finally:
            dotted = re.sub(r"in ([\w.]+), ", r"\1.", problem)
            for key, field in self.fields.items():
                theme.set_role(field, "bad" if f": {key} " in dotted else "")

    def _cards(self, model: type[Settings], path: tuple[str, ...]) -> Iterator[QWidget]:
        grid, tables = QGridLayout(), {}
        grid.addWidget(theme.label(": ".join(map(_title, path)) or "Protocol", "heading"), 0, 0)
        grid.setColumnMinimumWidth(0, 190)
        grid.setColumnStretch(2, 1)
        grid.setHorizontalSpacing(12)
        grid.setVerticalSpacing(4)
        for name, info in model.model_fields.items():
            if isinstance(info.annotation, type) and issubclass(info.annotation, Settings):
                tables[name] = info.annotation
                continue
            key, row = ".".join((*path, name)), grid.rowCount()
            self.fields[key], self._kinds[key] = (field := self._field(info)), info.annotation
            field.setToolTip(key)
            field.setAccessibleName(_title(name))
            grid.addWidget(theme.label(_title(name)), row, 0)
            grid.addWidget(field, row, 1, 1, 1 if info.description else 2)
            if info.description:
                field.setFixedWidth(170)
                grid.addWidget(theme.label(info.description, "muted", wrap=True), row, 2)
        yield theme.card(grid)
        for name, inner in tables.items():
            yield from self._cards(inner, (*path, name))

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
        return float(text if re.fullmatch(r"[1-9]\d{0,2},\d{3}", text) else text.replace(",", "."))
    except ValueError:
        return text
