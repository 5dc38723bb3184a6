"""The rig file as a form."""

from pathlib import Path

from protocols.errors import UserError
from rig.devices.config import Rig
from rig.gui import theme
from rig.gui.settings_form import SettingsForm
from rig.gui.setup.tool import Jobs, Tool
from rig.setup.rig_file import change_rig_file


class Wiring(Tool):
    def __init__(self, jobs: Jobs) -> None:
        super().__init__(jobs)
        self._stored: Rig | None = None
        self._file: Path | None = None
        self.form = SettingsForm(Rig, leave_out=("name", "simulated", "simulation"))
        self.save, self.state = (
            theme.button("Save", lambda: jobs.attempt(self._save), "primary"),
            theme.label(wrap=True),
        )
        self.undo = theme.button("Undo changes", self._undo)
        instructions = (
            "Say what is plugged in where, save, and then run the doctor. Write terminals as on the DAQ: ai0, PFI4, "
            "P0.1. Leave empty what is not wired.\n\nA valve or a speaker that moves to another output must be "
            "calibrated again."
        )
        buttons = theme.row(self.save, self.undo, None)
        self.lay_out("Wiring", instructions, buttons, self.state, beside=self.form, bare=True)
        self.form.edited.connect(self._check)

    @property
    def unsaved(self) -> bool:
        return self.state.property("role") in ("warning", "bad")

    def show_stored(self, rig: Rig) -> None:
        """What is being typed stays, unless the file has changed."""
        rig, file = rig.model_copy(update={"simulated": False}), self.jobs.rigs.file
        if (rig, file) != (self._stored, self._file):
            self._stored, self._file = rig, file
            self.form.fill(rig)

    def _changes(self) -> dict[str, object]:
        assert self._stored
        return {key: new for key, (_, new) in self._stored.differences(self.form.value()).items()}

    def _check(self) -> None:
        own = self._file is not None
        self.form.content.setEnabled(own)
        self.save.setEnabled(False)
        try:
            changes = self._changes()
        except UserError as error:
            return theme.say(self.state, str(error), "bad")
        self.save.setEnabled(bool(changes))
        if changes:
            return theme.say(self.state, f"Not saved yet: {', '.join(changes)}.", "warning")
        return theme.say(self.state, "" if own else "This is an example. Press New rig… to make your own.", "muted")

    def _undo(self) -> None:
        if self._stored:
            self.form.fill(self._stored)

    def _save(self) -> None:
        assert self._file
        change_rig_file(self._file, self._changes())
        self.jobs.saved(self._file)
