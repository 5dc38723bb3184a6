"""Small sessions for the tests of the analyses."""

from dataclasses import replace

from analysis import record
from analysis.session import load_session
from hardware_sim.quick_mice import NoisyCounter
from hardware_sim.quick_session import quick_session
from protocols.spec import load_protocol


def task(trials, **changes):
    """The `mouse` protocol with short blocks, so that few trials hold many switches."""
    limits = {"trials": trials, "satiation_misses": 0, "time_s": 86_400, "water_ul": 100_000}
    return load_protocol().changed(limits=limits, blocks={"min_trials": 8, "max_trials": 12}).changed(**changes)


def counter_session(parent, trials=40, seed=1, subject="virtual", **changes):
    return quick_session(parent, NoisyCounter(task(trials, **changes), 6, 1), seed, subject)


def rewritten(folder, parent, rows=lambda same: same, **header):
    """A copy of a session with other header fields or rows."""
    session = load_session(folder)
    copy = record.create(parent, replace(session.header, **header), session.protocol)
    with record.Writer(copy) as writer:
        writer.append(rows(replace(session.rows, protocols=[])))
    return copy
