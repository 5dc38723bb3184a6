"""Commands that prove and calibrate a rig."""

import json
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from rig.cli.options import DataOption, DryRunOption, JsonOption, RigOption, rig_of
from rig.folders import data_folder

if TYPE_CHECKING:
    from rig.devices.calibration import Calibration
    from rig.devices.config import Rig

app = typer.Typer()
calibrate = typer.Typer(
    help="Calibrates the valve, the speaker, latencies or the lick threshold.", no_args_is_help=True
)
app.add_typer(calibrate, name="calibrate")

TableOption = Annotated[
    Path | None, typer.Option("--from", metavar="FILE", help="Takes the measurements from a table instead.")
]


@app.command()
def doctor(
    rig: RigOption,
    protocol: Annotated[
        str | None, typer.Option(metavar="NAME|FILE", help="Checks for this one, not for all that the lab may run.")
    ] = None,
    dry_run: DryRunOption = False,
    as_json: JsonOption = False,
    data: DataOption = None,
) -> None:
    """Checks a rig's devices and calibrations. It makes no sound and opens no valve."""
    from protocols.spec import load_protocol
    from rig.setup.examination import examine

    chosen = rig_of(rig, dry_run, data)
    checks = examine(chosen, load_protocol(protocol) if protocol else None, data_folder(data))
    if as_json:
        print(json.dumps([check._asdict() for check in checks]))
    else:
        print(f"{chosen.name}{' (simulated)' * chosen.simulated}")
        for check in checks:
            print(f"{check.status:8}{check.name:20}{check.message}")
            if check.remedy:
                command = f" (cuerig calibrate {check.calibration})" * bool(check.calibration)
                print(f"{'':28}→ {check.remedy}{command}")
    raise typer.Exit(any(check.status == "failed" for check in checks))


@app.command()
def rigs(
    example: Annotated[str, typer.Argument(metavar="[NAME]", help="The example to copy.")] = "",
    out: Annotated[
        str | None, typer.Option(metavar="NAME|FILE", help="Saves it as a rig in the data folder, or as a .toml file.")
    ] = None,
    data: DataOption = None,
) -> None:
    """Lists the example rig files, or gives one to start your own from."""
    from rig.setup import rig_file

    if not example:
        print(*(f"{name:10}{purpose}" for name, purpose in rig_file.examples().items()), sep="\n")
    elif out is None:
        print(rig_file.example_text(example), end="")
    else:
        path = Path(out) if out.lower().endswith(".toml") else rig_file.new_rig_path(data_folder(data), out)
        rig_file.copy_example(example, path)
        print(path)


@app.command()
def flush(
    rig: RigOption,
    seconds: Annotated[float, typer.Option(help="How long the water runs.")] = 3.0,
    drop_ul: Annotated[float | None, typer.Option(help="Gives one drop of this size instead.")] = None,
    dry_run: DryRunOption = False,
    data: DataOption = None,
) -> None:
    """Runs water through the spout. Take the mouse off the rig first."""
    from rig.setup import valve

    if drop_ul is None:
        valve.flush(rig_of(rig, dry_run, data), data_folder(data), seconds)
    else:
        valve.single_drop(rig_of(rig, dry_run, data), data_folder(data), drop_ul)
    print(f"Flushed for {seconds:g} s." if drop_ul is None else f"Gave {drop_ul:g} µl.")


@calibrate.command("valve")
def calibrate_valve(
    rig: RigOption,
    table: TableOption = None,
    open_ms: Annotated[list[float] | None, typer.Option(help="An opening to weigh; give two or more.")] = None,
    drops: Annotated[int, typer.Option(help="Drops to a weighing.")] = 100,
    dry_run: DryRunOption = False,
    data: DataOption = None,
) -> None:
    """Weighed drops give µl against ms. A table has open_ms, with volume_ul or with weight_g and drops."""
    from rig.setup import valve

    chosen, folder = rig_of(rig, dry_run, data), data_folder(data)
    if table:
        found = valve.read_valve_table(table)
    else:
        openings_ms, volumes_ul = open_ms or valve.OPENINGS_MS, []
        for each_ms in openings_ms:
            _ready(chosen, f"Put a tared dish under the spout for {drops} drops of {each_ms:g} ms.")
            weight_g = valve.give_drops(chosen, folder, each_ms, drops)
            volumes_ul.append(valve.drop_volume_ul(_reading(weight_g, "Their weight in grams", "g"), drops))
        found = valve.fit_valve(openings_ms, volumes_ul)
    _save(
        folder,
        chosen,
        found,
        [f"{ms:g} ms: {ul:.2f} µl" for ms, ul in zip(found.open_ms, found.volume_ul, strict=True)],
    )


@calibrate.command("sound")
def calibrate_sound(
    rig: RigOption,
    table: TableOption = None,
    frequency_hz: Annotated[
        list[float] | None, typer.Option(help="A tone to measure; 0 is the noise cue. Give all.")
    ] = None,
    dry_run: DryRunOption = False,
    data: DataOption = None,
) -> None:
    """Meter readings give level by frequency. A table has frequency_hz and level_db, of the test sounds."""
    from rig.setup import sound

    def name(hz: float) -> str:
        return f"{hz:g} Hz" if hz else "noise"

    chosen, folder = rig_of(rig, dry_run, data), data_folder(data)
    if table:
        found = sound.read_sound_table(table)
    else:
        frequencies_hz, levels_db = frequency_hz or sound.FREQUENCIES_HZ, []
        for hz in frequencies_hz:
            _ready(chosen, f"With no mouse in the box, hold the meter where its ear would be, for {name(hz)}.")
            levels_db.append(
                _reading(sound.play_test_sound(chosen, folder, hz), "The level in dB SPL, unweighted", "dB")
            )
            sound.fit_sound([hz], levels_db[-1:])  # a level over the cap stops here, before the next sound
        found = sound.fit_sound(frequencies_hz, levels_db)
    levels = zip(found.frequency_hz, found.full_scale_db, strict=True)
    _save(folder, chosen, found, [f"{name(hz)}: {db:.1f} dB SPL at full scale" for hz, db in levels])


@calibrate.command("latency")
def calibrate_latency(rig: RigOption, dry_run: DryRunOption = False, data: DataOption = None) -> None:
    """Loopback wires give lick-to-valve latency, cue onset and Bonsai's lag. The valve opens many times."""
    from rig.setup import latency

    chosen, folder = rig_of(rig, dry_run, data), data_folder(data)
    if steps := latency.instructions(chosen):
        _ready(chosen, "\n".join(steps))
    found = latency.measure_latency(chosen, folder)
    _save(folder, chosen, found, latency.describe(found))


@calibrate.command("lick")
def calibrate_lick(
    rig: RigOption, table: TableOption = None, dry_run: DryRunOption = False, data: DataOption = None
) -> None:
    """10 s of taps on the spout give the threshold, which is put in the rig file. A table has time_s and volts."""
    from rig.devices.config import built_in_rigs, find_rig
    from rig.setup import threshold

    chosen, folder = rig_of(rig, dry_run, data), data_folder(data)
    threshold.require_threshold(chosen)
    if not table:
        _ready(chosen, "Tap the spout with a wet finger, about twice a second, for 10 s.")
    found = threshold.propose(*(threshold.read_trace(table) if table else threshold.record_signal(chosen, folder)))
    print(found)
    file = None if rig.lower() in built_in_rigs() else Path(find_rig(rig, folder))
    saved = f"Saved in {file}, in place of {chosen.lick.threshold_v:g} V, {chosen.lick.polarity}."
    print(saved if threshold.accept(found, chosen, file) else threshold.NOT_SAVED, file=sys.stderr)


def _ready(rig: "Rig", instruction: str) -> None:
    if not rig.simulated:
        typer.prompt(f"{instruction} Then press Enter", default="", show_default=False, err=True)


def _reading(simulated: float | None, question: str, unit: str) -> float:
    from protocols.errors import UserError
    from rig.care.subject import typed_number

    while simulated is None:
        try:
            simulated = typed_number(typer.prompt(question, err=True), unit)
        except UserError as error:
            print(error, file=sys.stderr)
    return simulated


def _save(data: Path, rig: "Rig", calibration: "Calibration", lines: list[str]) -> None:
    from rig.devices.calibration import save_calibration

    print(*lines, sep="\n")
    print(f"Saved in {save_calibration(data, rig, calibration)}", file=sys.stderr)
