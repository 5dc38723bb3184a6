from threading import Event

from analysis import record
from protocols.spec import Protocol
from rig.engine.recorder import Recorder


def test_a_stalled_disk_is_a_warning_then_a_fault_and_loses_no_lick(tmp_path):
    folder, disk = record.create(tmp_path, record.Header("m", 1, True), Protocol()), Event()
    recorder = Recorder(folder, tmp_path / "reserve", disk.wait)
    for batch in range(1300):
        recorder.put(record.Rows(licks=[batch]))
        if batch == 100:  # 5 s
            assert recorder.slow and not recorder.trouble()
    assert "no data for a minute" in str(recorder.trouble())
    disk.set()
    assert recorder.close()
    with record.Reader(folder) as reader:
        assert reader.read_new().licks == list(range(1300))


def test_a_disk_that_stays_full_is_reported_and_the_record_opens(tmp_path):
    def full():
        raise OSError("No space left on device")

    folder = record.create(tmp_path, record.Header("m", 1, True), Protocol())
    recorder = Recorder(folder, tmp_path / "reserve", full)
    recorder.put(record.Rows(licks=[1.0]))
    recorder.catch_up(0)
    assert "No space left" in str(recorder.trouble())
    assert not recorder.close()
    with record.Reader(folder) as reader:
        assert reader.read_new().licks == []
