import os
import shutil
import subprocess
from contextlib import ExitStack
from pathlib import Path
from threading import Thread

import pytest
from hypothesis import given
from hypothesis import strategies as st

import rig.devices
from rig.devices import config
from rig.devices.board import Board, LineParser, framed
from rig.devices.fault import Fault
from rig.devices.host import ThisPc

bodies = st.lists(st.from_regex(r"\AS [0-9A-F]{1,8} ([0-9A-F]{6}){1,5}\Z|\AV [0-9A-F]{1,8}\Z"), min_size=1, max_size=5)


@given(bodies, st.integers(1, 40))
def test_lines_parse_however_they_are_split(sent, size):
    data, parser = b"".join(map(framed, sent)), LineParser()
    found = [fields for at in range(0, len(data), size) for fields in parser.feed(data[at : at + size])]
    assert found == [body.split() for body in sent]


@given(bodies, st.integers(0, 999), st.integers(1, 255))
def test_no_spoilt_byte_passes_as_data(sent, at, flip):
    data = bytearray(b"".join(map(framed, sent)))
    data[at % len(data)] ^= flip
    found = LineParser().feed(bytes(data) + framed("V 0"))
    assert None in found
    assert all(fields is None or " ".join(fields) in [*sent, "V 0"] for fields in found)


@given(st.binary(max_size=300))
def test_noise_raises_nothing_and_the_next_line_is_read(noise):
    assert LineParser().feed(noise + b"\n" + framed("V 1"))[-1] == ["V", "1"]


@pytest.mark.skipif(os.name == "nt", reason="needs a pty")
def test_real_pyserial_on_a_pty_until_it_is_unplugged():
    board_end, pc_end = os.openpty()

    def greet():
        while b"?" not in os.read(board_end, 100):
            pass
        os.write(board_end, b"\xffboot noise\n" + framed("H cuerig 1 1000"))

    Thread(target=greet, daemon=True).start()
    with ExitStack() as stack:
        stack.callback(os.close, pc_end)
        board = Board(config.Board(port=os.ttyname(pc_end)), ThisPc(), stack)
        os.write(board_end, framed("S 0 3FF000000000"))
        assert board.read().tolist() == [[5, 0], [0, 0]]
        os.write(board_end, framed("S 3 3FF000"))
        with pytest.raises(Fault, match="garbled"):
            board.read()
        os.close(board_end)
        with pytest.raises(Fault, match="unplugged"):
            board.read()


@pytest.mark.skipif(not shutil.which("g++"), reason="needs a C++ compiler")
def test_the_sketch_speaks_the_protocol_and_closes_the_valve_by_itself(tmp_path):
    shutil.copy(Path(__file__).with_name("arduino_on_pc.h"), tmp_path / "Arduino.h")
    (tmp_path / "avr").mkdir()
    (tmp_path / "avr" / "wdt.h").touch()
    sketch = Path(rig.devices.__file__).parent / "firmware" / "cuerig_board" / "cuerig_board.ino"
    subprocess.run(["g++", "-x", "c++", sketch, "-I", tmp_path, "-o", tmp_path / "board"], check=True)
    spoilt = framed("V 10000").replace(b"1", b"4", 1)
    commands = framed("V 5000") + framed("?") + framed("G") + spoilt + framed("V 900000") + framed("V 30000")
    done = subprocess.run([tmp_path / "board"], input=commands, capture_output=True, check=True)
    lines = LineParser().feed(done.stdout)
    assert [fields[0] for fields in lines[:3]] == ["H", "V", "S"]
    assert [(int(index, 16), counts) for _, index, counts in lines[2:]] == [(5 * n, "3FF007" * 5) for n in range(20)]
    (_, at_boot), (opened_us, high), (closed_us, low) = (map(int, line.split()) for line in done.stderr.splitlines())
    assert (at_boot, high, low, closed_us - opened_us) == (0, 1, 0, 30_000)
