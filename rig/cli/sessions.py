"""Commands that run a session."""

import os
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from protocols.errors import UserError
from rig.cli.options import DataOption, DryRunOption, RigOption, rig_of
from rig.cli.weigh_in import Yes, protocol_for, remind, weigh_in

if TYPE_CHECKING:
    from rig.session.request import SessionRequest

app = typer.Typer()
_MAX_SPEED = 10_000
_MAX_LICKS = 1_000_000
_DEMO_TRIALS_WITHOUT_DISPLAY = 100

HeadlessOption = Annotated[bool, typer.Option("--headless", help="Runs without the window.")]
TrialsOption = Annotated[int | None, typer.Option(help="Replaces the protocol's limit on trials.")]
SessionSeedOption = Annotated[int | None, typer.Option(min=0, max=2**63 - 1, help="By default, a new one.")]
AudibleOption = Annotated[bool, typer.Option("--audible", help="Dry runs in real time: plays the cues on this PC.")]
SpeedOption = Annotated[str | None, typer.Option(metavar="X|max", help="Dry runs: times real time.")]


@app.command()
def run(
    rig: RigOption,
    subject: Annotated[str, typer.Option(metavar="ID", help="The mouse.")],
    protocol: Annotated[str, typer.Option(metavar="NAME|FILE", help="Also a stage of shaping, or next.")] = "mouse",
    weight: Annotated[str | None, typer.Option(metavar="GRAMS", help="Real sessions: the mouse's weight.")] = None,
    yes: Yes = False,
    headless: HeadlessOption = False,
    trials: TrialsOption = None,
    seed: SessionSeedOption = None,
    weights: Annotated[Path | None, typer.Option(metavar="FILE", help="The LSTM beside the mouse.")] = None,
    dry_run: DryRunOption = False,
    speed: SpeedOption = None,
    mouse: Annotated[str, typer.Option(metavar="KIND", help="Dry runs: the virtual mouse.")] = "bayes",
    lick_times: Annotated[Path | None, typer.Option(metavar="FILE", help="Dry runs: a lick time a line.")] = None,
    fault: Annotated[list[str] | None, typer.Option(metavar="NAME@SECONDS", help="Dry runs: injects it.")] = None,
    audible: AudibleOption = False,
    data: DataOption = None,
) -> None:
    """Runs a session, and prints its folder as soon as that exists."""
    from rig.folders import data_folder
    from rig.session.request import DryRun, SessionRequest

    box = rig_of(rig, dry_run, data)
    chosen, position_spout = protocol_for(data_folder(data), subject, protocol, box.simulated)
    optional: dict[str, Any] = {} if seed is None else {"seed": seed}
    request = SessionRequest(
        subject=subject,
        protocol=chosen if trials is None else chosen.changed(limits={"trials": trials}),
        rig=box,
        wait_for_start=position_spout and not headless,
        data=data_folder(data),
        weights=weights and weights.absolute(),
        dry_run=DryRun(
            speed=_speed(speed or "1"),
            mouse=mouse,
            lick_times_s=_lick_times(lick_times) if lick_times else None,
            faults=tuple(fault or ()),
            audible=audible,
        ),
        **optional,
    )
    if not box.simulated:
        weigh_in(request.data, subject, weight, box.name, yes)
    if headless:
        _run_headless(request)
    elif not has_display():
        raise UserError("There is no display to open the window on. Add --headless.")
    else:
        from rig.gui.app import open_window

        open_window(request.data, request=request)


@app.command()
def demo(
    headless: HeadlessOption = False,
    trials: TrialsOption = None,
    seed: SessionSeedOption = None,
    speed: SpeedOption = None,
    audible: AudibleOption = False,
    data: DataOption = None,
) -> None:
    """A dry run in the window, no questions asked. With no display it runs headless, at full speed."""
    if headless or not has_display():
        headless, speed, trials = True, speed or "max", trials or _DEMO_TRIALS_WITHOUT_DISPLAY
    run("sim", "demo", headless=headless, trials=trials, seed=seed, speed=speed, audible=audible, data=data)


def has_display() -> bool:
    return sys.platform != "linux" or any(map(os.environ.get, ("DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM")))


def _speed(text: str) -> float | None:
    if text.lower() == "max":
        return None
    try:
        speed = float(text.lower().rstrip("x×"))
    except ValueError:
        speed = 0
    if not 0.01 <= speed <= _MAX_SPEED:
        raise UserError(f"--speed {text} is not possible. Give a number from 0.01 to {_MAX_SPEED}, or max.")
    return speed


def _lick_times(path: Path) -> tuple[float, ...]:
    from analysis.tables import read_numbers

    times_s = read_numbers(path, "s")
    if len(times_s) > _MAX_LICKS:
        raise UserError(f"{path} has over {_MAX_LICKS:,} licks. Give one session's.")
    if (times_s < 0).any():
        raise UserError(f"{path} has the time {times_s.min():g}. Give seconds from the session's start, 0 or more.")
    return tuple(times_s.tolist())


def _run_headless(request: "SessionRequest") -> None:
    from rig.cli.progress import Progress
    from rig.session.run import Started, run_session

    progress = Progress()

    def on_start(started: Started) -> None:
        print(started.folder, flush=True)
        progress.follow(started.engine.status)

    status = run_session(request, on_start)
    progress.finish(status, request.rig.simulated)
    if not request.rig.simulated:
        remind(request.data, request.subject)
    raise typer.Exit(status.faulted)
