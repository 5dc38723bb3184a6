import shutil
from itertools import groupby

from analysis import record
from analysis.session import load_session
from hardware_sim.learning import MEMORY_FILE, Learner
from hardware_sim.quick_mice import Timer
from hardware_sim.quick_session import quick_session
from protocols.curriculum import load_curriculum
from rig.care import welfare
from rig.care.days import Diary
from rig.care.shaping import propose
from rig.folders import sessions_folder
from tests.rig.care.colony import add_mouse, ago, store_session

SHAPING = load_curriculum()
STAGES = [stage.name for stage in SHAPING.stages]


def run_next(data, mind, seed, stage=None):
    protocol = SHAPING.protocol_of(SHAPING.stage(stage)) if stage else propose(data, "V", simulated=True).protocol
    agent = mind(protocol)
    return agent, quick_session(sessions_folder(data, "V", True), agent, seed, "V")


def test_a_learning_mouse_goes_through_the_whole_curriculum_unattended(data):
    memory, passed = sessions_folder(data, "V", True) / MEMORY_FILE, []
    for day in range(15):
        mouse, _ = run_next(data, lambda protocol, day=day: Learner(protocol, day, memory), day)
        mouse.remember()
        passed.append(mouse.protocol.name)
        if propose(data, "V", simulated=True).protocol.name == STAGES[-1]:
            break
    assert [stage for stage, _ in groupby(passed)] == STAGES[:-1]
    assert propose(data, "V", simulated=True).move == "on"
    assert propose(data, "V").move == "start"  # dry runs never count

    # It is what the mouse learnt that gets it there: a naive one licks at any cue.
    def premature_share(memory):
        protocol = SHAPING.protocol_of(SHAPING.stage("low-theta")).changed(limits={"trials": 60})
        trials = load_session(quick_session(data / "apart", Learner(protocol, 0, memory), 0)).trials
        return (trials["outcome"] == "premature").mean()

    assert premature_share(memory) < premature_share(None) - 0.15


def test_a_metronome_wins_most_trials_and_does_not_graduate(data):
    def metronome(protocol):
        return Timer(protocol, 9, 0, 0)

    for day in range(5):
        _, folder = run_next(data, metronome, day)
    assert (load_session(folder).trials["outcome"] == "rewarded").mean() > 0.8
    proposal = propose(data, "V", simulated=True)
    assert (proposal.protocol.name, proposal.move) == ("go-cues", "stay")
    assert "deaf mouse" in proposal.reason

    for day in range(3):  # put ahead by hand, it is sent back
        run_next(data, metronome, day, "low-theta")
    assert propose(data, "V", simulated=True).title == "Move back to wait-full"


def test_a_damaged_or_empty_session_does_not_block_the_next(data):
    add_mouse(data)
    first = store_session(data, protocol="spout", day=ago(2))
    store_session(data, rewards=0, end=None, protocol="go-cues", day=ago(1))
    whole = (first / record.FILE_NAME).read_bytes()
    for name, content in (("empty", b""), ("noise", b"noise" * 999), ("cut", whole[:9000]), ("bare", None)):
        (first.parent / name).mkdir()
        if content is not None:
            (first.parent / name / record.FILE_NAME).write_bytes(content)
    assert propose(data, "m1").title == "Move on to lick-for-water"
    welfare.weigh(data, "M1", 24)
    assert welfare.fit_to_run(data, "M1").owed_ml == 1
    assert len(Diary(data, "M1").history.unreadable) == 4
    shutil.rmtree(first)
    assert propose(data, "M1").title == "Move on to lick-for-water"


def test_a_mouse_on_a_protocol_of_its_own_stays_on_it(data):
    store_session(data, protocol="our task")
    assert propose(data, "M1").title == "Stay at our task"
