"""One spell of running devices, from their start to their end or failure: read, score, reward, plan."""

from collections import deque
from collections.abc import Callable

from analysis.record import Rows
from protocols.events import Event, Kind, Step
from protocols.scoring import Scorer
from rig.devices.wired import Devices
from rig.engine.conductor import Conductor
from rig.engine.senses import Senses
from rig.engine.setup import Setup
from rig.engine.signals import Signals
from rig.engine.stimulation import Stimulator

_FEEDS_WATCHDOG_S = 0.5
_PUMPS_EVERY_S = 0.01


class Journal:
    """What is waiting to go into the record. It is handed over between turns, so each batch is consistent."""

    def __init__(self) -> None:
        self.rows = Rows()
        self.scored: deque[tuple[int, float]] = deque(maxlen=200)  # (trial, when), in case they must be voided

    def log(self, event: Event) -> None:
        self.rows.events.append(event)

    def take(self) -> Rows:
        rows, self.rows = self.rows, Rows()
        return rows


class Loop:
    def __init__(
        self,
        setup: Setup,
        devices: Devices,
        scorer: Scorer,
        journal: Journal,
        stimulator: Stimulator | None,
        session_time: Callable[[], float],
    ) -> None:
        assert devices.sound
        self.devices, self._scorer, self._journal, self._stimulator = devices, scorer, journal, stimulator
        self._setup, self._sound, self._valve = setup, devices.sound, devices.valve
        rig, host, latency, outputs = setup.rig, setup.host, setup.latency, devices.outputs
        scorer.give_water = self.give_water
        self._armed = (0.0, 0.0)  # µl and s
        self._arm_valve()
        devices.start()
        self.senses = senses = Senses(rig, devices, host, session_time())
        self.conductor = Conductor(rig.sound, self._sound.stream, senses, scorer, latency.cue_offset_s or 0.0)
        self.conductor.on_commit = self._step_committed
        lines, sync_seed = outputs.lines if outputs else {}, f"{setup.sync_seed} {senses.start_s}"
        self.signals = Signals(rig, lines, senses, host, scorer, latency.write_offset_s, sync_seed, journal.log)
        if stimulator and outputs and outputs.laser and rig.daq:
            stimulator.connect(outputs.laser, self.signals, rig.daq.read_s)
        if outputs:
            outputs.start_watchdog()
        self._fed_s = senses.start_s
        self.out_of_time = False

    def turn(self) -> None:
        senses, scorer = self.senses, self._scorer
        licks = senses.read()
        try:
            if licks and not self.conductor.accounts_for_input:
                self.conductor.catch_up()
            while licks:
                if licks[0] < scorer.heard_s:
                    self._journal.log(Event(licks[0], Kind.LATE_LICK, value=senses.read_s - licks[0]))
                else:
                    scorer.lick(licks[0])
                self._journal.rows.licks.append(licks.pop(0))
        finally:
            # Licks that a fault kept from being scored come after its interrupt, so they stay in the record.
            self._journal.rows.licks += licks
            senses.keep()
        self.conductor.catch_up()
        scorer.heard_until(senses.heard_s)
        if scorer.steps or scorer.trials:
            self.collect()
        self.conductor.plan(self.out_of_time)
        self._sound.pump(senses.read_s - senses.start_s)
        if self._stimulator:
            self._stimulator.run()
        self.signals.run()
        self._valve.finish()

    def give_water(self, volume_ul: float, route: str, trial: int) -> None:
        armed_ul, armed_s = self._armed
        host = self._setup.host
        while (time_s := host.now_s()) < self._valve.free_at_s:
            # An analog output would run dry while this drop waits for the last one to end.
            self._sound.pump(self.senses.now_s() - self.senses.start_s)
            self._valve.finish()
            host.wait_until(min(self._valve.free_at_s + 1e-6, time_s + _PUMPS_EVERY_S))
        self._valve.open(armed_s if volume_ul == armed_ul else self._setup.valve.duration_s(volume_ul))
        time_s = self.senses.clock.session_s(time_s) + self._setup.latency.write_offset_s
        self._journal.log(Event(time_s, Kind.VALVE, route, trial, volume_ul))
        self.signals.rewarded(trial)

    def collect(self) -> None:
        """Moves what the scorer has made final into the journal."""
        scorer, journal = self._scorer, self._journal
        steps, trials = scorer.steps, scorer.trials
        scorer.steps, scorer.trials = [], []
        journal.rows.steps += steps
        journal.rows.trials += trials
        journal.scored.extend(
            (each.trial, each.lick_s or scorer.heard_s) for each in trials if each.outcome != "aborted"
        )
        if self._stimulator:
            self._stimulator.steps_heard(steps)
            for trial in trials if self.conductor.playing else ():
                self._stimulator.trial_scored(trial)

    def keep_signal(self) -> None:
        if chunk := self.senses.take_chunk():
            rows = self._journal.rows
            if len(chunk.lick_volts):
                rows.signal.append((chunk.lick_first_sample / self.senses.rate_hz, chunk.lick_volts))
            rows.onsets += self.conductor.measured_onsets(chunk)

    def maintain(self) -> None:
        """The chores that can wait for 50 ms."""
        self.keep_signal()
        self.conductor.check()
        self._arm_valve()
        if self.devices.outputs and self.senses.read_s - self._fed_s > _FEEDS_WATCHDOG_S:
            self._fed_s = self.senses.read_s
            self.devices.outputs.feed_watchdog()

    def lower_outputs(self) -> None:
        self._valve.finish()
        if self._stimulator:
            self._stimulator.interrupt()
        self.signals.interrupt()

    def _arm_valve(self) -> None:
        volume_ul = self._scorer.protocol.trial.reward_ul
        if volume_ul != self._armed[0]:
            self._armed = (volume_ul, self._setup.valve.duration_s(volume_ul))
        self._valve.arm(self._armed[1])

    def _step_committed(self, step: Step) -> None:
        self.signals.step_committed(step)
        if self._stimulator:
            self._stimulator.step_committed(step)
