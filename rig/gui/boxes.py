"""Every box at once: the overview, and the alarms that stand above whichever page is open."""

from typing import TYPE_CHECKING

from PyQt6.QtCore import QEvent, QObject, Qt, pyqtSignal
from PyQt6.QtWidgets import QApplication, QFrame, QScrollArea, QWidget

from rig.engine.status import Status
from rig.gui import theme
from rig.gui.session.headline import Headline, summary

if TYPE_CHECKING:
    from rig.gui.session.running import Running

_MOST_BARS_PX = 150
_ALARM_STYLE = f"""
Alarm {{ background: {theme.WARNING}; border-radius: 8px; }}
Alarm[role=fault] {{ background: #B3261E; }}
QLabel[role=warning] {{ color: {theme.BACKGROUND}; font-size: 17px; }}
QLabel[role=fault] {{ color: white; font-size: 17px; }}
QPushButton {{ background: white; color: {theme.BACKGROUND}; font-weight: 600; padding: 4px 18px; }}
"""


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


class Bars(QScrollArea):
    """The strip above the pages. Past a few bars it scrolls, so that it never pushes a page off a small screen."""

    def __init__(self) -> None:
        super().__init__()
        self.rows, self._content = theme.column(spacing=4), QWidget()
        self._content.setLayout(self.rows)
        self.setFixedHeight(0)
        self.setWidgetResizable(True)
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setWidget(self._content)

    def put_first(self, bar: QWidget) -> None:
        self.rows.insertWidget(0, bar)
        self.ensureVisible(0, 0)

    def eventFilter(self, watched: QObject | None, event: QEvent | None) -> bool:
        if event and event.type() in (QEvent.Type.LayoutRequest, QEvent.Type.Resize) and watched is self._content:
            wanted = max(self.rows.heightForWidth(self._content.width()), self.rows.minimumSize().height())
            self.setFixedHeight(min(wanted, _MOST_BARS_PX))
        return super().eventFilter(watched, event)


class Alarm(QFrame):
    """One box's fault, in red until it is over, or its warnings or its own end, in amber until dismissed."""

    show_requested = pyqtSignal(QWidget)
    faulted = pyqtSignal(QWidget)

    def __init__(self, view: "Running") -> None:
        super().__init__()
        self._view = view
        self._dismissed: set[str] = set()
        self._shown: list[str] = []
        self.setStyleSheet(_ALARM_STYLE)
        self.text = theme.label(wrap=True)
        self.resume = theme.button("Resume", lambda: view.link.send("resume"))
        self.dismiss = theme.button("Dismiss", self._dismiss)
        show = theme.button("Show", lambda: self.show_requested.emit(view))
        for button in (self.resume, self.dismiss, show):
            button.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.resume.clicked.connect(show.click)  # a refusal is told on the session's own page
        layout = theme.row(show, self.resume, self.dismiss)
        layout.insertWidget(0, self.text, 1)
        layout.setContentsMargins(14, 4, 6, 4)
        self.setLayout(layout)
        self.hide()
        view.link.changed.connect(self._draw)
        view.destroyed.connect(self.deleteLater)

    def _draw(self, status: Status) -> None:
        kind, messages = ("fault", [status.message]) if status.faulted else ("warning", status.warnings)
        if status.over and not status.faulted and status.message != "stopped":  # a mouse is waiting to be taken off
            kind, messages = "ended", [f"{status.message}."]
        resumable = status.faulted and not status.over
        self._dismissed &= set() if resumable else set(messages)  # one that comes back is shown again
        before, self._shown = self._shown, [message for message in messages if message not in self._dismissed]
        if set(self._shown) - set(before):
            QApplication.alert(self.window())
            if status.faulted:
                self.faulted.emit(self)
        self.text.setText(f"{kind.upper()}, {self._view.who}: {' '.join(self._shown)}")
        for widget in (self, self.text):
            theme.set_role(widget, "fault" if status.faulted else "warning")
        self.resume.setVisible(resumable)
        self.dismiss.setVisible(not resumable)
        self.setVisible(bool(self._shown))

    def _dismiss(self) -> None:
        self._dismissed.update(self._shown)
        self.hide()
