"""A session's life: starting, pausing, failing, resuming and ending, round the loop that runs the task."""

from collections import deque
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import suppress
from typing import NamedTuple

import numpy as np

from protocols.errors import UserError
from protocols.events import Event, Kind
from protocols.scoring import Scorer
from rig.devices.fault import Fault
from rig.devices.wired import Devices
from rig.engine.licks import LickDetector
from rig.engine.loop import Journal, Loop
from rig.engine.recorder import BATCH_S, Recorder
from rig.engine.setup import Setup
from rig.engine.status import State, Status
from rig.engine.stimulation import Stimulator
from rig.engine.warnings import Warnings

_SETTLES_WITHIN_S = 15.0
_LAST_TRIAL_MAY_TAKE_S = 120.0
_HELD_FOR_S = 0.5


class _Order(NamedTuple):
    action: Callable[[], None]
    done: Future[None]
    given_s: float


class Engine:
    """Make it before the devices open, since that compiles its kernels. Only `order`, `abort` and `status`
    may be called from other threads."""

    def __init__(self, setup: Setup) -> None:
        self.setup, self._host = setup, setup.host
        self.state: State = "starting"
        self.time_s = 0.0
        self.scorer = Scorer(setup.protocol, setup.seed, lambda *_: None)  # each Loop connects its valve
        self.journal = Journal()
        self.stimulator = Stimulator(setup.seed, self.scorer, self.journal.log) if setup.rig.laser else None
        self.loop: Loop | None = None
        self._session_time: Callable[[], float] = lambda: 0.0
        self._orders: deque[_Order] = deque()
        self._warnings = Warnings(setup, self.journal.log)
        self._fault: Fault | None = None
        self._ending = ""
        self._wants_to_run = not setup.wait_for_start
        self._began_s: float | None = None
        self._state_until_s, self._chores_due_s = _SETTLES_WITHIN_S, 0.0
        _compile_kernels(setup)

    def run(self, devices: Devices, recorder: Recorder) -> None:
        """Returns when the session has ended, with every output safe."""
        self._recorder = recorder
        try:
            self._guarded(lambda: self._connect(devices))
            while not self._over():
                self._guarded(self._spin)
        except BaseException as error:
            self._fail(Fault("engine", f"cuerig failed with {error!r}. Please report this."), final=True)
            raise
        finally:
            devices.close()
            while self._orders:
                self._orders.popleft().done.set_exception(UserError("The session has ended."))

    def order(self, action: Callable[[], None]) -> Future[None]:
        """Queues `action` for the engine's own thread."""
        done: Future[None] = Future()
        self._orders.append(_Order(action, done, self.time_s))
        return done

    def abort(self, cause: str) -> None:
        self.order(lambda: self._fail(Fault("operator", cause), final=True))

    def status(self) -> Status:
        task, fault = self.scorer.task, self._fault
        return Status(
            self.state,
            self.time_s,
            int(task["trial"]),
            int(task["scored"]),
            float(task["theta"]),
            self.scorer.water_ul,
            str(fault or self._ending),
            fault is not None,
            self._warnings.current(),
            self._warnings.health(fault, self.loop is not None),
        )

    def accept(self, command: str, *states: State) -> None:
        """Records the command, or refuses it outside `states`."""
        if self.state not in states or (self._ending and command != "stop"):
            raise UserError(f"Cannot {command} now: the session is {'ending' if self._ending else self.state}.")
        self.log(Kind.COMMAND, command)

    def start(self) -> None:
        self.accept("start", "starting", "ready")
        self._wants_to_run = True
        self._get_ready()

    def pause(self) -> None:
        self.accept("pause", "starting", "running")
        self._wants_to_run, self.state = False, "paused"
        self._interrupt("pause")

    def resume(self) -> None:
        if self.loop and (sensor := self.loop.senses.detector.trouble()):
            raise UserError(str(sensor))
        self.accept("resume", "paused", "fault")
        if self._recorder.trouble():
            self._recorder.mend()
        self._wants_to_run |= self.state == "paused"
        if self.loop is None:
            self._connect(self.setup.open_devices())
        self._fault = None
        self._get_ready()

    def stop(self) -> None:
        self.accept("stop", self.state)
        self._wind_down(self._ending or ("fault" if self._fault else "stopped"))

    def log(self, kind: Kind, detail: str, trial: int | None = None, value: float | None = None) -> None:
        self.journal.log(Event(max(self.time_s, self.scorer.heard_s), kind, detail, trial, value))

    def _guarded(self, work: Callable[[], None]) -> None:
        try:
            work()
        except Fault as fault:
            self._fail(fault, final=self.setup.end_at_fault or bool(self._ending))

    def _spin(self) -> None:
        while not self._over():
            if loop := self.loop:
                loop.turn()
                self.time_s = loop.senses.read_s
                if loop.conductor.ends and self.scorer.heard_s >= loop.conductor.ends[0]:
                    self._wind_down(loop.conductor.ends[1])
            else:
                self._host.wait_until(self._host.now_s() + BATCH_S)
                self.time_s = self._session_time()
            if self._orders and not self._over() and not self._holds(self._orders[0]):
                self._obey(self._orders.popleft())
            if self.time_s >= self._chores_due_s and not self._over():
                self._do_chores()

    def _holds(self, order: _Order) -> bool:
        """A trial whose first cue is on its way may have had its TTL and its trigger, so no pause may take it back."""
        return self.scorer.committed_trial > self.scorer.task["trial"] and self.time_s < order.given_s + _HELD_FOR_S

    def _over(self) -> bool:
        return self.state == "ended"

    def _do_chores(self) -> None:
        self._chores_due_s, loop = self.time_s + 0.9 * BATCH_S, self.loop
        if loop:
            loop.maintain()
        self._recorder.put(self.journal.take())
        if self.setup.disk_lead is not None:
            self._recorder.catch_up(self.setup.disk_lead)
        sensor = loop.senses.detector.trouble() if loop else None
        self._warnings.update(self.time_s, self.scorer, sensor, self._recorder.slow and self.setup.disk_lead is None)
        if self.state != "fault" and (disk := self._recorder.trouble()):
            raise disk
        if sensor and self._wants_to_run and self.state in ("starting", "running"):
            raise sensor
        if sensor:
            self._void_spoilt(sensor)  # it may have begun just before a pause
        overdue_s = self.time_s - (self._began_s or 0.0) - self.scorer.next_protocol.limits.time_s
        if loop:
            loop.out_of_time = overdue_s > 0
        grace_s = _LAST_TRIAL_MAY_TAKE_S if self.state == "running" else 0
        if overdue_s > grace_s and not self._ending and self.state not in ("starting", "baseline"):
            self._wind_down("time limit")
        if self.loop and self.state in ("starting", "baseline"):
            self._move_on(self.loop)

    def _move_on(self, loop: Loop) -> None:
        if self.state == "baseline":
            if self.time_s >= self._state_until_s and self._ending:
                self._end()
            elif self.time_s >= self._state_until_s:
                self._get_ready()
        elif not self._wants_to_run and loop.conductor.clock.locked:
            self.state = "ready" if self._began_s is None else "paused"
        elif loop.senses.settled and loop.conductor.clock.locked:
            if self._began_s is None:
                self._began_s = self.time_s + self.setup.rig.ttl.baseline_before_s
            if self.time_s < self._began_s:
                self._start_baseline("before", self._began_s - self.time_s)
                return
            self.state = "running"
            loop.conductor.begin()
            loop.conductor.plan(False)
        elif self.time_s > self._state_until_s and not loop.senses.detector.in_contact:
            raise Fault("sound", "The devices' clocks do not settle. Run the doctor on this rig.")

    def _get_ready(self) -> None:
        self.state, self._state_until_s = "starting", self.time_s + _SETTLES_WITHIN_S

    def _start_baseline(self, which: str, duration_s: float) -> None:
        self.state, self._state_until_s = "baseline", self.time_s + duration_s
        self.log(Kind.BASELINE, which, value=duration_s)

    def _connect(self, devices: Devices) -> None:
        try:
            loop = Loop(self.setup, devices, self.scorer, self.journal, self.stimulator, self._session_time)
        except Fault:
            devices.close()
            raise
        # While the devices are closed the session's clock runs on the PC's, from their last known offset.
        self.loop, self._session_time, self.time_s = loop, loop.senses.now_s, loop.senses.start_s
        self._get_ready()

    def _disconnect(self) -> None:
        loop, self.loop = self.loop, None
        if loop:
            loop.devices.close()
            loop.keep_signal()
            offset_s = max(loop.senses.now_s(), self.time_s) + 0.002 - self._host.now_s()
            self._session_time = lambda: self._host.now_s() + offset_s

    def _interrupt(self, reason: str) -> None:
        loop = self.loop
        if loop and loop.conductor.playing:
            loop.conductor.silence()
            self.scorer.interrupt()
            loop.collect()
            self.journal.log(Event(self.scorer.heard_s, Kind.INTERRUPT, reason))
        if loop:
            loop.lower_outputs()

    def _fail(self, fault: Fault, final: bool) -> None:
        self._fault, self.state = fault, "fault"
        with suppress(Fault):
            self._interrupt("fault")
        self._void_spoilt(fault)
        self.log(Kind.FAULT, str(fault))
        # With a bad sensor or disk the devices run on, so that the operator can watch the lick signal.
        if fault.device not in ("lick sensor", "disk"):
            self._disconnect()
        if final:
            self._ending = "fault"
            self._end()

    def _void_spoilt(self, fault: Fault) -> None:
        scored = self.journal.scored
        while fault.since_s is not None and scored and scored[-1][1] >= fault.since_s:
            self.scorer.void()
            self.journal.log(Event(self.scorer.heard_s, Kind.VOID, fault.device, scored.pop()[0]))

    def _wind_down(self, reason: str) -> None:
        self._ending = reason
        self._interrupt(reason)
        baseline_s = self.setup.rig.ttl.baseline_after_s
        resuming = self.state == "starting" and self.scorer.task["step"] >= 0
        if baseline_s and self.loop and (resuming or self.state in ("running", "paused")):
            self._start_baseline("after", baseline_s)
        else:
            self._end()

    def _end(self) -> None:
        self._disconnect()
        self.log(Kind.END, self._ending)
        self._recorder.put(self.journal.take())
        self.state = "ended"

    def _obey(self, order: _Order) -> None:
        try:
            order.action()
        except UserError as error:
            order.done.set_exception(error)
            if isinstance(error, Fault):
                raise
        else:
            order.done.set_result(None)


def _compile_kernels(setup: Setup) -> None:
    scorer = Scorer(setup.protocol, 0, lambda *_: None)
    scorer.plan(1)
    scorer.commit(0.0)
    scorer.lick(0.0)
    LickDetector(setup.rig.lick, 1.0).detect(np.zeros(1))
