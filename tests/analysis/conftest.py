import pytest

from rig.devices.config import load_rig
from rig.session.request import DryRun, SessionRequest
from rig.session.run import run_session
from tests.analysis.sessions import task


@pytest.fixture(scope="session")
def engine_session(tmp_path_factory):
    """A dry run through the real engine, with sync pulses, stimulation, probes and a warm-up."""
    stimulation = {"share": 0.4, "trigger": "reward", "power_mw": 5, "site": "A1"}
    protocol = task(40, stimulation=stimulation, probes={"share": 0.15}, aids={"warmup_trials": 3})
    data, dry_run = tmp_path_factory.mktemp("engine"), DryRun(speed=None, mouse="impulsive")
    run_session(
        SessionRequest(subject="m/1", protocol=protocol, rig=load_rig("sim"), data=data, seed=3, dry_run=dry_run)
    )
    return next(data.rglob("session.sqlite")).parent
