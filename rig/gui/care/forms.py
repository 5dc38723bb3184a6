"""A dialog of a few fields, which stays open until what was typed has been accepted."""

from collections.abc import Callable, Mapping

from PyQt6.QtWidgets import QComboBox, QDialog, QFormLayout, QLineEdit, QWidget

from protocols.errors import UserError
from rig.gui import theme

Answers = dict[str, str]


class Form(QDialog):
    """`save` takes the answers by key, and may raise a UserError, which is shown in the dialog."""

    def __init__(self, parent: QWidget, title: str, text: str, action: str, save: Callable[[Answers], object]) -> None:
        super().__init__(parent)
        self.setWindowTitle(title)
        self.setMinimumWidth(660)
        self.fields: dict[str, QLineEdit | QComboBox] = {}
        self.problem = theme.label(role="bad", wrap=True)
        self._save = save
        self._rows = QFormLayout()
        self.cancel = theme.button("Cancel", self.reject)
        self.done_button = done = theme.button(action, self.accept, "primary")
        buttons = theme.row(None, self.cancel, done)
        layout = theme.column(theme.label(text, wrap=True), self._rows, self.problem, buttons, spacing=12)
        layout.setContentsMargins(18, 18, 18, 18)
        self.setLayout(layout)
        done.setDefault(True)

    def line(
        self, key: str, title: str, value: object = "", hint: str = "", browse: Callable[[], str] | None = None
    ) -> QLineEdit:
        field = self.fields[key] = QLineEdit(
            "" if value is None else f"{value:g}" if isinstance(value, float) else str(value)
        )
        field.setPlaceholderText(hint)
        parts = [theme.button("Browse…", lambda: field.setText(browse() or field.text()))] if browse else []
        self._rows.addRow(theme.label(title), theme.row(field, *parts))
        if len(self.fields) == 1:
            field.setFocus()
            field.selectAll()
        return field

    def choice(self, key: str, title: str, titles: Mapping[str, str], value: str | None = None) -> None:
        field = self.fields[key] = theme.Choice()
        for answer, shown in titles.items():
            field.addItem(shown, answer)
        field.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToContents)
        field.setCurrentIndex(max(0, field.findData(value)))
        self._rows.addRow(theme.label(title), field)

    def accept(self) -> None:
        answers = {
            key: field.text().strip() if isinstance(field, QLineEdit) else field.currentData()
            for key, field in self.fields.items()
        }
        try:
            self._save(answers)
        except UserError as error:
            self.problem.setText(str(error))
            self.adjustSize()
        else:
            super().accept()

    def ask(self) -> bool:
        """Whether something was saved."""
        return theme.wait_for(self)
