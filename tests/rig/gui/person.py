"""Someone at the window."""

from PyQt6.QtCore import Qt, QTimer
from PyQt6.QtTest import QTest
from PyQt6.QtWidgets import QDialog, QLabel, QLineEdit, QPushButton

from rig.gui.editor.page import ChangeDialog


def press(widget, text):
    next(each for each in widget.findChildren(QPushButton) if each.text().replace("&", "") == text).click()


class Person:
    """Answers each dialog as it opens: (words that it must show, what to type, the button)."""

    def __init__(self, app):
        self.app, self.answers, self.surprises = app, [], []
        self.timer = QTimer()
        self.timer.timeout.connect(self._answer)
        self.timer.start(1)

    def will(self, *answers):
        assert not self.answers
        self.answers += answers

    def _answer(self):
        shown = [each for each in self.app.topLevelWidgets() if isinstance(each, QDialog) and each.isVisible()]
        asking = [each for each in shown if each.isEnabled() and not isinstance(each, ChangeDialog)]
        if not asking:
            return
        dialog = asking[0]
        shown = " ".join(label.text() for label in dialog.findChildren(QLabel))
        if not self.answers or self.answers[0][0] not in shown:
            self.surprises.append(shown)
            dialog.close()
            return
        _, typed, button = self.answers.pop(0)
        for key, text in typed.items():
            field = dialog.fields[key]
            field.setText(text) if isinstance(field, QLineEdit) else field.setCurrentText(text)
        QTest.keyClick(dialog.focusWidget(), Qt.Key.Key_Return) if button == "Enter" else press(dialog, button)
