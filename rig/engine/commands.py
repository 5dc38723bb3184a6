"""What an operator may ask of an engine. Each command runs between two turns of the loop."""

from collections.abc import Callable
from concurrent.futures import Future
from typing import Any

from protocols.errors import UserError
from protocols.events import Kind
from protocols.settings import validated
from protocols.spec import Protocol
from rig.engine.engine import Engine

MAX_NOTE_LETTERS = 10_000


def submit(engine: Engine, command: str, **given: Any) -> Future[None]:
    """Any thread may call this. The future raises UserError if the command is refused."""
    action, readers = _COMMANDS.get(command, (None, {}))
    if action is None or (given.keys() != readers.keys() and (given or command != "water")):
        raise UserError(f"This session does not take the command '{command}' in that form.")
    arguments = {name: readers[name](value) for name, value in given.items()}
    return engine.order(lambda: action(engine, **arguments))


def _water(engine: Engine, volume_ul: float | None = None) -> None:
    scorer = engine.scorer
    volume_ul = scorer.protocol.trial.reward_ul if volume_ul is None else volume_ul
    engine.setup.valve.duration_s(volume_ul)
    if not scorer.has_room_for(volume_ul):
        raise UserError("That drop would pass the session's water limit. Top the mouse up after the session.")
    engine.accept("water", "starting", "ready", "baseline", "running", "paused")
    assert engine.loop  # only a fault closes the devices
    engine.loop.give_water(volume_ul, "manual", int(scorer.task["trial"]))
    scorer.water_ul += volume_ul
    engine.loop.devices.valve.finish()


def _note(engine: Engine, text: str) -> None:
    if len(text) > MAX_NOTE_LETTERS:
        raise UserError(f"A note may have {MAX_NOTE_LETTERS:,} letters. Shorten it.")
    engine.log(Kind.NOTE, text.encode(errors="replace").decode(), int(engine.scorer.task["trial"]))


def _change(engine: Engine, protocol: Protocol) -> None:
    changes = engine.scorer.next_protocol.differences(protocol)
    if fixed := [key for key in changes if key.startswith(("step_s", "sounds."))]:
        raise UserError(f"{fixed[0]} cannot change during a session. Stop, and start a new session with it.")
    if not changes:
        return
    engine.setup.check_protocol(protocol)
    if engine.loop and engine.stimulator:
        engine.stimulator.admit(protocol.stimulation)
    engine.accept("change", engine.state)
    first_trial = engine.scorer.change(protocol)
    engine.journal.rows.protocols.append((first_trial, protocol))
    engine.log(Kind.CHANGE, "; ".join(f"{key}: {old} → {new}" for key, (old, new) in changes.items()), first_trial)


# Each with a reader for each of its arguments.
_COMMANDS: dict[str, tuple[Callable[..., None], dict[str, Callable[[Any], Any]]]] = {
    "start": (Engine.start, {}),
    "pause": (Engine.pause, {}),
    "resume": (Engine.resume, {}),
    "stop": (Engine.stop, {}),
    "water": (_water, {"volume_ul": float}),
    "note": (_note, {"text": str}),
    "change": (_change, {"protocol": lambda table: validated(Protocol, table, "The changed protocol")}),
}
