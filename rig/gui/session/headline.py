"""The figures that are read from across the room."""

from PyQt6.QtCore import Qt
from PyQt6.QtWidgets import QLabel, QSizePolicy, QWidget

from analysis.record import Header
from rig.gui import theme
from rig.gui.session.tables import clock

STATE_COLOURS = {
    "running": theme.GOOD,
    "ready": theme.WARNING,
    "paused": theme.WARNING,
    "fault": theme.BAD,
    "lost": theme.BAD,
}


class Badge(QLabel):
    """The session's state as a word on a colour."""

    def __init__(self) -> None:
        super().__init__()
        self.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self.setFixedSize(176, 56)

    def draw(self, state: str) -> None:
        if state.upper() != self.text():
            self.setText(state.upper())
            self.setStyleSheet(
                f"background: {STATE_COLOURS.get(state, theme.MUTED)}; color: {theme.BACKGROUND};"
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
        self.layout_ = theme.row(self.badge, spacing=18)
        self.layout_.addLayout(theme.column(self.subject, details, spacing=0), 1)
        self.figures: dict[str, QLabel] = {}
        for name, width_px in (("Trial", 100), ("Block θ", 96), ("Water (µl)", 106), ("Time", 144)):
            self.figures[name] = figure = theme.label("–", "figure")
            figure.setFixedWidth(width_px)
            self.layout_.addLayout(theme.column(theme.label(name, "muted"), figure, spacing=0))
        self.setLayout(theme.column(theme.card(self.layout_, 8)))

    def describe(self, protocol: str) -> None:
        self.about.setText(" · ".join(filter(None, (f"protocol {protocol}", self._rig and f"rig {self._rig}"))))

    def draw(self, state: str, time_s: float, trial: int, theta: float | None, water_ul: float) -> None:
        self.badge.draw(state)
        texts = str(trial), "–" if theta is None else f"{theta:.2g}", f"{water_ul:.0f}", clock(time_s)
        for figure, text in zip(self.figures.values(), texts, strict=True):
            figure.setText(text)
