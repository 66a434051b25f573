"""Raven tables as people save them, and our own exports read back."""

import numpy as np
import pytest
import soundfile

from birdhmm.core.errors import InputError
from tests.conftest import birdhmm
from tests.helpers import RATE, rows, scene
from tests.io.annotation_files import EVENTS, RAVEN, marked, raven, recordings, write

PATHS = "Begin Path\tFile Offset (s)\tSpecies"


def test_quotes_and_ditto_marks_are_plain_text(tmp_path):
    table = raven((1, 2, "Wren", '"'), (3, 4, '"Wren" type', '"'), (5, 6, "Wren", '"far'), columns="Species\tNotes")
    write(tmp_path, {"a.wav": None, "a.txt": table})
    assert marked(tmp_path, "a.txt") == [("a.wav", 1, "Wren"), ("a.wav", 3, '"Wren" type'), ("a.wav", 5, "Wren")]


def test_a_table_with_every_cell_quoted_as_by_r(tmp_path):
    lines = ('"' + line.replace("\t", '"\t"') + '"' for line in raven((1, 2, "Wren")).splitlines())
    write(tmp_path, {"a.wav": None, "a.txt": "\n".join(lines)})
    assert marked(tmp_path, "a.txt") == [("a.wav", 1, "Wren")]


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16"])
def test_another_encoding_gets_advice_for_a_text_file(tmp_path, encoding):
    write(tmp_path, {"a.wav": None, "a.txt": raven((1, 2, "Mésange")).encode(encoding)})
    for given in ("a.txt", "."):
        with pytest.raises(InputError, match=r"a\.txt: not UTF-8 text; open it in a text editor"):
            marked(tmp_path, given)


@pytest.mark.parametrize("name", ["all.txt", "tables/all.txt"])
def test_audio_moved_with_its_subfolders_is_found(tmp_path, name):
    table = raven((1, 2, r"D:\May\north\a.wav", 1, "Wren"), (13, 14, "/Users/b/south/a.wav", 3, "Owl"), columns=PATHS)
    write(tmp_path, {"north/a.wav": None, "south/a.wav": None, "a.wav": None, name: table})
    assert marked(tmp_path, name) == [("north/a.wav", 1, "Wren"), ("south/a.wav", 3, "Owl")]


def test_two_moved_files_are_never_taken_for_one(tmp_path):
    table = raven((1, 2, r"D:\north\a.wav", 1, "Wren"), (13, 14, r"D:\south\a.wav", 3, "Owl"), columns=PATHS)
    write(tmp_path, {"a.wav": None, "all.txt": table})
    with pytest.raises(InputError, match="keep the audio in its subfolders"):
        marked(tmp_path, "all.txt")


def test_a_selection_over_both_channels_states_none(tmp_path):
    lines = [
        f"{number}\tSpectrogram 1\t{channel}\t{number}\t5\t1\t2\tWren" for number, channel in ((1, 2), (2, 1), (2, 2))
    ]
    write(tmp_path, {"a.wav": None, "a.txt": "\n".join([f"{RAVEN}\tSpecies", *lines])})
    assert [item.channel for item in recordings(tmp_path / "a.txt")] == [2, 0]


@pytest.fixture
def stereo(tmp_path):
    """A whistle at 1 s on channel 1, and one at 2 s on channel 2."""
    channels = [scene([(start_s, 0.3, 3000, 3300, 0.2)], duration_s=3) for start_s in (1, 2)]
    soundfile.write(tmp_path / "a.wav", np.column_stack(channels), RATE)
    return tmp_path / "a.wav"


def exported(*arguments):
    """The channel and start of each selection."""
    lines = [line.split("\t") for line in birdhmm("export", *arguments, "--format", "raven").out.splitlines()[1:]]
    return {(int(cells[2]), round(float(cells[3]))) for cells in lines}


@pytest.mark.parametrize("by", ["selection", "option"])
def test_the_channel_is_analysed_and_exported(stereo, tmp_path, by):
    write(tmp_path, {"a.txt": f"{RAVEN}\tSpecies\n1\tSpectrogram 1\t2\t0.5\t2.5\t2000\t3900\tWren\n"})
    birdhmm("list", tmp_path / "a.txt", "-o", tmp_path / "m.csv")
    given = [tmp_path / "m.csv"] if by == "selection" else [stereo, "--channel", 2]
    birdhmm("detect", *given, "-j1", "-o", tmp_path / "p.h5")
    birdhmm("track", tmp_path / "p.h5", "-j1", "-o", tmp_path / "t.h5")
    assert exported(tmp_path / "t.h5") == exported(tmp_path / "t.h5", "--segments", tmp_path / "m.csv") == {(2, 2)}


def test_results_carry_the_channel(stereo, model, tmp_path):
    for options in ([], ["--events"]):
        birdhmm("decode", model, stereo, "--channel", 2, *options, "-j1", "-o", tmp_path / "r.csv")
        assert {row["audio_channel"] for row in rows((tmp_path / "r.csv").read_text())} == {"2"}
        assert {channel for channel, _ in exported(tmp_path / "r.csv")} == {2}


def test_with_no_channel_stated_a_box_goes_where_its_sound_is(stereo, tmp_path):
    write(tmp_path, {"e.csv": EVENTS + "".join(f"{stereo},{s},{s}.3,Wren,0.9,3000,3300\n" for s in (1, 2))})
    assert exported(tmp_path / "e.csv") == {(1, 1), (2, 2)}


@pytest.fixture
def export(tmp_path):
    events = "".join(f"{tmp_path}/a.wav,{s},{s + 1},Wren,0.9,1000,2000\n" for s in (1, 3, 5))
    write(tmp_path, {"a.wav": None, "e.csv": EVENTS + events})
    birdhmm("export", tmp_path / "e.csv", "-o", tmp_path)
    return tmp_path / "a.wav.birdhmm.selections.txt"


@pytest.mark.parametrize("cells", ["Owl\tWren", "Wren\tOwl", "Owl\tOwl"])
def test_a_correction_counts_in_either_column(export, cells):
    export.write_text(export.read_text().replace("Wren\tWren", cells, 1))
    for given in (export, export.parent):
        assert [(item.label, "best_guess" in item.columns) for item in recordings(given)] == [
            (label, False) for label in ("Owl", "Wren", "Wren")
        ]


def test_corrections_that_disagree_are_named(export):
    export.write_text(export.read_text().replace("Wren\tWren", "Owl\tTit", 1))
    with pytest.raises(InputError, match="line 2: Annotation says Owl and Species says Tit"):
        recordings(export)


def test_deleting_a_false_detection_is_an_edit(export):
    export.write_text("".join(line for line in export.read_text().splitlines(True) if not line.startswith("2\t")))
    assert marked(export.parent, ".") == [("a.wav", 1, "Wren"), ("a.wav", 5, "Wren")]


def test_unedited_exports_and_results_are_never_learnt(export, tmp_path):
    birdhmm("export", tmp_path / "e.csv", "--format", "audacity", "-o", tmp_path / "a_labels.txt")
    write(tmp_path, {"a.txt": "7\t8\tOwl\n"})
    texts = [path.name for path in tmp_path.glob("*.txt")]
    assert len(texts) == 3
    assert marked(tmp_path, *texts) == marked(tmp_path, ".") == [("a.wav", 7, "Owl")]
    birdhmm("list", tmp_path / "e.csv", "-o", tmp_path / "listed.csv")
    for path in (export, tmp_path / "a_labels.txt", tmp_path / "e.csv", tmp_path / "listed.csv"):
        assert "birdhmm's own answer" in birdhmm("train", path, "-o", tmp_path / "m.h5", status=1).err
        assert not any("best_guess" in item.columns for item in recordings(path, label_column="species"))
