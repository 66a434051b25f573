import os
import subprocess
import sys

import pytest

from birdhmm.core.errors import InputError
from birdhmm.core.parallel import outcomes

# One worker dies before its task's end, halfway through sending the result, or as it waits for its next task.
DEATH = """
import multiprocessing.connection, os, signal, sys
from birdhmm.core.errors import InputError
from birdhmm.core.parallel import outcomes

def die(*_):
    os.kill(os.getpid(), signal.SIGKILL)

def send_half(pipe, data):
    os.write(pipe.fileno(), bytes(data)[: len(data) // 2])
    die()

def work(item):
    if item == 3:
        if sys.argv[1] == "working":
            die()
        name, fault = ("_send", send_half) if sys.argv[1] == "sending" else ("_recv", die)
        setattr(multiprocessing.connection.Connection, name, fault)
    return bytes(1000)

if __name__ == "__main__":
    try:
        list(outcomes(work, range(200), jobs=2, title=""))
    except InputError as error:
        print(error)
"""


@pytest.mark.parametrize("moment", ["working", "sending", "idle"])
def test_a_worker_that_dies_at_any_moment_ends_the_batch_with_a_message(tmp_path, moment):
    (tmp_path / "batch.py").write_text(DEATH)
    done = subprocess.run([sys.executable, tmp_path / "batch.py", moment], capture_output=True, timeout=120, check=True)
    assert (done.stdout.startswith(b"a worker was killed"), done.stderr) == (True, b"")


def share(number):
    if number % 2:
        raise InputError(f"{number} is odd")
    return 100 // number, os.getpid()


@pytest.mark.parametrize("platform", ["linux", "darwin"])
def test_outcomes_come_in_order_and_no_worker_outlives_the_batch(monkeypatch, platform):
    monkeypatch.setattr("birdhmm.core.parallel.sys", type("System", (), {"platform": platform}))
    first, odd, last = outcomes(share, [2, 3, 4], jobs=2, title="")
    assert (first[0], str(odd), last[0]) == (50, "3 is odd", 25)
    with pytest.raises(ProcessLookupError):
        os.kill(first[1], 0)


def test_a_bug_in_a_worker_is_raised_with_its_traceback():
    with pytest.raises(ZeroDivisionError) as raised:
        list(outcomes(share, [2, 0], jobs=2, title=""))
    assert "in share" in raised.value.__notes__[0]
