from pathlib import Path

import numpy as np
import pytest
import soundfile

from birdhmm.io.tables.text import write_table
from birdhmm.io.tables.verdicts import read_verdicts
from birdhmm.review.candidates import Candidates
from birdhmm.review.retraining import Plan
from birdhmm.review.session import Session

FIXTURES = Path(__file__).parents[1] / "fixtures/format-2"
AWKWARD = '=<img src=x onerror="document.title=1">'
EVENT_COLUMNS = ("path", "start_s", "end_s", "species", "confidence", "low_hz", "high_hz", "best_guess")


@pytest.fixture
def season(tmp_path):
    """Two sites of two days. events.csv has 20 candidates, the best first; the last is of an awkward species.

    types.csv has three types, of 12, 4 and 2 songs, and 2 songs of no type.
    """
    files = [tmp_path / f"{site}/2024050{day}_053000.flac" for site in ("marsh", "wood") for day in (1, 2)]
    song, rate = soundfile.read(FIXTURES / "song.flac")
    for path in files:
        path.parent.mkdir(exist_ok=True)
        soundfile.write(path, np.resize(song, 4 * rate), rate)
    places = [(files[n // 5], n % 5 / 2, n % 5 / 2 + 0.4) for n in range(20)]
    names = ["synthetic-02"] * 19 + [AWKWARD]
    events = [
        (*place, name if n < 10 else "unknown", round(0.99 - n / 20, 2), 3000, 6000, name)
        for n, (place, name) in enumerate(zip(places, names, strict=True))
    ]
    write_table(tmp_path / "events.csv", EVENT_COLUMNS, [*events, (files[0], 2.5, 3, "unknown", 0, "", "", "")])
    types = [
        (*place, kind, 3000, 6000) for place, kind in zip(places, [*"1" * 12, *"2222", *"33", "", ""], strict=True)
    ]
    write_table(tmp_path / "types.csv", ("path", "start_s", "end_s", "type", "low_hz", "high_hz"), types)
    return tmp_path


def session_on(folder, results="events.csv", model=None, options=()):
    return Session(Plan(model, folder / "verdicts.csv", Candidates(folder / results), (), ["-j1", *options], ["-j1"]))


def saved(folder, *names):
    """The verdicts on disk, or these of their fields."""
    verdicts = read_verdicts(folder / "verdicts.csv") if (folder / "verdicts.csv").exists() else []
    return [tuple(getattr(verdict, name) for name in names) for verdict in verdicts] if names else verdicts
