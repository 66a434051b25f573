import contextlib
import io
import os
import shutil
from dataclasses import dataclass
from pathlib import Path

import pytest
from hypothesis import settings as hypothesis_settings
from threadpoolctl import threadpool_limits

from birdhmm.cli.main import THREAD_VARIABLES, run
from birdhmm.core.config import load_settings
from birdhmm.stages.front_end import load_front_end

os.environ.update(dict.fromkeys(THREAD_VARIABLES, "1"))  # as the command does
threadpool_limits(1)
hypothesis_settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
hypothesis_settings.load_profile("seeded")

QUICK = ("--set", "classifier.examples=1000")


@dataclass
class Outcome:
    status: int
    out: str
    err: str


def birdhmm(*arguments, status=0):
    """Run a command in this process, and check its exit status."""
    out, err = io.StringIO(), io.StringIO()
    with contextlib.redirect_stdout(out), contextlib.redirect_stderr(err):
        outcome = Outcome(run([str(argument) for argument in arguments]), out.getvalue(), err.getvalue())
    assert outcome.status == status, outcome.err
    return outcome


@pytest.fixture(scope="session")
def data():
    folder = Path(os.environ.get("BIRDHMM_DATA", Path(__file__).parents[2] / "shared/data"))
    if not folder.is_dir():
        pytest.skip("real recordings are absent; set BIRDHMM_DATA to their folder")
    return folder.resolve()


@pytest.fixture(scope="session")
def paper():
    return load_front_end(load_settings("paper"))


@pytest.fixture(scope="session")
def corpus(tmp_path_factory):
    """Four synthetic species of six birds each. Tests must not change it."""
    folder = tmp_path_factory.mktemp("corpus")
    birdhmm("simulate", "--species", 4, "--seconds", 4, "--syllables", 3, "-o", folder)
    return folder


@pytest.fixture(scope="session")
def staged(corpus, tmp_path_factory):
    """Every archive of the paper's system, with folds 1 and 2 for training."""
    folder = tmp_path_factory.mktemp("staged")
    peaks, tracks, clusters = (folder / f"{kind}.h5" for kind in ("peaks", "tracks", "clusters"))
    birdhmm("detect", corpus / "manifest.csv", "--config", "paper", "-j1", "-o", peaks)
    birdhmm("track", peaks, "-j1", "-o", tracks)
    birdhmm("cluster", tracks, "--where", "fold=1,2", "-j1", "-o", clusters)
    birdhmm("train-hmm", tracks, "--where", "fold=1,2", "--clusters", clusters, "-j1", "-o", folder / "model.h5")
    return folder


@pytest.fixture(scope="session")
def model(corpus, tmp_path_factory):
    """Trained with the default settings, but fewer examples, on folds 1 and 2."""
    path = tmp_path_factory.mktemp("model") / "model.h5"
    birdhmm("train", corpus / "manifest.csv", "--where", "fold=1,2", *QUICK, "-j1", "-o", path)
    return path


@pytest.fixture(scope="session")
def sounds(tmp_path_factory):
    """Eight synthetic clips of each of five classes."""
    folder = tmp_path_factory.mktemp("sounds")
    birdhmm("simulate", "--sounds", "--recordings", 8, "-o", folder)
    return folder


@pytest.fixture(scope="module")
def browser():
    driver = shutil.which("chromedriver")
    if not os.environ.get("BIRDHMM_NEED_BROWSER"):
        pytest.importorskip("selenium", reason="the browser test needs the extra birdhmm[browser]")
        if not driver:
            pytest.skip("the browser test needs Chromium and chromedriver")
    from selenium import webdriver

    options = webdriver.ChromeOptions()
    for flag in ("--headless", "--disable-background-networking", "--disable-dev-shm-usage", "--mute-audio"):
        options.add_argument(flag)
    if os.geteuid() == 0:  # Chromium does not start as root otherwise
        options.add_argument("--no-sandbox")
    with webdriver.Chrome(options, webdriver.ChromeService(driver)) as chrome:
        yield chrome
