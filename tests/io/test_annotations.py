"""Raven and Audacity files, in and out."""

import json
import shutil

import crowsetta
import numpy as np
import pytest
import soundfile
from hypothesis import given
from hypothesis import strategies as st

from birdhmm.core.errors import InputError
from birdhmm.io.annotations import read_annotations
from birdhmm.io.annotations.writers import ExportedBox, MarkedFile, write_audacity, write_raven
from birdhmm.io.tables.selection import Selection
from tests.conftest import QUICK, birdhmm
from tests.helpers import RATE, rows
from tests.io.annotation_files import EVENTS, RAVEN


def marks(path, **options):
    found = read_annotations(path, Selection(**options)).marks
    return [(m.start_s, m.end_s, m.low_hz, m.high_hz, m.label) for m in found]


def test_two_views_short_rows_and_any_name_for_the_label(tmp_path):
    lines = [f"{RAVEN}\tDelta Time (s)\tBird\t", "1\tWaveform 1\t1\t1,5\t2\t0\t24000\t0,5\twren"]
    lines += ["1\tSpectrogram 1\t1\t1,5\t2\t3000\t7000\t0,5", "2\tSpectrogram 1\t1\t4\t5\t100\t900"]
    (tmp_path / "a.txt").write_bytes("\r\n".join(lines).encode("utf-8-sig"))
    assert marks(tmp_path / "a.txt") == [(1.5, 2, 3000, 7000, "wren"), (4, 5, 100, 900, "")]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (f"{RAVEN}\tBird\tNotes\n1\tS\t1\t1\t2\t3\t4\twren\tfaint", "could be bird or notes"),
        (f"{RAVEN}\n1\tS\t1\t1\t2\t3\t4", "no column holds labels"),
        (f"{RAVEN}\tBird\n1\tS\t1\t3\t2\t3\t4\twren", "line 2: needs a start time"),
        (f"{RAVEN}\tBegin File\tBird\n1\tS\t1\t1\t2\t3\t4\ta.wav\tx\n2\tS\t1\t9\t10\t3\t4\tb.wav\tx", "File Offset"),
        ("1\t2\twren\n3 4 owl", "line 2: expected a start"),
    ],
)
def test_what_is_unclear_is_named(tmp_path, text, message):
    (tmp_path / "a.txt").write_text(text)
    with pytest.raises(InputError, match=message):
        marks(tmp_path / "a.txt")


def test_real_files_agree_with_crowsetta(data):
    raven, audacity = data / "formats/raven", data / "formats/audacity"
    table, labels = raven / "Recording_1_Segment_07.Table.1.selections.txt", audacity / "spinetail.txt"
    for path, theirs in (
        (table, crowsetta.formats.bbox.Raven.from_file(table, annot_col="Species")),
        (labels, crowsetta.formats.bbox.AudBBox.from_file(labels)),
    ):
        boxes = theirs.to_bbox()
        np.testing.assert_allclose(
            [m[:4] for m in marks(path)], [(b.onset, b.offset, b.low_freq, b.high_freq) for b in boxes]
        )
        assert [m[4] for m in marks(path)] == [box.label for box in boxes]
    assert [len(marks(path)) for path in sorted([*audacity.glob("*.txt"), *raven.glob("*.txt")])] == [
        61,
        160,
        18,
        0,
        10,
        279,
    ]


LABELS = st.text(st.characters(categories=["L", "N", "P", "S"]), min_size=1, max_size=8)
BOXES = st.lists(
    st.tuples(st.integers(0, 10**7), st.integers(1, 9999), st.integers(0, 9000), LABELS), min_size=1, max_size=5
)


@given(BOXES, st.booleans())
def test_what_is_written_reads_back(tmp_path_factory, drawn, raven):
    path = tmp_path_factory.mktemp("marks") / "a.txt"
    boxes = [ExportedBox(ms / 1000, (ms + size) / 1000, hz, hz + 500, text, text) for ms, size, hz, text in drawn]
    file = MarkedFile("/a.wav", 1e5, RATE, boxes)
    write_raven(path, [file]) if raven else write_audacity(path, file)
    assert sorted(marks(path)) == sorted((*box.edges, box.text) for box in boxes)


@given(st.text('0123456789.,\t\n\\-e a"', max_size=40), st.sampled_from(["", "1\t2\ta\n", f"{RAVEN}\tSpecies\n"]))
def test_any_text_gives_sound_marks_or_a_message(tmp_path_factory, text, start):
    path = tmp_path_factory.mktemp("marks") / "a.txt"
    path.write_text(start + text)
    try:
        assert all(0 <= start_s <= end_s < 1e9 for start_s, end_s, *_ in marks(path))
    except InputError as error:
        assert str(error).startswith(str(path))


def test_a_table_over_several_files_runs_on_from_exact_durations(tmp_path):
    for name, samples in (("a", 12_345), ("b", 8000)):
        soundfile.write(tmp_path / f"{name}.wav", np.zeros(samples), 8000)
    events = tmp_path / "e.csv"
    events.write_text(f"{EVENTS}{tmp_path}/a.wav,0,1,unknown,0,,\n{tmp_path}/b.wav,0.25,0.5,'=wren,0.9,3990,3995\n")
    birdhmm("export", events, "-o", tmp_path / "e.txt")
    first, second = (line.split("\t") for line in (tmp_path / "e.txt").read_text().splitlines()[1:])
    assert (first[1], float(first[6]), float(second[6])) == ("Spectrogram 1", 4000, 4000)
    assert (float(second[3]), *second[7:10]) == (12_345 / 8000 + 0.25, f"{tmp_path}/b.wav", "0.25", "'=wren")
    assert marks(tmp_path / "e.txt")[1] == pytest.approx((0.25, 0.5, 3942.5, 4000, "=wren"))
    assert (
        "give -o a folder" in birdhmm("export", events, "--format", "audacity", "-o", tmp_path / "l.txt", status=2).err
    )
    birdhmm("export", events, "--format", "audacity", "-o", tmp_path / "labels")
    assert (
        tmp_path / "labels/b.wav.birdhmm.txt"
    ).read_text() == "0.250000\t0.500000\t=wren\n\\\t3942.500000\t4000.000000\n"


@pytest.mark.parametrize("kind", ["events", "tracks", "clusters"])
def test_crowsetta_reads_every_export(corpus, model, staged, tmp_path, kind):
    source = staged / f"{kind}.h5"
    if kind == "events":
        birdhmm("decode", model, corpus / "synthetic-02", "--events", "-j1", "-o", source := tmp_path / "e.csv")
    for form in ("raven", "audacity"):
        birdhmm("export", source, "--format", form, "-o", tmp_path / form)
    raven = crowsetta.formats.bbox.Raven.from_file(min((tmp_path / "raven").rglob("*.txt"))).to_bbox()
    audacity = crowsetta.formats.bbox.AudBBox.from_file(min((tmp_path / "audacity").rglob("*.txt"))).to_bbox()
    assert raven == audacity
    assert raven[0].label.startswith({"events": "synthetic-02", "tracks": "track 1", "clusters": "synthetic-01 "}[kind])
    assert all(box.offset < 4 and 2000 < box.high_freq < 12_000 for box in raven)


@pytest.mark.parametrize("name", ["dawn.txt", "dawn.Table.1.selections.txt"])
def test_events_are_scored_by_segment_and_species(tmp_path, name):
    truth = [(0, 4, "wren"), (6, 8, "Owl")]
    raven = RAVEN + "\tSpecies\n" + "".join(f"{a}\tS\t1\t{a}\t{b}\t1\t2\t{label}\n" for a, b, label in truth)
    audacity = "".join(f"{a}\t{b}\t{label}\n\\\t-1.0\t-1.0\n" for a, b, label in truth)
    (tmp_path / name).write_text(raven if "Table" in name else audacity)
    found = ["dawn.wav,1,6,wren", "dawn.wav,6,7,owl", "dawn.wav,7,9,unknown", "dawn2.wav,0,1,owl"]
    (tmp_path / "e.csv").write_text(EVENTS + "".join(f"/gone/{row},0.9,1,2\n" for row in found))
    for reference in (tmp_path / name, tmp_path):
        report = json.loads(birdhmm("score", reference, tmp_path / "e.csv", "--json").out)
        scores = report["segments"]
        assert [scores[f"class_{m}"][s]["value"] for s in ("wren", "Owl") for m in ("precision", "recall")] == [
            60,
            75,
            100,
            50,
        ]
        assert (scores["recall"]["value"], report["no_reference"]) == (pytest.approx(400 / 6), 1)
    assert "all species" in birdhmm("score", tmp_path / name, tmp_path / "e.csv").out


def test_training_from_selections_learns_only_what_is_inside_them(corpus, tmp_path):
    songs = [soundfile.read(corpus / f"synthetic-0{n}/bird-0{bird}.wav")[0] for bird in (1, 2) for n in (1, 2, 3)]
    soundfile.write(tmp_path / "wood.wav", np.concatenate(songs), RATE)
    (tmp_path / "wood.txt").write_text("0\t4\twren\n4\t8\towl\n12\t16\twren\n16\t20\towl\n8\t12\tBackground\n")
    birdhmm("detect", tmp_path / "wood.txt", "-j1", "-o", tmp_path / "p.h5")
    birdhmm("track", tmp_path / "p.h5", "-j1", "-o", tmp_path / "t.h5")
    times_s = np.array(
        [float(row["time_s"]) for row in rows(birdhmm("export", tmp_path / "t.h5", "--where", "species=owl").out)]
    )
    assert np.all((times_s % 12 > 3.8) & (times_s % 12 < 8.2))
    birdhmm("train", tmp_path / "wood.txt", *QUICK, "-j1", "-o", tmp_path / "m.h5")
    decided = rows(
        birdhmm("decode", tmp_path / "m.h5", *(corpus / f"synthetic-0{n}/bird-03.wav" for n in (1, 2, 3)), "-j1").out
    )
    assert [row["species"] for row in decided] == ["wren", "owl", "unknown"]
    shutil.move(tmp_path / "wood.wav", tmp_path / "other.wav")
    assert "no audio of the same name" in birdhmm("train", tmp_path / "wood.txt", "-o", tmp_path / "m.h5", status=1).err
