"""A kill, Ctrl-C or a full disk leaves earlier results whole, and a rerun finishes the job."""

import os
import re
import resource
import shutil
import signal
import subprocess
import sys

import pytest

from birdhmm.stages import decoding
from tests.conftest import QUICK, birdhmm
from tests.helpers import contents, rows

# The signal arrives when the output is written but not yet in place, or as the named function is called.
STRIKE = """
import os, signal, sys, importlib
from birdhmm.cli.main import main
module, name, number = importlib.import_module(sys.argv[1]), sys.argv[2], int(sys.argv[3])
calls, original = [], getattr(module, name)
del sys.argv[1:4]
def struck(*arguments):
    calls.append(1)
    if name == "fsync" or len(calls) == 4:
        os.killpg(0, number)
    return original(*arguments)
setattr(module, name, struck)
signal.signal(signal.SIGINT, signal.default_int_handler)  # tests run in the background inherit it ignored
main()
"""
STAGES = {
    "detect": "detect CORPUS/synthetic-01 -j2",
    "track": "track STAGED/peaks.h5 -j2",
    "cluster": "cluster STAGED/tracks.h5 --where species=synthetic-01",
    "train-hmm": "train-hmm STAGED/tracks.h5 --set hmm.components=1 -j1",
    "calibrate": "calibrate STAGED/model.h5 STAGED/tracks.h5",
    "train": "train CORPUS/manifest.csv --where fold=1 --config paper --set hmm.iterations=1 -j2",
    "merge": "merge STAGED/tracks.h5",
    "decode": "decode STAGED/model.h5 STAGED/tracks.h5 -j2",
    "export": "export STAGED/tracks.h5 --format csv",
    "train-sources": "train-sources CORPUS/manifest.csv --where fold=1 --method signature -j1",
}


def strike(module, name, number, *arguments):
    command = [sys.executable, "-c", STRIKE, module, name, str(int(number)), *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, check=False, start_new_session=True, timeout=120)


@pytest.mark.parametrize("stage", STAGES)
def test_a_full_disk_and_a_kill_leave_the_earlier_output_and_a_rerun_finishes(corpus, staged, tmp_path, stage):
    words = [word.replace("CORPUS", str(corpus)).replace("STAGED", str(staged)) for word in STAGES[stage].split()]
    read = (lambda path: path.read_text()) if stage in ("decode", "export") else contents
    birdhmm(*words, "-o", tmp_path / "clean.out")
    (output := tmp_path / "new/result.out").parent.mkdir()
    shutil.copy(tmp_path / "clean.out", output)
    earlier = output.stat().st_ino, output.read_bytes()

    full = subprocess.run(
        [sys.executable, "-m", "birdhmm", *words, "-o", output],
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000)),
        capture_output=True,
        text=True,
        check=False,
    )
    assert full.returncode == 1
    assert re.fullmatch(f"error: {re.escape(str(output.parent))}/.*: cannot write: File too large\n", full.stderr)
    assert not list(output.parent.glob("*.part"))
    assert strike("os", "fsync", signal.SIGKILL, *words, "-o", output).returncode == -signal.SIGKILL
    assert (output.stat().st_ino, output.read_bytes()) == earlier
    birdhmm(*words, "-o", output)
    assert output.stat().st_ino != earlier[0]
    assert read(output) == read(tmp_path / "clean.out")


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_ctrl_c_gives_one_line_and_no_litter(corpus, tmp_path, number):
    done = strike(
        "birdhmm.stages.front_end", "unspool", number, "train", corpus, *QUICK, "-j2", "-o", tmp_path / "m.h5"
    )
    assert (done.returncode, done.stderr.strip()) == (130, "error: interrupted")
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(("change", "redone"), [("nothing", 3), ("file", 4), ("setting", 6), ("torn", 4), ("code", 6)])
def test_decoding_resumes_and_notices_what_has_changed(corpus, model, tmp_path, monkeypatch, change, redone):
    season = shutil.copytree(corpus / "synthetic-01", tmp_path / "season")
    command = ["decode", model, season, "--events", "-j1"]
    strike("birdhmm.stages.decoding", "_work", signal.SIGKILL, *command, "-o", tmp_path / "e.csv")
    journal = tmp_path / ".e.csv.resume"
    if change == "file":
        shutil.copy(corpus / "synthetic-02/bird-01.wav", season)
    if change == "torn":
        os.truncate(journal, journal.stat().st_size - 9)
    if change == "code":
        monkeypatch.setattr("birdhmm.io.output.journal.code_digest", lambda: "a later commit")
    command += ["--threshold", 1] if change == "setting" else []
    expected, work, calls = birdhmm(*command).out, decoding._work, []
    monkeypatch.setattr(decoding, "_work", lambda *arguments: calls.append(1) or work(*arguments))
    birdhmm(*command, "-o", tmp_path / "e.csv")
    assert (len(calls), (tmp_path / "e.csv").read_text(), journal.exists()) == (redone, expected, False)
    assert len({row["path"] for row in rows(expected)}) == 6
