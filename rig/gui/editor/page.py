"""The editor as a page that opens and saves files, and as a dialog that changes a running session."""

from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path

import tomli_w
from PyQt6.QtCore import QIODevice, QSaveFile, pyqtSignal
from PyQt6.QtWidgets import QDialog, QFileDialog, QMenu, QPushButton, QWidget

from analysis.record import folder_name
from protocols.errors import UserError
from protocols.spec import Protocol, built_in_protocols, load_protocol
from rig.gui import theme
from rig.gui.background import in_background
from rig.gui.editor.forecast import Forecast
from rig.gui.editor.form import ProtocolForm
from rig.gui.editor.listen import play_cue


class Editor(QWidget):
    """`protocol` is what the form says, or None while that is not possible."""

    changed = pyqtSignal()

    def __init__(self, protocol: Protocol) -> None:
        super().__init__()
        self.protocol: Protocol | None = None
        self.form, self.forecast, self.message = ProtocolForm(), Forecast(), theme.label(wrap=True)
        halves = theme.row()
        halves.addWidget(self.form, 3)
        halves.addWidget(self.forecast, 2)
        self.setLayout(halves)
        self.form.edited.connect(self._check)
        self.form.fill(protocol)

    def complain(self, text: str) -> None:
        theme.say(self.message, text, "bad")

    def _check(self) -> None:
        try:
            self.protocol = self.form.protocol()
        except UserError as error:
            self.protocol = None
            self.complain(str(error).partition("\n")[0])
        else:
            self.forecast.draw(self.protocol)
            self.message.clear()
        self.forecast.setEnabled(self.protocol is not None)
        self.changed.emit()


class EditorPage(QWidget):
    saved = pyqtSignal(Path)

    def __init__(self, folder: Path, mouse_is_listening: Callable[[], bool]) -> None:
        super().__init__()
        self._folder, self._mouse_is_listening = folder, mouse_is_listening
        self._stored = load_protocol()
        self.editor = Editor(self._stored)
        opener, menu = QPushButton("Open"), QMenu(self)
        for name in built_in_protocols():
            menu.addAction(name, lambda name=name: self.open(name))
        menu.addAction("A file…", self._choose_file)
        opener.setMenu(menu)
        self.save = theme.button("Save as…", self._save, "primary")
        cues = {"go": "Play go", "nogo": "Play nogo", "timeout": "Play time-out"}
        self.players = {name: theme.button(text, partial(self._play, name)) for name, text in cues.items()}
        tools = theme.row(opener, self.save, *self.players.values())
        tools.addWidget(self.editor.message, 1)
        layout = theme.column(tools)
        layout.addWidget(self.editor, 1)
        self.setLayout(layout)
        self.editor.changed.connect(self._enable)
        self._enable()

    def may_discard(self) -> bool:
        question = "The protocol in the editor has changes that are not saved."
        return self.editor.protocol == self._stored or theme.confirm(self, question, "Discard them")

    def open(self, name_or_file: str) -> None:
        try:
            protocol = load_protocol(name_or_file)
        except UserError as error:
            return self.editor.complain(str(error))
        if self.may_discard():
            self._stored = protocol
            self.editor.form.fill(protocol)
        return None

    def _enable(self) -> None:
        protocol = self.editor.protocol
        self.save.setEnabled(protocol is not None)
        for name, player in self.players.items():
            player.setEnabled(protocol is not None and getattr(protocol.sounds, name).kind != "silence")

    def _choose_file(self) -> None:
        path, _ = QFileDialog.getOpenFileName(self, "Open a protocol", str(self._folder), "Protocols (*.toml)")
        if path:
            self.open(path)

    def _save(self) -> None:
        protocol = self.editor.protocol
        assert protocol
        with suppress(OSError):  # the dialog then opens elsewhere
            self._folder.mkdir(parents=True, exist_ok=True)
        proposed = self._folder / f"{folder_name(protocol.name)}.toml"
        path, _ = QFileDialog.getSaveFileName(self, "Save the protocol", str(proposed), "Protocols (*.toml)")
        if not path:
            return
        file = QSaveFile(path)
        file.open(QIODevice.OpenModeFlag.WriteOnly)
        file.write(tomli_w.dumps(protocol.model_dump(mode="json")).encode())
        if file.commit():
            self._stored = protocol
            theme.say(self.editor.message, f"Saved {Path(path).name}. It is now offered on the Start page.", "good")
            self.saved.emit(Path(path))
        else:
            self.editor.complain(f"Cannot write {path}: {file.errorString()}. Choose another folder.")

    def _play(self, name: str) -> None:
        protocol = self.editor.protocol
        assert protocol
        if self._mouse_is_listening():
            self.editor.complain("A mouse is in a session and might hear it. Play cues between sessions.")
            return
        theme.say(self.editor.message, "Played on this PC's default output, not at the calibrated level.", "muted")
        sounds = protocol.sounds
        in_background(self, lambda: play_cue(getattr(sounds, name), sounds), lambda _: None, self.editor.complain)


class ChangeDialog(QDialog):
    """`send` gives the new protocol to the engine, and raises a UserError if that refuses it."""

    def __init__(self, parent: QWidget, current: Protocol, send: Callable[[Protocol], object]) -> None:
        super().__init__(parent)
        self._current, self._send = current, send
        self.editor = Editor(current)
        self.apply = theme.button("Apply from the next trial", self._apply, "primary")
        buttons = theme.row(theme.button("Cancel", self.reject), self.apply)
        buttons.insertWidget(0, self.editor.message, 1)
        layout = theme.column(buttons)
        layout.insertWidget(0, self.editor, 1)
        layout.setContentsMargins(10, 10, 10, 10)
        self.setLayout(layout)
        self.resize(1200, 600)
        self.editor.changed.connect(self._list_changes)
        self._list_changes()

    def _list_changes(self) -> None:
        protocol = self.editor.protocol
        changes = self._current.differences(protocol) if protocol else {}
        self.apply.setEnabled(bool(changes))
        if protocol:
            listed = "; ".join(f"{key}: {old} → {new}" for key, (old, new) in changes.items())
            theme.say(self.editor.message, listed or "The session goes on meanwhile. A change is recorded.", "muted")

    def _apply(self) -> None:
        protocol = self.editor.protocol
        assert protocol
        self.apply.setEnabled(False)
        in_background(self, lambda: self._send(protocol), lambda _: self.accept(), self.editor.complain)
