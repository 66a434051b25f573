"""What --help shows, and that it needs no numerical library."""

import re
import subprocess
import sys

import pytest

from birdhmm.cli.main import cli
from tests.conftest import birdhmm


def test_help_lists_every_command_once_under_its_job_with_its_whole_summary():
    text = birdhmm("--help").out
    sections = re.findall(r"^(\w.*):\n((?:  .*\n)+)", text, re.MULTILINE)
    groups = {heading: re.findall(r"^  ([a-z-]+)  ", lines, re.MULTILINE) for heading, lines in sections}
    del groups["Options"]
    assert next(iter(groups.items())) == ("Find birds", ["train", "decode", "discover"])
    assert groups["Count sources"] == ["train-sources", "enumerate"]
    assert groups["Transcribe song"] == ["train-annotator", "annotate"]
    steps = groups["Train step by step (for batch jobs on a cluster)"]
    assert steps[:5] == ["detect", "track", "cluster", "train-hmm", "calibrate"]
    assert sorted(name for names in groups.values() for name in names) == sorted(cli.commands)
    assert "..." not in text.partition("Find birds")[2]


@pytest.mark.parametrize("name", cli.commands)
def test_every_help_has_an_example(name):
    assert f"    birdhmm {name} " in birdhmm(name, "--help").out


def test_no_commands_help_loads_a_numerical_library():
    code = (
        "import sys; from birdhmm.cli.main import cli, run\n"
        "assert not any(run([name, '--help']) for name in cli.commands) and 'numpy' not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", code], capture_output=True, check=True)
