"""All the plots of one session, and the choice of models beside the mouse."""

from pathlib import Path

from PyQt6.QtGui import QAction
from PyQt6.QtWidgets import QFileDialog, QGridLayout, QMenu, QPushButton, QWidget

from analysis.colours import player_colour
from analysis.live.session import Frame, LiveSession
from rig.gui import theme
from rig.gui.background import in_background
from rig.gui.session.panel import key, title_of
from rig.gui.session.tables import Tables
from rig.gui.session.timeline import Timeline
from rig.gui.session.trials import Outcomes, RewardRate, Thetas, WaitByTheta, Waits

_REACTION_STEPS = range(4)


class Board(QWidget):
    def __init__(self, live: LiveSession) -> None:
        super().__init__()
        self._live = live
        self.frame: Frame | None = None
        self.timeline, self.tables = Timeline(live.history.header), Tables(live.history.trial_rows)
        self.thetas, self.waits, self.outcomes = Thetas(), Waits(), Outcomes()
        self.wait_by_theta, self.reward_rate = WaitByTheta(), RewardRate()
        self.legend = Legend(live)
        grid = QGridLayout()
        grid.setSpacing(8)
        grid.addWidget(self.timeline, 0, 0, 3, 1)
        columns = (self.thetas, self.waits, self.tables), (self.reward_rate, self.wait_by_theta, self.outcomes)
        for column, panels in enumerate(columns, 1):
            for row, panel in enumerate(panels):
                grid.addWidget(theme.card(theme.column(panel), 10), row, column)
                grid.setRowStretch(row, 1)
        for column, share in enumerate((42, 31, 27)):
            grid.setColumnStretch(column, share)
        layout = theme.column(self.legend, spacing=4)
        layout.insertLayout(0, grid, 1)
        self.setLayout(layout)

    def draw(self, frame: Frame) -> None:
        before, self.frame = self.frame, frame
        if not before or frame.moment is not before.moment:
            self.timeline.draw(frame.moment)
        if not before or frame.progress is not before.progress:
            for panel in (self.thetas, self.waits, self.wait_by_theta, self.reward_rate, self.outcomes):
                panel.draw(frame.progress)
            latency_s = self._live.lineup.reaction_steps * self._live.history.protocol_at(frame.moment.trial).step_s
            for panel in (self.waits, self.wait_by_theta, self.reward_rate):
                panel.how.setText(f"free, {latency_s:g} s latency")
            for lane in (self.timeline.belief, self.thetas):
                lane.how.setText("yoked; networks decoded" if self._live.has_network else "yoked models")
        self.tables.draw(frame)
        self.legend.draw(list(frame.progress.by_theta))


class Legend(QWidget):
    """The players' colours, which hold in every plot."""

    def __init__(self, live: LiveSession) -> None:
        super().__init__()
        self._live = live
        self._shown: object = None
        self._catalog: list[str] = []
        self._keys = theme.row(spacing=16)
        self.remark = theme.label("", "muted", wrap=True)
        self.menu = QMenu(self)
        self.menu.aboutToShow.connect(self._fill_menu)
        choose = QPushButton("Models")
        choose.setMenu(self.menu)
        choose.setStyleSheet("padding: 3px 22px 3px 12px;")
        layout = theme.row(self._keys, choose, spacing=16)
        layout.insertWidget(1, self.remark, 1)
        self.setLayout(layout)
        in_background(self, _catalog, self._catalog.extend, self.remark.setText)

    def draw(self, players: list[str]) -> None:
        live = self._live
        if (shown := (players, live.lineup, live.failures, live.notes)) == self._shown:
            return
        self._shown = shown
        theme.clear(self._keys)
        for name in players:
            self._keys.addWidget(made := key(f"● {title_of(name)}", player_colour(name)))
            made.setProperty("role", "heading")
        warnings = [f"{title_of(name)} is not running: {why}" for name, why in live.failures.items()] + live.notes
        loading = [title_of(name) for name in live.lineup.agents if name not in (*players, *live.failures)]
        if warnings:
            theme.say(self.remark, "  ".join(warnings), "warning")
        elif loading:
            theme.say(self.remark, f"Loading {', '.join(loading)}… The session does not wait for them.", "muted")
        else:
            text = "Yoked models hear the mouse's cues. Free models play their own trials at the same θ."
            theme.say(self.remark, text, "muted")

    def toggle(self, name: str) -> None:
        lineup = self._live.lineup
        others = tuple(agent for agent in lineup.agents if agent != name)
        self._live.lineup = lineup._replace(agents=others if name in lineup.agents else (*others, name))

    def _fill_menu(self) -> None:
        lineup, step_s = self._live.lineup, self._live.history.protocols[-1][1].step_s
        self.menu.clear()
        for name in dict.fromkeys([*self._catalog, *lineup.agents]):
            self._option(title_of(name), name in lineup.agents).triggered.connect(
                lambda _, name=name: self.toggle(name)
            )
        self.menu.addAction("From a Python file…", self._add_file)
        self.menu.addSeparator()
        for steps in _REACTION_STEPS:
            option = self._option(
                f"Free models lick {steps * step_s:g} s after deciding", steps == lineup.reaction_steps
            )
            option.triggered.connect(lambda _, steps=steps: self._set_latency(steps))

    def _option(self, text: str, chosen: bool) -> QAction:
        action = QAction(text.replace("&", "&&"), self.menu)
        action.setCheckable(True)
        action.setChecked(chosen)
        self.menu.addAction(action)
        return action

    def _set_latency(self, steps: int) -> None:
        self._live.lineup = self._live.lineup._replace(reaction_steps=steps)

    def _add_file(self) -> None:
        path, _ = QFileDialog.getOpenFileName(self, "Add an agent", "", "Python files (*.py)")
        if path and str(Path(path)) not in self._live.lineup.agents:
            self.toggle(str(Path(path)))


def _catalog() -> list[str]:
    from analysis.models.catalog import AGENTS

    return list(AGENTS)
