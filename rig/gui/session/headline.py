"""The figures that are read from across the room."""

from PyQt6.QtCore import Qt
from PyQt6.QtGui import QResizeEvent
from PyQt6.QtWidgets import QGridLayout, QLabel, QSizePolicy, QWidget

from analysis.record import Header
from protocols.words import counted
from rig.engine.status import OK, Status
from rig.gui import theme

_WIDE_PX = 1800
_FIGURE_WIDTHS_PX = {"Trial": 94, "Block θ": 84, "Water (µl)": 104, "Time": 162}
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
    return f"{ended}{counted(status.scored, 'trial')} scored."


class Badge(QLabel):
    """The session's state as a word on a colour."""

    def __init__(self) -> None:
        super().__init__()
        self.setAlignment(Qt.AlignmentFlag.AlignCenter)

    def draw(self, state: str) -> None:
        if state.upper() != self.text():
            self.setText(state.upper())
            self.setStyleSheet(
                f"background: {_STATE_COLOURS.get(state, theme.MUTED)}; color: {theme.BACKGROUND};"
                "border-radius: 6px; font-weight: 700;"
            )


class Shortened(QLabel):
    """Takes the room that is left, and drops the middle of a text that is too long for it."""

    def __init__(self, text: str, role: theme.Role) -> None:
        super().__init__()
        self.setTextFormat(Qt.TextFormat.PlainText)
        self.setProperty("role", role)
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        self.fit(text)

    def fit(self, text: str) -> None:
        self._whole = text
        self.setText(self.fontMetrics().elidedText(text, Qt.TextElideMode.ElideMiddle, self.width()))

    def resizeEvent(self, event: QResizeEvent | None) -> None:
        self.fit(self._whole)


class Headline(QWidget):
    def __init__(self, header: Header) -> None:
        super().__init__()
        self.badge = Badge()
        self.subject, self.about = Shortened(header.subject, "title"), Shortened("", "muted")
        self.simulated = theme.label("SIMULATED")
        self.simulated.setStyleSheet(
            f"color: {theme.WARNING}; border: 1px solid {theme.WARNING}; border-radius: 4px; padding: 0 4px;"
        )
        self.simulated.setFixedHeight(24)
        self._rig = str(header.rig.get("name", ""))
        who = theme.row(self.simulated)
        who.addWidget(self.subject, 1)
        top = theme.row(self.badge, spacing=18)
        top.addLayout(theme.column(who, self.about, spacing=0), 1)
        self.figures: dict[str, QLabel] = {}
        for name in _FIGURE_WIDTHS_PX:
            self.figures[name] = figure = theme.label("–", "figure")
            top.addLayout(theme.column(theme.label(name, "muted"), figure, spacing=0))
        self._health, self._health_shown = QGridLayout(), dict[str, str]()
        self._health.setVerticalSpacing(0)
        self._health.setContentsMargins(0, 0, 0, 0)
        health = QWidget()
        health.setLayout(self._health)
        health.setFixedWidth(230)
        top.addWidget(health)
        self._health_box = health
        health.hide()
        self._scale = 0.0
        self._grow(1)
        self.lines = theme.column(top)
        self.setLayout(theme.column(theme.card(self.lines, 8)))
        self.simulated.setVisible(header.simulated)

    def resizeEvent(self, event: QResizeEvent | None) -> None:
        self._grow(1.4 if self.width() >= _WIDE_PX else 1)

    def describe(self, protocol: str) -> None:
        self.about.fit(" · ".join(filter(None, (f"protocol {protocol}", self._rig and f"rig {self._rig}"))))

    def draw_status(self, status: Status) -> None:
        self.draw(status.state, status.time_s, status.trial, status.theta, status.water_ul)
        health = {} if status.over else status.health
        if health != self._health_shown:
            self._health_shown = health
            theme.clear(self._health)
            self._health_box.show()
            for index, (device, state) in enumerate(health.items()):
                name = "DAQ" if device == "daq" else device
                text = f"✓ {name}" if state == OK else f"✕ {name}: {state}"
                role: theme.Role = "good" if state == OK else "bad" if state == "fault" else "warning"
                self._health.addWidget(theme.label(text, role), index % 3, index // 3)

    def draw(self, state: str, time_s: float, trial: int, theta: float | None, water_ul: float) -> None:
        self.badge.draw(state)
        texts = str(trial), "–" if theta is None else f"{theta:.2g}", f"{water_ul:.0f}", clock(time_s)
        for figure, text in zip(self.figures.values(), texts, strict=True):
            figure.setText(text)

    def _grow(self, scale: float) -> None:
        if scale == self._scale:
            return
        self._scale = scale
        self.setStyleSheet(
            f"QLabel[role=figure] {{ font-size: {32 * scale:.0f}px; }} Badge {{ font-size: {27 * scale:.0f}px; }}"
            f"QLabel[role=title] {{ font-size: {22 * scale:.0f}px; }}"
        )
        self.badge.setFixedSize(round(188 * scale), round(56 * scale))
        for name, figure in self.figures.items():
            figure.setFixedWidth(round(_FIGURE_WIDTHS_PX[name] * scale))
