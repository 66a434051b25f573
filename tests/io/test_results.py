"""Result tables, read back for exports, reports and scores."""

import pytest

from birdhmm.core.errors import InputError
from birdhmm.io.tables.results import read_decisions, read_detections
from birdhmm.io.tables.selection import Selection
from tests.conftest import birdhmm
from tests.io.audio_files import tones, triggered

HEADER = "path,species,confidence,best_guess,duration_s,datetime\n"


@pytest.mark.parametrize(
    ("name", "cell", "expected"),
    [
        ("renamed.wav", "2024-05-01T05:30:00", "2024-05-01 05:30:00"),
        ("20240501_053000.wav", "01/05/2024 05:30", "2024-05-01 05:30:00"),
        ("renamed.wav", "01/05/2024 05:30", "None"),
    ],
)
def test_a_rows_time_is_the_one_that_decode_wrote_or_else_the_names(tmp_path, name, cell, expected):
    (tmp_path / "r.csv").write_text(f"{HEADER}{name},Wren,0.9,Wren,8,{cell}\n")
    assert [str(found.time) for found in read_detections(tmp_path / "r.csv", Selection())] == [expected]


def test_a_row_of_totals_is_not_a_result(tmp_path):
    (path := tmp_path / "r.csv").write_text(f"{HEADER}a.wav,Wren,0.9,Wren,8,\nTotal,,0.9,,8,\n")
    with pytest.raises(InputError, match="line 3: no species, and no file Total"):
        read_decisions(path)
    with pytest.raises(InputError, match="line 3: no species, and no file Total"):
        list(read_detections(path, Selection()))


def test_the_decision_for_a_triggered_recording_is_exported_over_all_of_it(tmp_path):
    (audio := tmp_path / "20240501_053000T.WAV").write_bytes(triggered(tones([1, 7], 8), [(2, 6)])[0])
    (tmp_path / "r.csv").write_text(f"{HEADER}{audio},Wren,0.9,Wren,4.000,\n")
    assert birdhmm("export", tmp_path / "r.csv", "--format", "audacity").out.startswith("0.000000\t8.000000\tWren\n")
