"""The editor as a page that opens and saves files, and as a dialog that changes a running session."""

from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path

import tomlkit
from PyQt6.QtCore import QIODevice, QSaveFile, pyqtSignal
from PyQt6.QtWidgets import QDialog, QFileDialog, QMenu, QPushButton, QWidget

from analysis.record import folder_name
from protocols.errors import UserError
from protocols.spec import Protocol, built_in_protocols, load_protocol
from rig.gui import theme
from rig.gui.background import in_background
from rig.gui.choices import Choices
from rig.gui.editor.forecast import Forecast
from rig.gui.editor.listen import play_cue
from rig.gui.settings_form import SettingsForm


class Editor(QWidget):
    """`protocol` is what the form says, or None while that is not possible."""

    changed = pyqtSignal()

    def __init__(self, protocol: Protocol, leave_out: tuple[str, ...] = ()) -> None:
        super().__init__()
        self.protocol: Protocol | None = None
        self.form = SettingsForm(Protocol, leave_out)
        self.forecast, self.message = Forecast(), theme.label(wrap=True)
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
            self.protocol = self.form.value()
        except UserError as error:
            self.protocol = None
            self.complain(str(error).partition("\n")[0])
        else:
            self.forecast.draw(self.protocol)
            self.message.clear()
        self.forecast.setEnabled(self.protocol is not None)
        self.changed.emit()


class EditorPage(QWidget):
    def __init__(self, choices: Choices, mouse_is_listening: Callable[[], bool]) -> None:
        super().__init__()
        self._choices, self._mouse_is_listening = choices, mouse_is_listening
        self._folder, self._file = choices.folder("protocols"), Path()
        self._stored = load_protocol()
        self.editor = Editor(self._stored)
        opener, self.menu = QPushButton("Open"), QMenu(self)
        self.menu.aboutToShow.connect(self._fill_menu)
        opener.setMenu(self.menu)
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
            self._stored, self._file = protocol, Path(name_or_file)
            self.editor.form.fill(protocol)
        return None

    def _fill_menu(self) -> None:
        self.menu.clear()
        for each in (*map(str, self._choices.files("protocols")), *built_in_protocols()):
            self.menu.addAction(Path(each).stem.replace("&", "&&"), partial(self.open, each))
        self.menu.addAction("A file…", self._choose_file)

    def _enable(self) -> None:
        protocol = self.editor.protocol
        self.save.setEnabled(protocol is not None)
        for name, player in self.players.items():
            player.setEnabled(protocol is not None and getattr(protocol.sounds, name).kind != "silence")

    def _choose_file(self) -> None:
        if path := self._choices.ask_for_file(self, "protocols"):
            self.open(str(path))

    def _save(self) -> None:
        protocol = self.editor.protocol
        assert protocol
        with suppress(OSError):  # the dialog then opens elsewhere
            self._folder.mkdir(parents=True, exist_ok=True)
        renamed = protocol.name != self._stored.name
        name = f"my-{protocol.name}" if protocol.name in built_in_protocols() else protocol.name
        proposed = self._file if self._file.suffix and not renamed else self._folder / f"{folder_name(name)}.toml"
        chosen, _ = QFileDialog.getSaveFileName(self, "Save the protocol", str(proposed), "Protocols (*.toml)")
        if not chosen:
            return
        path = Path(chosen if chosen.lower().endswith(".toml") else f"{chosen}.toml")
        if path != Path(chosen) and path.exists() and not theme.confirm(self, f"{path.name} exists.", "Replace it"):
            return
        # Records and reports go by the name, so a changed copy must not pass for the protocol it was made from.
        if not renamed and path != self._file:
            protocol = protocol.changed(name=path.stem[:100])
        if protocol.name in built_in_protocols() and protocol != load_protocol(protocol.name):
            self.editor.complain(f"Not saved: {protocol.name} is a built-in protocol. Choose another name.")
        else:
            self._write(protocol, path)

    def _write(self, protocol: Protocol, path: Path) -> None:
        file = QSaveFile(str(path))
        file.open(QIODevice.OpenModeFlag.WriteOnly)
        file.write(tomlkit.dumps(protocol.model_dump(mode="json")).encode())
        if file.commit():
            self._stored, self._file = protocol, path
            self._choices.keep_file("protocols", path)
            self.editor.form.fill(protocol)
            theme.say(self.editor.message, f"Saved {path.name}. It is now offered on the Start page.", "good")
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
        self.editor = Editor(current, leave_out=("name", "description", "step_s", "sounds"))
        self.apply = theme.button("Apply from the next trial", self._apply, "primary")
        buttons = theme.row(theme.button("Cancel", self.reject), self.apply)
        buttons.insertWidget(0, self.editor.message, 1)
        layout = theme.column(buttons)
        layout.insertWidget(0, self.editor, 1)
        layout.setContentsMargins(10, 10, 10, 10)
        self.setLayout(layout)
        self.resize(1160, 540)
        self.editor.changed.connect(self._list_changes)
        self._list_changes()

    def _list_changes(self) -> None:
        protocol = self.editor.protocol
        changes = self._current.differences(protocol) if protocol else {}
        self.apply.setEnabled(bool(changes))
        if protocol:
            listed = "; ".join(f"{key}: {old} → {new}" for key, (old, new) in changes.items())
            idle = "The session goes on meanwhile. A change is recorded. The step and the sounds cannot change."
            theme.say(self.editor.message, listed or idle, "muted")

    def _apply(self) -> None:
        protocol = self.editor.protocol
        assert protocol
        self.apply.setEnabled(False)
        in_background(self, lambda: self._send(protocol), lambda _: self.accept(), self.editor.complain)
