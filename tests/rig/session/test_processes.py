"""Engines in processes of their own, in real time."""

import os
import signal
import time
from concurrent.futures import ThreadPoolExecutor
from multiprocessing import AuthenticationError
from multiprocessing.connection import Client

import pytest

from analysis.session import load_session
from analysis.verify import verify
from hardware_sim.pins import high_outputs
from protocols.errors import UserError
from rig.session.dry_run import OUTPUTS_FILE
from rig.session.launch import launch
from rig.session.remote import Remote
from rig.session.request import DryRun, SessionRequest
from rig.session.running import address_of, running_sessions
from tests.rig.harness import short, simulated

posix = pytest.mark.skipif(os.name == "nt", reason="stops a process with SIGSTOP")


def until(condition):
    gives_up = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < gives_up
        time.sleep(0.005)


@pytest.fixture
def start(data):
    def start(rig, **dry_run):
        request = SessionRequest(subject="m1", protocol=short(99), rig=rig, data=data, dry_run=DryRun(**dry_run))
        remote = Remote(launch(request))
        until(lambda: remote.status().state == "running")
        return remote

    yield start
    for session in running_sessions(data):
        os.kill(address_of(session).pid, getattr(signal, "SIGKILL", signal.SIGTERM))


def test_an_engine_takes_commands_from_those_with_its_key_and_keeps_others_off_its_rig(start, data):
    remote = start(rig := simulated("usb-621x", simulation={"stall_tolerance_s": 10}), mouse="silent")
    assert running_sessions(data) == [remote.session]
    with pytest.raises(AuthenticationError):
        Client(("127.0.0.1", address_of(remote.session).port), authkey=b"guess")
    with pytest.raises(UserError, match="is in use by a session"):
        start(rig)
    with pytest.raises(UserError, match="outside the valve's calibration"):
        remote.send("water", volume_ul=500)
    remote.send("lick")
    until(lambda: len(load_session(remote.session).licks) == 1)
    remote.send("change", protocol=short(50))
    remote.send("stop")
    until(lambda: not running_sessions(data))
    assert (Remote(remote.session).status().message, verify(remote.session)) == ("stopped", [])
    assert len(load_session(remote.session).rows.protocols) == 2


def test_an_engine_killed_with_the_valve_open_leaves_it_closed_and_another_box_untouched(start, data):
    patient = {"stall_tolerance_s": 10}
    other = start(simulated(simulation=patient, ttl={"sync": "", "trial": "", "reward": ""}, laser=None))
    remote = start(simulated("usb-6001", simulation=patient), mouse="silent", faults=["engine-kill@0"])
    with pytest.raises(UserError):
        remote.send("water")
    until(lambda: remote.status().state == "lost" and not high_outputs(remote.session / OUTPUTS_FILE))
    assert verify(remote.session) == []
    assert (running_sessions(data), other.status().state) == ([other.session], "running")


@posix
def test_an_engine_that_hangs_with_the_valve_open_is_ended_by_its_supervisor(start):
    remote = start(simulated("usb-6001", simulation={"stall_tolerance_s": 10}), mouse="silent")
    pid, outputs = address_of(remote.session).pid, remote.session / OUTPUTS_FILE

    def frozen_open():
        pool.submit(remote.send, "water", volume_ul=20)
        time.sleep(0.08)
        os.kill(pid, signal.SIGSTOP)
        time.sleep(0.05)
        return "port0/line0" in high_outputs(outputs) or os.kill(pid, signal.SIGCONT)

    with ThreadPoolExecutor() as pool:
        until(frozen_open)
        until(lambda: not high_outputs(outputs) and not address_of(remote.session))


@posix
def test_in_real_time_a_stalled_engine_misses_the_cards_deadline(start):
    remote = start(simulated(), mouse="silent")
    pid = address_of(remote.session).pid
    os.kill(pid, signal.SIGSTOP)
    time.sleep(1.5)
    os.kill(pid, signal.SIGCONT)
    until(lambda: remote.status().state == "fault")
    remote.send("resume")
    until(lambda: remote.status().state == "running")
