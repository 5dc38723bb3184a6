"""Commands that prove and calibrate a rig."""

import json
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from rig.cli.options import DataOption, DryRunOption, JsonOption, ProtocolOption, RigOption, rig_of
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
    protocol: ProtocolOption = "mouse",
    dry_run: DryRunOption = False,
    as_json: JsonOption = False,
    data: DataOption = None,
) -> None:
    """Checks a rig's devices and calibrations. It makes no sound and opens no valve."""
    from protocols.spec import load_protocol
    from rig.setup.examination import examine

    chosen = rig_of(rig, dry_run)
    checks = examine(chosen, load_protocol(protocol), data_folder(data))
    if as_json:
        print(json.dumps([check._asdict() for check in checks]))
    else:
        print(f"{chosen.name}{' (simulated)' * chosen.simulated}")
        for check in checks:
            print(f"{check.status:8}{check.name:19}{check.message}" + f"\n{'':27}→ {check.remedy}" * bool(check.remedy))
    raise typer.Exit(any(check.status == "failed" for check in checks))


@app.command()
def rigs(
    example: Annotated[str, typer.Argument(metavar="[NAME]", help="The example to copy.")] = "",
    out: Annotated[Path | None, typer.Option(metavar="FILE", help="Saves it as this new file.")] = None,
) -> None:
    """Lists the example rig files, or gives one to start your own from."""
    from analysis.output import writing
    from protocols.errors import UserError, unknown
    from rig.devices.config import BUILT_IN, built_in_rigs

    texts = {name: (BUILT_IN / f"{name}.toml").read_text(encoding="utf-8") for name in built_in_rigs()}
    if not example:
        print(*(f"{name:10}{text.splitlines()[0].lstrip('# ')}" for name, text in texts.items()), sep="\n")
    elif example not in texts:
        raise unknown("example rig", example, texts)
    elif out is None:
        print(texts[example], end="")
    elif out.exists():
        raise UserError(f"{out} exists. Choose a new name.")
    else:
        with writing(out):
            out.write_text(texts[example], encoding="utf-8")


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
        valve.flush(rig_of(rig, dry_run), data_folder(data), seconds)
    else:
        valve.single_drop(rig_of(rig, dry_run), data_folder(data), drop_ul)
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

    chosen, folder = rig_of(rig, dry_run), data_folder(data)
    if table:
        found = valve.read_valve_table(table)
    else:
        openings_ms, volumes_ul = open_ms or valve.OPENINGS_MS, []
        for each_ms in openings_ms:
            _ready(chosen, f"Put a tared dish under the spout for {drops} drops of {each_ms:g} ms.")
            weight_g = valve.give_drops(chosen, folder, each_ms, drops)
            volumes_ul.append(valve.drop_volume_ul(_reading(weight_g, "Their weight in grams"), drops))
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
    frequency_hz: Annotated[list[float] | None, typer.Option(help="A tone to measure; 0 is the noise cue.")] = None,
    dry_run: DryRunOption = False,
    data: DataOption = None,
) -> None:
    """Meter readings give level by frequency. A table has frequency_hz and level_db, of the test sounds."""
    from rig.setup import sound

    def name(hz: float) -> str:
        return f"{hz:g} Hz" if hz else "noise"

    chosen, folder = rig_of(rig, dry_run), data_folder(data)
    if table:
        found = sound.read_sound_table(table)
    else:
        frequencies_hz, levels_db = frequency_hz or sound.FREQUENCIES_HZ, []
        for hz in frequencies_hz:
            _ready(chosen, f"With no mouse in the box, hold the meter where its ear would be, for {name(hz)}.")
            levels_db.append(_reading(sound.play_test_sound(chosen, folder, hz), "The level in dB SPL, unweighted"))
            sound.fit_sound([hz], levels_db[-1:])  # a level over the cap stops here, before the next sound
        found = sound.fit_sound(frequencies_hz, levels_db)
    levels = zip(found.frequency_hz, found.full_scale_db, strict=True)
    _save(folder, chosen, found, [f"{name(hz)}: {db:.1f} dB SPL at full scale" for hz, db in levels])


@calibrate.command("latency")
def calibrate_latency(rig: RigOption, dry_run: DryRunOption = False, data: DataOption = None) -> None:
    """Loopback wires give lick-to-valve latency, cue onset and Bonsai's lag. The valve opens many times."""
    from rig.setup import latency

    chosen, folder = rig_of(rig, dry_run), data_folder(data)
    if steps := latency.instructions(chosen):
        _ready(chosen, "\n".join(steps))
    found = latency.measure_latency(chosen, folder)
    _save(folder, chosen, found, latency.describe(found))


@calibrate.command("lick")
def calibrate_lick(
    rig: RigOption, table: TableOption = None, dry_run: DryRunOption = False, data: DataOption = None
) -> None:
    """Proposes the [lick] settings from 10 s of taps on the spout. A table has time_s and volts."""
    from rig.setup import threshold

    chosen = rig_of(rig, dry_run)
    if not table:
        _ready(chosen, "Tap the spout with a wet finger, about twice a second, for 10 s.")
    found = threshold.propose(
        *(threshold.read_trace(table) if table else threshold.record_signal(chosen, data_folder(data)))
    )
    print(found.as_toml())
    seen = f"The signal rests at {found.rest:.3g} and a touch reaches {found.touch:.3g}"
    print(f"{seen}; these settings find {found.licks} licks in it. Put them in the rig file.", file=sys.stderr)


def _ready(rig: "Rig", instruction: str) -> None:
    if not rig.simulated:
        typer.prompt(f"{instruction} Then press Enter", default="", show_default=False, err=True)


def _reading(simulated: float | None, question: str) -> float:
    while simulated is None:
        try:
            simulated = float(typer.prompt(question, err=True).replace(",", "."))
        except ValueError:
            print("Type a number.", file=sys.stderr)
    return simulated


def _save(data: Path, rig: "Rig", calibration: "Calibration", lines: list[str]) -> None:
    from rig.devices.calibration import save_calibration

    print(*lines, sep="\n")
    print(f"Saved in {save_calibration(data, rig, calibration)}", file=sys.stderr)
