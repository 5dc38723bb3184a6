"""The figures that are read from across the room."""

from PyQt6.QtCore import Qt
from PyQt6.QtWidgets import QGridLayout, QLabel, QSizePolicy, QWidget

from analysis.record import Header
from rig.engine.status import OK, Status
from rig.gui import theme

_STATE_COLOURS = {
    "running": theme.GOOD,
    "ready": theme.WARNING,
    "paused": theme.WARNING,
    "fault": theme.BAD,
    "lost": theme.BAD,
}


def clock(time_s: float) -> str:
    minutes, seconds = divmod(int(time_s), 60)
    return f"{minutes // 60}:{minutes % 60:02}:{seconds:02}"


def summary(status: Status) -> str:
    ended = f"Ended: {'fault' if status.faulted else status.message}. " if status.over else ""
    return f"{ended}{status.scored} trials scored."


class Badge(QLabel):
    """The session's state as a word on a colour."""

    def __init__(self) -> None:
        super().__init__()
        self.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self.setFixedSize(188, 56)

    def draw(self, state: str) -> None:
        if state.upper() != self.text():
            self.setText(state.upper())
            self.setStyleSheet(
                f"background: {_STATE_COLOURS.get(state, theme.MUTED)}; color: {theme.BACKGROUND};"
                "border-radius: 6px; font-size: 27px; font-weight: 700;"
            )


class Headline(QWidget):
    def __init__(self, header: Header) -> None:
        super().__init__()
        self.badge = Badge()
        self.subject, self.about = theme.label(header.subject, "title"), theme.label("", "muted")
        self.simulated = theme.label("SIMULATED dry run" if header.simulated else "", "warning")
        self.simulated.setVisible(header.simulated)
        self._rig = str(header.rig.get("name", ""))
        for unbounded in (self.subject, self.about):
            unbounded.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        details = theme.row(self.simulated)
        details.addWidget(self.about, 1)
        top = theme.row(self.badge, spacing=18)
        top.addLayout(theme.column(self.subject, details, spacing=0), 1)
        self.figures: dict[str, QLabel] = {}
        for name, width_px in (("Trial", 100), ("Block θ", 96), ("Water (µl)", 106), ("Time", 144)):
            self.figures[name] = figure = theme.label("–", "figure")
            figure.setFixedWidth(width_px)
            top.addLayout(theme.column(theme.label(name, "muted"), figure, spacing=0))
        self._health, self._health_shown = QGridLayout(), dict[str, str]()
        self._health.setVerticalSpacing(0)
        top.addLayout(self._health)
        self.lines = theme.column(top)
        self.setLayout(theme.column(theme.card(self.lines, 8)))

    def describe(self, protocol: str) -> None:
        self.about.setText(" · ".join(filter(None, (f"protocol {protocol}", self._rig and f"rig {self._rig}"))))

    def draw_status(self, status: Status) -> None:
        self.draw(status.state, status.time_s, status.trial, status.theta, status.water_ul)
        health = {} if status.over else status.health
        if health != self._health_shown:
            self._health_shown = health
            theme.clear(self._health)
            for index, (device, state) in enumerate(health.items()):
                text = f"✓ {device}" if state == OK else f"✕ {device}: {state}"
                role: theme.Role = "good" if state == OK else "bad" if state == "fault" else "warning"
                self._health.addWidget(theme.label(text, role), index % 3, index // 3)

    def draw(self, state: str, time_s: float, trial: int, theta: float | None, water_ul: float) -> None:
        self.badge.draw(state)
        texts = str(trial), "–" if theta is None else f"{theta:.2g}", f"{water_ul:.0f}", clock(time_s)
        for figure, text in zip(self.figures.values(), texts, strict=True):
            figure.setText(text)
