import gc
from contextlib import suppress

import pytest
from PyQt6 import sip

from protocols.errors import UserError
from rig.gui import theme
from rig.gui.window import MainWindow
from rig.session.remote import Remote
from rig.session.running import running_sessions
from tests.rig.gui.person import Person


@pytest.fixture
def person(qapp):
    person = Person(qapp)
    yield person
    person.timer.stop()
    assert (person.surprises, person.answers) == ([], [])


@pytest.fixture
def engines(data):
    """Engines outlive windows, so a test that fails must not leave one running."""
    yield
    for session in running_sessions(data):
        with suppress(UserError):
            Remote(session).send("stop")


@pytest.fixture
def new_window(qapp, qtbot, data, engines, person):
    windows = []
    gc.disable()  # as in the application: see collect_garbage_here

    def make():
        if not qapp.styleSheet():
            theme.apply(qapp)
        windows.append(window := MainWindow(data))
        window.resize(1366, 700)
        with qtbot.waitActive(window):
            window.show()
            window.activateWindow()
        return window

    yield make
    for window in windows:
        window.hide()
        sip.delete(window)
    windows.clear()
    gc.collect(1)
    gc.enable()


@pytest.fixture
def until(qtbot):
    """Patient enough for a cold kernel cache on a busy machine."""
    return lambda condition: qtbot.waitUntil(lambda: bool(condition()), timeout=180_000)
