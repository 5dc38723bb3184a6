"""A session that an engine is running, with its controls."""

from pathlib import Path

from PyQt6.QtCore import Qt, pyqtSignal
from PyQt6.QtGui import QKeySequence, QShortcut
from PyQt6.QtWidgets import QLineEdit

from analysis.live.session import LiveSession
from rig.engine.status import Status
from rig.gui import theme
from rig.gui.background import in_background
from rig.gui.editor.page import ChangeDialog
from rig.gui.session.headline import summary
from rig.gui.session.link import Link
from rig.gui.session.view import SessionView

# The command that the first button gives in each state.
_NEXT = {"ready": "start", "starting": "pause", "running": "pause", "paused": "resume", "fault": "resume"}
_HINTS = {
    "ready": "Place the spout, watching the lick signal. Then press Start.",
    "baseline": "A silent baseline is being recorded.",
}


class Running(SessionView):
    replay_requested = pyqtSignal(Path)

    def __init__(self, live: LiveSession, data: Path) -> None:
        super().__init__(live, data)
        self.link = Link(self, self.folder)
        self.who = f"{self.header.subject} on {self.header.rig.get('name')}"
        self.proceed = theme.button("Pause", self._proceed)
        self.proceed.setFixedWidth(104)
        self.stop = theme.button("Stop", self._stop, "danger")
        self.water = theme.button("Give water", lambda: self.link.send("water"))
        self.change = theme.button("Change protocol…", self._change)
        self.note = QLineEdit()
        self.note.setPlaceholderText("Type a note, then Enter")
        self.note.setFixedWidth(260)
        self.note.setFocusPolicy(Qt.FocusPolicy.ClickFocus)
        self.note.returnPressed.connect(self._send_note)
        self.hint = theme.label("", "muted", wrap=True)
        theme.set_role(self.report, "primary")
        self.replay = theme.button("Replay", lambda: self.replay_requested.emit(self.folder))
        self._during = self.proceed, self.stop, self.water, self.change, self.note
        self._after = self.report, self.replay, self.close_button
        controls = theme.row(*self._during, *self._after)
        controls.addWidget(self.hint, 1)
        self.above_plots.addLayout(controls)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        # A shortcut takes the key before a focused button can, in a real session too. A note being typed keeps it.
        space = QShortcut(QKeySequence(Qt.Key.Key_Space), self)
        space.setAutoRepeat(False)
        space.activated.connect(self._lick)
        self.link.changed.connect(self._show_status)
        self.link.refused.connect(self.complain)
        self.link.ended.connect(self._show_unsent_note)
        self._show_status(self.link.status)

    def _show_status(self, status: Status) -> None:
        self.headline.draw_status(status)
        for control in (*self._during, *self._after):
            control.setHidden((control in self._after) != status.over)
        command = _NEXT.get(status.state, "pause")
        self.proceed.setText(command.capitalize())
        self.proceed.setEnabled(status.state in _NEXT)
        theme.set_role(self.proceed, "" if command == "pause" else "primary")
        self.water.setEnabled(status.state != "fault")
        if status.warnings:
            theme.say(self.hint, "  ".join(f"⚠ {warning}" for warning in status.warnings), "warning")
        elif status.over:
            theme.say(self.hint, f"{summary(status)} Stored in {self.folder}", "muted")
        else:
            space = "The space bar licks." if self.header.simulated else ""
            theme.say(self.hint, _HINTS.get(status.state, space), "muted")

    def _proceed(self) -> None:
        """What the button says, even if the engine has moved on since."""
        self.link.send(self.proceed.text().lower())

    def _stop(self) -> None:
        """Nothing waits for the answer, so no other open question can hold it up."""
        question = f"End the session of {self.who}? An ended session cannot be resumed."
        box = theme.question_box(self, question, {"Stop the session": lambda: self.link.send("stop")})
        box.finished.connect(box.deleteLater)
        self.stop.clicked.connect(box.reject)
        self.link.ended.connect(box.reject)
        box.show()
        box.activateWindow()

    def _lick(self) -> None:
        if self.header.simulated and not self.link.status.over:
            self.link.send("lick")

    def _send_note(self) -> None:
        text = self.note.text()

        def recorded(_: None) -> None:
            self.note.clear()
            self.complain("")
            self.board.tables.setCurrentWidget(self.board.tables.log)

        self.setFocus()
        if text.strip():
            in_background(self, lambda: self.link.remote.send("note", text=text), recorded, self.complain)

    def _show_unsent_note(self) -> None:
        if text := self.note.text().strip():
            self.complain(f"The session ended before this note was stored: {text}")

    def _change(self) -> None:
        current = self.live.history.protocols[-1][1]
        dialog = ChangeDialog(self, current, lambda protocol: self.link.remote.send("change", protocol=protocol))
        dialog.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        dialog.setWindowTitle(f"Change the session of {self.who}")
        # One at a time: a second would undo what the first had changed.
        self.change.setEnabled(False)
        dialog.finished.connect(lambda: self.change.setEnabled(True))
        dialog.show()
