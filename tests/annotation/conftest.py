import pytest
import soundfile

from tests.annotation.songs import RATE, sing, write_marks
from tests.conftest import birdhmm


@pytest.fixture(scope="session")
def songs(tmp_path_factory):
    """Songs 0 to 2 in train/ and 3 and 4 in test/, each with a table of its marks. Tests must not change it."""
    folder = tmp_path_factory.mktemp("songs")
    for number in range(5):
        samples, marks = sing(number)
        path = folder / ("train" if number < 3 else "test") / f"song-{number}.wav"
        path.parent.mkdir(exist_ok=True)
        soundfile.write(path, samples, RATE, "FLOAT")
        write_marks(path.with_suffix(".csv"), marks)
    return folder


@pytest.fixture(scope="session")
def annotator(songs):
    birdhmm("train-annotator", songs / "train", "-j1", "-o", songs / "annotator.h5")
    return songs / "annotator.h5"


@pytest.fixture(scope="session")
def results(songs, annotator):
    birdhmm("annotate", annotator, songs / "test", "-j1", "-o", songs / "syllables.csv")
    return songs / "syllables.csv"
