"""Every box at once: the overview, and the alarms that stand above whichever page is open."""

from typing import TYPE_CHECKING

from PyQt6.QtCore import Qt, pyqtSignal
from PyQt6.QtWidgets import QApplication, QFrame, QScrollArea, QWidget

from rig.engine.status import Status
from rig.gui import theme
from rig.gui.session.headline import Headline, summary

if TYPE_CHECKING:
    from rig.gui.session.running import Running


class Overview(QScrollArea):
    show_requested = pyqtSignal(QWidget)

    def __init__(self) -> None:
        super().__init__()
        self.boxes: dict[Running, Headline] = {}
        self._none = theme.label(
            "No session is running.\nEach box that you start from this PC appears here, with its state and health.",
            "muted",
        )
        self._none.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self._rows, content = theme.column(), QWidget()
        layout = theme.column(self._rows, None)
        layout.insertWidget(0, self._none, 100)
        content.setLayout(layout)
        self.setWidget(content)
        self.setWidgetResizable(True)

    def add(self, view: "Running") -> None:
        self.boxes[view] = box = Headline(view.header)
        remark = theme.label(wrap=True)
        below = theme.row(theme.button("Show", lambda: self.show_requested.emit(view)), spacing=18)
        below.addWidget(remark, 1)
        box.lines.addLayout(below)

        def draw(status: Status) -> None:
            box.describe(view.live.history.protocols[-1][1].name)
            box.draw_status(status)
            if status.faulted:
                theme.say(remark, status.message, "bad")
            elif status.warnings:
                theme.say(remark, "  ".join(status.warnings), "warning")
            else:
                theme.say(remark, summary(status), "muted")

        view.link.changed.connect(draw)
        draw(view.link.status)
        self._rows.addWidget(box)
        self._none.hide()

    def remove(self, view: "Running") -> None:
        self.boxes.pop(view).deleteLater()
        self._none.setVisible(not self.boxes)


class Alarm(QFrame):
    """A fault of one box, with its remedy. It is hidden while there is none."""

    show_requested = pyqtSignal(QWidget)

    def __init__(self, view: "Running") -> None:
        super().__init__()
        self._view, self._dismissed = view, False
        self.setObjectName("alarm")
        self.setStyleSheet(
            "#alarm { background: #B3261E; border-radius: 8px; } QLabel { color: white; font-size: 17px; }"
            f"QPushButton {{ background: white; color: {theme.BACKGROUND}; font-weight: 600; padding: 9px 18px; }}"
        )
        self.text = theme.label(wrap=True)
        self.resume = theme.button("Resume", lambda: view.link.send("resume"))
        self.dismiss = theme.button("Dismiss", self._dismiss)
        show = theme.button("Show", lambda: self.show_requested.emit(view))
        for button in (self.resume, self.dismiss, show):
            button.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.resume.clicked.connect(show.click)  # a refusal is told on the session's own page
        layout = theme.row(show, self.resume, self.dismiss)
        layout.insertWidget(0, self.text, 1)
        layout.setContentsMargins(14, 6, 8, 6)
        self.setLayout(layout)
        self.hide()
        view.link.changed.connect(self._draw)
        view.destroyed.connect(self.deleteLater)

    def _draw(self, status: Status) -> None:
        header, sounding = self._view.header, status.faulted and not self._dismissed
        if sounding and self.isHidden():
            QApplication.alert(self.window())
        self.text.setText(f"FAULT, {header.subject} on {header.rig.get('name')}: {status.message}")
        self.resume.setVisible(not status.over)
        self.dismiss.setVisible(status.over)
        self.setVisible(sounding)

    def _dismiss(self) -> None:
        self._dismissed = True
        self.hide()
