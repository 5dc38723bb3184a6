"""The main window: a tab for each page and each open session, under any alarms."""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING

from PyQt6.QtCore import Qt, QTimer, pyqtSignal
from PyQt6.QtGui import QCloseEvent
from PyQt6.QtWidgets import QTabWidget, QWidget

from analysis.live.session import LiveSession
from protocols.errors import UserError
from rig.gui import pages, theme
from rig.gui.background import explain, in_background, repeatedly
from rig.gui.boxes import Alarm, Bars, Overview
from rig.gui.care.due import Due
from rig.gui.care.today import TodayPage
from rig.gui.choices import Choices
from rig.session.launch import launch
from rig.session.request import SessionRequest
from rig.session.running import running_sessions

if TYPE_CHECKING:
    from rig.gui.session.running import Running
    from rig.gui.session.view import SessionView

LEAVE_RUNNING, STOP_ALL = "Leave running and close", "Stop and close"
_LOOK_FOR_ENGINES_MS = 2_000
_TAB_NAME_PX = 130


class MainWindow(QWidget):
    launched = pyqtSignal(Path)
    not_launched = pyqtSignal(UserError)

    def __init__(self, data: Path) -> None:
        super().__init__()
        self.data, choices = data, Choices(data)
        self.running: dict[Path, Running] = {}
        self._attached: set[Path] = set()
        self.ended_by_fault: set[Path] = set()
        self._records: list[LiveSession] = []
        self._launching = 0
        self.setWindowTitle("cuerig")
        self.home, self.overview, self.today = pages.Home(data, choices), Overview(), TodayPage(data)
        self.mice = pages.Later(lambda: pages.mice(data))
        self.protocols = pages.Later(lambda: pages.protocols(choices, self._mouse_is_listening))
        self.set_up = pages.Later(lambda: pages.set_up(data, choices))
        self.tabs = QTabWidget()
        fixed: list[QWidget] = [self.home, self.overview, self.today, self.mice, self.protocols, self.set_up]
        for page, title in zip(fixed, ("Start", "Boxes", "Today", "Mice", "Protocols", "Rig set-up"), strict=True):
            self.tabs.addTab(page, title)
        self.tabs.setStyleSheet("QTabWidget#pages::pane { margin-top: 6px; }")
        self.tabs.setObjectName("pages")
        self.tabs.setMinimumHeight(500)  # alarms take room from the page, and never push it off a small screen
        self.problem = theme.Notice()
        self.bars = Bars()
        layout = theme.column(self.bars, self.problem, self.tabs, spacing=0)
        layout.setContentsMargins(8, 4, 8, 6)
        self.setLayout(layout)
        self.home.form.requested.connect(self.launch)
        self.home.recent.replay_requested.connect(self.replay)
        self.overview.show_requested.connect(self.tabs.setCurrentWidget)
        self.today.run_requested.connect(self._offer)
        repeatedly(self, _LOOK_FOR_ENGINES_MS, lambda: running_sessions(data), self._attach_all, self.problem.tell)

    def launch(self, request: SessionRequest) -> None:
        def work() -> Path | UserError:
            try:
                return launch(request)
            except Exception as error:
                return error if isinstance(error, UserError) else UserError(explain(error))

        def done(result: Path | UserError) -> None:
            self._launching -= 1
            if isinstance(result, UserError):
                self.home.form.show_launched(str(result))
                if not self.home.isVisible():
                    self.problem.tell(f"{request.subject} was not started. {result}")
                self.not_launched.emit(result)
            else:
                self.home.form.show_launched()
                self.launched.emit(result)
                self._attach(result)

        self._launching += 1
        self.home.form.show_launching(request.subject)
        in_background(self, work, done, self.problem.tell)
        QTimer.singleShot(100, pages.running_view)  # loaded while the engine starts

    def replay(self, session: Path) -> None:
        def show(live: LiveSession) -> None:
            view = pages.replay_view()(live, self.data)
            self._add(view, "replay")
            self.tabs.setCurrentWidget(view)

        self._open(session, show)

    def close_records(self) -> None:
        """The last reader to close folds a record's side files into it."""
        for live in self._records:
            live.close()

    def closeEvent(self, event: QCloseEvent | None) -> None:
        assert event
        editor, set_up = self.protocols.page, self.set_up.page
        if set_up is not None and set_up.jobs.busy:
            set_up.jobs.stop()
            self.problem.tell("A job on the rig is being stopped. Close the window once it has.")
            event.ignore()
            return
        unsaved = set_up is not None and set_up.wiring.unsaved
        if unsaved and not theme.confirm(self, "The rig's wiring has changes that are not saved.", "Discard them"):
            event.ignore()
            return
        event.setAccepted((editor is None or editor.may_discard()) and self._may_leave_sessions())

    def _may_leave_sessions(self) -> bool:
        if self._launching:
            return theme.confirm(self, "A session is starting, and will go on without the window.", LEAVE_RUNNING)
        if not (busy := self._busy()):
            return True
        names = ", ".join(view.who for view in busy)
        question = f"Still in a session: {names}.\n\nA session goes on without the window. Open cuerig to see it again."
        answer = theme.choose(self, question, LEAVE_RUNNING, STOP_ALL)
        stopped = True
        for view in self._busy() if answer == STOP_ALL else ():
            try:
                view.link.remote.send("stop")
            except UserError as error:
                self.problem.tell(f"{view.header.subject} was not stopped: {error}")
                stopped = False
        return answer is not None and stopped

    def _busy(self) -> list["Running"]:
        return [view for view in self.running.values() if not view.link.status.over]

    def _mouse_is_listening(self) -> bool:
        return any(not view.header.simulated for view in self._busy())

    def _offer(self, subject: str) -> None:
        self.tabs.setCurrentWidget(self.home)
        self.home.form.pick(subject)

    def _open(self, session: Path, show: Callable[[LiveSession], None]) -> None:
        in_background(self, lambda: LiveSession(session), show, self.problem.tell)

    def _attach_all(self, sessions: list[Path]) -> None:
        for session in sessions:
            self._attach(session)

    def _attach(self, session: Path) -> None:
        if session not in self._attached:
            self._attached.add(session)
            self._open(session, self._show_running)

    def _show_running(self, live: LiveSession) -> None:
        self.running[live.history.folder] = view = pages.running_view()(live, self.data)
        self._add(view, view.link.status.state)
        self.overview.add(view)
        self.bars.rows.addWidget(alarm := Alarm(view))
        alarm.show_requested.connect(self.tabs.setCurrentWidget)
        alarm.faulted.connect(self.bars.put_first)
        view.replay_requested.connect(self.replay)
        view.link.changed.connect(lambda status: self._title(view, status.state))
        view.link.ended.connect(lambda: self._ended(view))
        # It may have been started elsewhere, and must not take the page from someone at work on another.
        if self.tabs.currentWidget() is self.home and (self._launching or self.home.form.mouse.currentIndex() < 0):
            self.tabs.setCurrentWidget(view)
            view.setFocus()

    def _add(self, view: "SessionView", state: str) -> None:
        self.tabs.addTab(view, "")
        self._title(view, state)
        self._records.append(view.live)
        view.close_requested.connect(lambda: self._remove(view))

    def _title(self, view: "SessionView", state: str) -> None:
        name = self.fontMetrics().elidedText(view.header.subject, Qt.TextElideMode.ElideMiddle, _TAB_NAME_PX)
        index, text = self.tabs.indexOf(view), f"{name} · {state}".replace("&", "&&")
        if self.tabs.tabText(index) != text:
            self.tabs.setTabText(index, text)

    def _remove(self, view: "SessionView") -> None:
        if self.running.get(view.folder) is view:
            self.overview.remove(self.running.pop(view.folder))
        self.tabs.removeTab(self.tabs.indexOf(view))
        self.tabs.setCurrentWidget(next(iter(self._busy()), self.home))
        view.deleteLater()
        self._records.remove(view.live)
        view.live.close()

    def _ended(self, view: "Running") -> None:
        self.home.recent.refresh()
        if view.link.status.faulted:
            self.ended_by_fault.add(view.folder)
        if not view.header.simulated:
            self.bars.rows.addWidget(Due(self.data, view.header.subject))
