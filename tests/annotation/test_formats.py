"""Marks in every form that is read or written. crowsetta is the oracle."""

import shutil

import pytest

from birdhmm.core.errors import InputError
from birdhmm.io.inputs.transcripts import read_transcripts
from birdhmm.io.tables.selection import Condition, Selection
from tests.annotation.songs import assert_same, marks_in
from tests.conftest import birdhmm
from tests.helpers import rows

MARKS = [(0.1, 0.2, "a"), (0.2, 0.3, "A"), (0.4, 0.5, "0"), (0.6, 0.7, "-"), (0.8, 0.9, "NA"), (1.0, 1.1, "noise")]
SHORT_GRID = """File type = "ooTextFile"
Object class = "TextGrid"

0
2
<exists>
3 ! tiers
"TextTier" "clicks" 0 2 1
0.5 "click"
"IntervalTier" "songs" 0 2 1
0 2 "song 1"
"IntervalTier" "Syllables" 0 2 3
0 1e-1 ""
1e-1 0.25 "e\u0301 ""[2]"" !"
0.25 2 " "
"""


def lines(pattern):
    return "".join(pattern.format(*mark, n=number) + "\n" for number, mark in enumerate(MARKS, 1))


FORMS = {
    "marks.csv": "path,species,start_s,end_s,label\n" + lines("song.wav,finch,{},{},{}"),
    "song.csv": "onset_s,offset_s,label,\n" + lines("{},{},{},"),
    "generic.csv": "label,onset_s,offset_s,notated_path,sequence\n" + lines("{2},{0},{1},song.wav,0"),
    "song.txt": lines("{}\t{}\t{}"),
    "song.Table.1.selections.txt": "Selection\tBegin Time (s)\tEnd Time (s)\tSpecies\tAnnotation\n"
    + lines("{n}\t{}\t{}\tfinch\t{}"),
    "song.TextGrid": '"ooTextFile"\n"TextGrid"\n0 2 <exists> 1 "IntervalTier" "t" 0 2 6\n' + lines('{} {} "{}"'),
}


def read(*paths, where=(), column=None):
    transcripts, _ = read_transcripts(paths, Selection(tuple(map(Condition.parse, where)), column))
    return [(own.start_s, own.end_s, own.label) for transcript in transcripts for own in transcript.syllables]


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "song.wav").touch()
    return tmp_path


@pytest.mark.parametrize("name", FORMS)
def test_every_label_is_read_as_written(folder, name):
    (folder / name).write_text(FORMS[name])
    assert read(folder / name) == MARKS
    assert read(folder / name, where=["label!=a,-"]) == [mark for mark in MARKS if mark[2] not in "a-"]
    if name != "marks.csv":
        (folder / "songs.csv").write_text(f"path,labels,bird\nsong.wav,{name},1\nabsent.wav,absent.csv,2\n")
        assert read(folder / "songs.csv", where=["bird=1"]) == read(folder) == MARKS


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16-be", "utf-16-le"])
def test_a_short_textgrid_with_several_tiers_as_praat_encodes_it(folder, encoding):
    (grid := folder / "song.TextGrid").write_text(f"\ufeff{SHORT_GRID}", encoding, newline="\r\n")
    assert read(grid) == [(0.1, 0.25, 'é "[2]" !')]
    assert read(grid, column="songs") == [(0, 2, "song 1")]


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("song.TextGrid", SHORT_GRID.replace("Syllables", "notes"), "tiers are songs, notes; name one"),
        ("song.TextGrid", SHORT_GRID[:-12], "cut short"),
        ("song.TextGrid", SHORT_GRID.replace("0 2 3", "0 2 2"), "line 15: more follows"),
        ("song.TextGrid", "ooBinaryFile\bTextGrid", "Save as text file"),
        ("song.txt", "0.1\t0.2\ta\n0.3\t0.4\t\n", "line 2: no label"),
        ("song.txt", "0.1\t0.1\ta\n", "line 1: a point in time"),
        ("song.txt", "0.1\t0.9\tsong\n0.2\t0.3\ta\n", "line 2: a overlaps song"),
        ("marks.csv", "path,start_s,end_s,class\nsong.wav,0,1,a\n", "give --label-column class"),
        ("other.txt", "0.1\t0.2\ta\n", "no audio of the same name"),
    ],
)
def test_faulty_marks_are_named(folder, name, text, message):
    (folder / name).write_text(text)
    with pytest.raises(InputError, match=message):
        read(folder / name)


@pytest.mark.parametrize("form", ["raven", "audacity", "textgrid", "csv"])
def test_exports_are_read_back_by_birdhmm_and_by_crowsetta(songs, results, tmp_path, form):
    birdhmm("export", results, "--format", form, "-o", tmp_path / "out")
    marks, files = marks_in(rows(results.read_text())), sorted(tmp_path.glob("out/song*"))
    assert_same(read(tmp_path / "out", *songs.glob("test/*.wav")), marks, 1e-6)

    birdhmm("export", results, "--where", "label!=NA", "--format", form, "-o", tmp_path / "out")  # crowsetta loses NA
    marks = [mark for mark in marks if mark[2] != "NA"]
    formats, found = pytest.importorskip("crowsetta").formats, []
    for path in files:
        if form == "raven":
            table = formats.bbox.Raven.from_file(path).df
            found += zip(table.begin_time_s, table.end_time_s, table.annotation, strict=True)
        else:
            reader = {"audacity": formats.seq.AudSeq, "textgrid": formats.seq.TextGrid, "csv": formats.seq.SimpleSeq}
            own = reader[form].from_file(path).to_seq(round_times=False)
            found += zip(own.onsets_s, own.offsets_s, own.labels, strict=True)
    assert_same(found, marks, 1e-6)


def test_a_corrected_export_counts_and_an_unedited_one_gives_way_to_a_persons_marks(songs, results, tmp_path):
    for path in songs.glob("test/*.wav"):
        shutil.copy(path, tmp_path)
    birdhmm("export", results, "--format", "textgrid", "-o", tmp_path)
    grid = tmp_path / "song-3.wav.birdhmm.TextGrid"
    grid.write_text(grid.read_text().replace('"NA"', '"new"'))
    assert [label for *_, label in read(tmp_path)] == ["a", "A", "0", "0", "-", "new"] * 3
    assert "has been changed" in birdhmm("export", results, "--format", "textgrid", "-o", tmp_path, status=2).err


def test_htk_labels_count_in_100_ns_and_quote_what_is_no_word(folder):
    (folder / "s.csv").write_text(
        'path,start_s,end_s,label,score\nsong.wav,0.1,0.25,a,-1.5\nsong.wav,1,2,0,\nsong.wav,2,3,"é""",\n', "utf-8"
    )
    labels = '1000000 2500000 a -1.5\n10000000 20000000 "0"\n20000000 30000000 "\\303\\251\\""\n'
    birdhmm("export", folder / "s.csv", "-o", folder / "s.lab")
    assert (folder / "s.lab").read_text() == labels
    assert birdhmm("export", folder / "s.csv", "--format", "htk").out == f'#!MLF!#\n"*/song.lab"\n{labels}.\n'
