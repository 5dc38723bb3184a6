"""Chooses the protocol: the stage proposed for the mouse, another stage, a built-in protocol or a file."""

from contextlib import suppress
from functools import partial
from pathlib import Path

from PyQt6.QtCore import QSignalBlocker
from PyQt6.QtWidgets import QCheckBox, QWidget

from protocols.errors import UserError
from protocols.spec import Protocol, built_in_protocols, load_protocol
from rig.care import shaping
from rig.gui import theme
from rig.gui.background import in_background
from rig.gui.choices import Choices

PROPOSED = "proposed"
_STAGE = "stage:"


class Plan(QWidget):
    def __init__(self, data: Path, choices: Choices) -> None:
        super().__init__()
        self._data, self._choices = data, choices
        self._asked: object = None
        self.proposal: shaping.Proposal | None = None
        self._no_proposal = ""
        self.list, self.reason = theme.Choice(), theme.label("", "muted", wrap=True)
        self.list.setAccessibleName("Protocol")
        self.position_spout = QCheckBox("Place the spout before the first trial")
        top = theme.row(theme.button("Open…", self._open))
        top.insertWidget(0, self.list, 1)
        self.setLayout(theme.column(top, self.reason, self.position_spout))
        self.list.currentIndexChanged.connect(self._explain)
        self.refresh()

    def refresh(self) -> None:
        chosen = self.list.currentData()
        with QSignalBlocker(self.list):
            self.list.clear()
            self.list.addItem(self._proposal_title(), PROPOSED)
            for path in self._choices.files("protocols"):
                self.list.add_file(path, self._choices.folder("protocols"))
            for name in built_in_protocols():
                self.list.addItem(name, name)
            with suppress(UserError):  # the proposal tells what is wrong with the curriculum
                for stage in shaping.lab_curriculum(self._data).stages:
                    self.list.addItem(f"shaping stage: {stage.name}", _STAGE + stage.name)
            self.select(chosen)
        if self.list.currentData() != chosen:
            self._explain()

    def select(self, key: str) -> None:
        self.list.setCurrentIndex(max(self.list.findData(key), 0))

    def propose_for(self, subject: str, simulated: bool) -> None:
        """The answer to an earlier question is dropped: it would be another mouse's stage."""
        self._asked = asked = object()
        self._hear(asked, "Reading its earlier sessions…" if subject else "Pick the mouse to see its next stage.")
        if subject:
            hear = partial(self._hear, asked)
            in_background(self, lambda: shaping.propose(self._data, subject, simulated), hear, hear)

    def protocol(self) -> Protocol:
        return self._lookup()[0]

    def _hear(self, asked: object, answer: shaping.Proposal | str) -> None:
        if asked is self._asked:
            self.proposal, self._no_proposal = (None, answer) if isinstance(answer, str) else (answer, "")
            self.list.setItemText(0, self._proposal_title())
            if self.list.currentData() == PROPOSED:
                self._explain()

    def _proposal_title(self) -> str:
        return f"Proposed: {self.proposal.title}" if self.proposal else "The proposed stage"

    def _lookup(self) -> tuple[Protocol, str, bool]:
        """The protocol, a word on it, and whether the spout is placed first."""
        key = self.list.currentData()
        if key == PROPOSED:
            if not self.proposal:
                raise UserError(self._no_proposal)
            return self.proposal.protocol, self.proposal.reason, self.proposal.position_spout
        if key.startswith(_STAGE):
            curriculum = shaping.lab_curriculum(self._data)
            for stage in curriculum.stages:
                if key == _STAGE + stage.name:
                    return curriculum.protocol_of(stage), stage.goal, stage.position_spout
        protocol = load_protocol(key.removeprefix(_STAGE))
        return protocol, protocol.description, False

    def _explain(self) -> None:
        try:
            _, reason, position_spout = self._lookup()
        except UserError as error:
            theme.say(self.reason, str(error), "muted" if self.list.currentData() == PROPOSED else "bad")
        else:
            theme.say(self.reason, reason, "muted")
            self.position_spout.setChecked(position_spout)

    def _open(self) -> None:
        if path := self._choices.ask_for_file(self, "protocols"):
            self.refresh()
            self.select(str(path))
