"""The dark look, and the small widgets that every page is made of. All text is shown as plain text."""

from collections.abc import Callable, Mapping
from functools import partial
from pathlib import Path
from typing import Literal

from PyQt6 import sip
from PyQt6.QtCore import QEventLoop, Qt
from PyQt6.QtGui import QColor, QPainter, QPaintEvent, QPalette, QWheelEvent
from PyQt6.QtWidgets import (
    QAbstractItemView,
    QApplication,
    QBoxLayout,
    QComboBox,
    QDialog,
    QFrame,
    QHBoxLayout,
    QHeaderView,
    QLabel,
    QLayout,
    QMessageBox,
    QPushButton,
    QTableView,
    QVBoxLayout,
    QWidget,
)

BACKGROUND, CARD, FIELD, LINE = "#0E1116", "#171C24", "#222935", "#343D4C"
TEXT, MUTED, ACCENT = "#E9EDF2", "#9AA5B4", "#2F7FD1"
GOOD, WARNING, BAD = "#2FC495", "#F0B429", "#FF6B5E"

Role = Literal["", "muted", "heading", "title", "figure", "good", "warning", "bad"]

_STYLE = f"""
QWidget {{ font-size: 14px; }}
QFrame[role=card] {{ background: {CARD}; border-radius: 8px; }}
QLabel[role=muted] {{ color: {MUTED}; font-size: 13px; }}
QLabel[role=heading] {{ font-weight: 600; }}
QLabel[role=title] {{ font-size: 22px; font-weight: 600; }}
QLabel[role=figure] {{ font-size: 32px; font-weight: 600; }}
QLabel[role=good] {{ color: {GOOD}; }}
QLabel[role=warning] {{ color: {WARNING}; }}
QLabel[role=bad] {{ color: {BAD}; }}
QPushButton {{ background: {FIELD}; border: 1px solid {LINE}; border-radius: 6px; padding: 6px 14px; }}
QPushButton:hover, QPushButton:focus {{ border-color: {MUTED}; }}
QPushButton:pressed, QPushButton:checked {{ background: {LINE}; }}
QPushButton[role=primary] {{ background: {ACCENT}; border-color: {ACCENT}; color: white; font-weight: 600; }}
QPushButton[role=danger] {{ border-color: {BAD}; color: {BAD}; font-weight: 600; }}
QPushButton:disabled {{ background: {CARD}; border-color: {FIELD}; color: #5F6977; }}
QAbstractSpinBox, QComboBox {{ min-height: 26px; }}
Choice::drop-down {{ border: none; width: 22px; }}
Choice {{ min-height: 18px; }}
Choice:disabled, QLineEdit:disabled {{ background: {CARD}; }}
Choice, QLineEdit {{ background: {FIELD}; border: 1px solid {LINE}; border-radius: 6px; padding: 5px 6px; }}
Choice:focus, QLineEdit:focus {{ border-color: {ACCENT}; }}
QLineEdit[role=bad] {{ border-color: {BAD}; }}
QCheckBox::indicator:unchecked {{ background: {FIELD}; border: 1px solid {MUTED}; border-radius: 2px; }}
QCheckBox::indicator:checked {{ background: {ACCENT}; border: 1px solid {TEXT}; border-radius: 2px; }}
QScrollBar {{ background: transparent; width: 10px; height: 10px; }}
QScrollBar::handle {{ background: {LINE}; border-radius: 5px; min-height: 24px; min-width: 10px; }}
QScrollBar::add-line, QScrollBar::sub-line {{ width: 0; height: 0; }}
QScrollBar::add-page, QScrollBar::sub-page {{ background: none; }}
QTableView, QListView {{ background: {CARD}; border: none; }}
QHeaderView::section {{
    background: {CARD}; color: {MUTED}; border: none; border-bottom: 1px solid {LINE}; padding: 3px 4px;
    font-size: 13px; }}
QTabWidget::pane, QScrollArea {{ border: none; }}
QTabBar::tab {{ color: {MUTED}; padding: 7px 16px; border: none; border-bottom: 2px solid transparent; }}
QTabBar::tab:selected {{ color: {TEXT}; border-bottom-color: {ACCENT}; }}
QToolTip {{ background: {FIELD}; color: {TEXT}; border: 1px solid {LINE}; }}
"""


def apply(app: QApplication) -> None:
    app.setStyle("Fusion")
    palette, part = QPalette(QColor(FIELD), QColor(BACKGROUND)), QPalette.ColorRole
    for roles, colour in (
        ((part.WindowText, part.Text, part.ButtonText, part.HighlightedText), TEXT),
        ((part.Base, part.AlternateBase), FIELD),
        ((part.Highlight, part.Link), ACCENT),
        ((part.PlaceholderText,), MUTED),
    ):
        for role in roles:
            palette.setColor(role, QColor(colour))
            palette.setColor(QPalette.ColorGroup.Disabled, role, QColor(FIELD if colour == FIELD else "#5F6977"))
    palette.setColor(QPalette.ColorGroup.Disabled, part.Highlight, QColor(LINE))
    app.setPalette(palette)
    app.setStyleSheet(_STYLE)


class Choice(QComboBox):
    """A drop-down list that the wheel does not change while the page scrolls past it."""

    def __init__(self) -> None:
        super().__init__()
        self.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
        self.setMinimumContentsLength(12)
        self.setMaxVisibleItems(20)

    def add_file(self, path: Path, usual: Path) -> None:
        """Its folder is named only if that is not the usual one."""
        self.addItem(path.stem if path.parent == usual else f"{path.stem} (in {path.parent.name})", str(path))

    def paintEvent(self, event: QPaintEvent | None) -> None:
        super().paintEvent(event)
        with QPainter(self) as painter:  # a styled box has lost its arrow
            right = Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter
            painter.drawText(self.rect().adjusted(0, 0, -9, 0), right, "▾")

    def wheelEvent(self, event: QWheelEvent | None) -> None:
        if event:
            event.ignore()


class Notice(QWidget):
    """A problem or a result, until it is dismissed or replaced. It takes no room while there is none."""

    def __init__(self) -> None:
        super().__init__()
        self.text = label("", "bad", wrap=True)
        self.text.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        dismiss = button("Dismiss", self.hide)
        dismiss.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        layout = row(dismiss)
        layout.insertWidget(0, self.text, 1)
        self.setLayout(layout)
        self.hide()

    def tell(self, text: str, role: Role = "bad") -> None:
        say(self.text, text, role)
        self.setVisible(bool(text))


def set_role(widget: QWidget, role: str) -> None:
    """Changes a label's or a button's look."""
    if widget.property("role") != role:
        widget.setProperty("role", role)
        if style := widget.style():
            style.unpolish(widget)
            style.polish(widget)


def label(text: str = "", role: Role = "", wrap: bool = False) -> QLabel:
    made = QLabel()
    made.setTextFormat(Qt.TextFormat.PlainText)
    made.setText(text)
    made.setWordWrap(wrap)
    made.setProperty("role", role)
    return made


def say(target: QLabel, text: str, role: Role = "") -> None:
    target.setText(text)
    set_role(target, role)


def button(text: str, pressed: Callable[[], object], role: Literal["", "primary", "danger"] = "") -> QPushButton:
    made = QPushButton(text)
    made.setProperty("role", role)
    made.setAutoDefault(False)
    made.clicked.connect(lambda: pressed())
    return made


def row(*parts: QWidget | QLayout | None, spacing: int = 8) -> QHBoxLayout:
    """Side by side. None is a gap that stretches."""
    layout = QHBoxLayout()
    _fill(layout, parts, spacing)
    return layout


def column(*parts: QWidget | QLayout | None, spacing: int = 8) -> QVBoxLayout:
    """One above another. None is a gap that stretches."""
    layout = QVBoxLayout()
    _fill(layout, parts, spacing)
    return layout


def clear(layout: QLayout) -> None:
    """Deletes the widgets in a layout."""
    while item := layout.takeAt(0):
        if (widget := item.widget()) is not None:
            widget.hide()
            widget.deleteLater()


def card(content: QLayout, margin: int = 14) -> QFrame:
    made = QFrame()
    made.setProperty("role", "card")
    content.setContentsMargins(margin, margin, margin, margin)
    made.setLayout(content)
    return made


def style_table(table: QTableView) -> None:
    """A read-only table whose columns share its width."""
    table.setEditTriggers(QAbstractItemView.EditTrigger.NoEditTriggers)
    table.setSelectionBehavior(QAbstractItemView.SelectionBehavior.SelectRows)
    table.setSelectionMode(QAbstractItemView.SelectionMode.SingleSelection)
    table.setShowGrid(False)
    across, down = table.horizontalHeader(), table.verticalHeader()
    assert across is not None and down is not None
    across.setSectionResizeMode(QHeaderView.ResizeMode.Stretch)
    across.setDefaultAlignment(Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignVCenter)
    down.hide()


def confirm(parent: QWidget, question: str, yes: str) -> bool:
    """Asks before something that is hard to undo. Cancel is the default."""
    return choose(parent, question, yes) == yes


def choose(parent: QWidget, question: str, *answers: str) -> str | None:
    """The answer that was pressed; None for Cancel."""
    pressed: list[str] = []
    wait_for(question_box(parent, question, {answer: partial(pressed.append, answer) for answer in answers}))
    return pressed[0] if pressed else None


def question_box(parent: QWidget, question: str, answers: Mapping[str, Callable[[], object]]) -> QMessageBox:
    """Not yet shown. Each answer has what it does, and Cancel is the default."""
    box = QMessageBox(QMessageBox.Icon.NoIcon, "cuerig", "", QMessageBox.StandardButton.Cancel, parent)
    box.setTextFormat(Qt.TextFormat.PlainText)
    box.setText(question)
    for answer, action in answers.items():
        box.addButton(button(answer, action), QMessageBox.ButtonRole.AcceptRole)
    box.setDefaultButton(QMessageBox.StandardButton.Cancel)
    box.setModal(False)
    return box


def wait_for(dialog: QDialog) -> bool:
    """Whether it was accepted. It holds only the page that asked, so that another box's Stop can still be pressed."""
    asker, focused, loop = dialog.parentWidget(), QApplication.focusWidget(), QEventLoop()
    assert asker is not None
    dialog.finished.connect(loop.quit)
    dialog.destroyed.connect(loop.quit)
    first = dialog.focusWidget()
    if holds := asker.isEnabled():  # else an earlier question holds it
        asker.setEnabled(False)  # and its dialog with it, which loses its focus
    dialog.setEnabled(True)
    if first is not None:
        first.setFocus()
    dialog.show()
    dialog.activateWindow()
    loop.exec()
    if sip.isdeleted(dialog):
        return False
    dialog.deleteLater()
    if holds:
        asker.setEnabled(True)
    if focused is not None and not sip.isdeleted(focused) and focused.isVisible():
        focused.setFocus()
    return dialog.result() == QDialog.DialogCode.Accepted


def _fill(layout: QBoxLayout, parts: tuple[QWidget | QLayout | None, ...], spacing: int) -> None:
    layout.setSpacing(spacing)
    layout.setContentsMargins(0, 0, 0, 0)
    for part in parts:
        if part is None:
            layout.addStretch(1)
        elif isinstance(part, QLayout):
            layout.addLayout(part)
        else:
            layout.addWidget(part)
