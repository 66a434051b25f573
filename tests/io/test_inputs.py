import sys
from math import inf

import pytest
from hypothesis import given
from hypothesis import strategies as st

from birdhmm.core.errors import InputError
from birdhmm.io.inputs.listing import list_inputs
from birdhmm.io.tables.selection import Condition, Selection
from birdhmm.io.tables.text import read_table, write_table
from tests.conftest import birdhmm
from tests.helpers import rows


@pytest.fixture
def folder(tmp_path):
    for name in ("wren/a.wav", "wren/deep/b.Mp3", "Great tit/a.WAV", "wren/._a.wav", "wren/CONFIG.TXT", ".DS_Store"):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).touch()
    return tmp_path


def listing(folder, *inputs, where=(), label_column=None):
    selection = Selection(tuple(map(Condition.parse, where)), label_column)
    entries = list_inputs([folder / name for name in inputs], selection, labelled=True)
    assert not any(entry.missing for entry in entries)
    return [(entry.recording.path.removeprefix(f"{folder}/"), entry.recording.label) for entry in entries]


def from_manifest(folder, text, **options):
    (folder / "m.csv").write_bytes(text if isinstance(text, bytes) else text.encode())
    return listing(folder, "m.csv", **options)


def test_a_folder_gives_audio_in_any_case_labelled_by_its_first_level(folder):
    (folder / "wren/loop").symlink_to(folder)
    assert listing(folder, ".") == [
        ("Great tit/a.WAV", "Great tit"),
        ("wren/a.wav", "wren"),
        ("wren/deep/b.Mp3", "wren"),
    ]


@pytest.mark.parametrize(
    "text",
    [
        "path,species\nwren/a.wav,Wren\nGreat tit/a.WAV,Tit\n",
        "\ufeffPath; Species \r\nwren\\a.wav;Wren\r\n;\r\n\r\nGreat tit\\a.WAV;Tit;\r\n",
        'My songs, 2024\n\n"class"\t"path"\n"Wren"\t"wren/a.wav"\nTit \tGreat tit/a.WAV',
        "sep=,\rpath, species,,\rwren/a.wav, Wren,,\rpath,species,,\r./wren/a.wav,wren\rGreat tit/a.WAV,Tit\r",
    ],
)
def test_a_manifest_from_a_spreadsheet_reads_as_the_clean_one(folder, text):
    assert from_manifest(folder, text) == [("wren/a.wav", "Wren"), ("Great tit/a.WAV", "Tit")]


def test_spellings_of_a_label_are_one(folder):
    text = "path,species\nwren/a.wav,great_TIT\nwren/deep/b.Mp3, Great tit\nGreat tit/a.WAV,Great\u00a0tit\n"
    assert {label for _, label in from_manifest(folder, text)} == {"Great tit"}


def test_where_and_label_column(folder):
    text = "path,species,Common name,fold\nwren/a.wav,x,Wren,1.0\nwren/deep/b.Mp3,y,Wren,3\nGreat tit/a.WAV,z,Tit,2\n"
    assert [label for _, label in from_manifest(folder, text, where=["Fold=1,2"])] == ["x", "z"]
    assert from_manifest(folder, text, where=["fold!=1,3"], label_column="common_name") == [("Great tit/a.WAV", "Tit")]
    with pytest.raises(InputError, match="no column folds; the nearest is fold"):
        from_manifest(folder, text, where=["folds=1"])
    with pytest.raises(InputError, match="no recording matches --where fold=4"):
        from_manifest(folder, text, where=["fold=4"])


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("title\npath,species\n\nwren/a.wav,\n", "line 4: empty species"),
        ("path,species\n,Wren\n", "line 2: empty path"),
        ("path,species\nwren/a.wav,Wren\nwren/../wren/a.wav,Tit\n", "line 3: .* Tit here, but Wren in .* line 2"),
        ("path,species,id\nwren/a.wav,Wren,x\nwren/deep/b.Mp3,Wren,x\n", "line 3: the id x is already used"),
        ("path,species\nwren/a.wav,Wren, Eurasian\n", "line 2: more cells than the header"),
        ('path,species\nwren/a.wav,"Wren\nwren/b.wav,Wren\n', "line 2: not valid CSV"),
        ("path,species,start_s,end_s\nwren/a.wav,Wren,5,2\n", "line 2: end_s .* after start_s"),
        ("path,species,start_s\nwren/a.wav,Wren,0:30\n", "line 2: start_s must be a number"),
        ('path,species,start_s\nwren/a.wav,Wren,"1,234"\n', "1,234 is ambiguous; write 1.234 or 1234"),
        ("path;species;start_s;end_s\nwren/a.wav;Wren;1,5;1.234\n", "1.234 is ambiguous; write 1,234 or 1234"),
        ("path,species,Start time\nwren/a.wav,Wren,05:30:00\n", "start_time must be a number of seconds"),
        ("path,species,start_sample,end_sample\nwren/a.wav,Wren,100,9000\n", "start_sample is not in seconds"),
        ("path,species,start,onset\nwren/a.wav,Wren,1,2\n", "start and onset could give the same time"),
        ("path,species,selection_start_s\nwren/a.wav,Wren,soon\n", "line 2: selection_start_s must be a number"),
        ("path,species,audio_channel\nwren/a.wav,Wren,left\n", "line 2: audio_channel must be a number"),
        ("path,species,start_s,end_s,low_hz,high_hz\nwren/a.wav,Wren,1,2,900,300\n", "must not be below low_hz"),
        ("path,species\nwren/a.wav,NaN\n", "line 2: species is NaN, which stands for a missing value"),
        ("path,species\nwren/a.wav,None\n", "--where 'species!=None'"),
        ("path,species,start_s\nwren/a.wav,Wren,1\nwren/a.wav,-Wren,1\n", "-Wren here, but Wren in"),
        ("path,species,Species\nwren/a.wav,Wren,Tit\n", "two columns are named species"),
        ("path,bird\nwren/a.wav,Wren\n", "--label-column"),
        ("file,species\nwren/a.wav,Wren\n", "no header line with a 'path' column"),
        ("path,species\n", "no recordings"),
        ("path,species\nwren/a.wav,Mésange\n".encode("cp1252"), "not UTF-8"),
    ],
)
def test_a_fault_in_a_manifest_is_named_with_its_line(folder, text, message):
    with pytest.raises(InputError, match=message):
        from_manifest(folder, text)


@pytest.mark.parametrize(
    "text",
    [
        "path;start_s;end_s\n{};5,500;7",
        "path\tstart_s\tend_s\n{}\t5,500\t7,0",
        "path,start,end\n{},5.500,7",
        "path,Start (s),End (s)\n{},5.5,7",
        "path,Begin Time (s),End Time (s)\n{},5.5,7",
        "path,onset_s,offset_s\n{},5.5,7",
        "path,startTime,stopTime\n{},5.5,7",
        "path,start_ms,end_ms\n{},5500,7000",
        "path,offset,duration\n{},5.5,1.5",
        "path,start [sec],duration\n{},5.5,1.5",
        "path,from,to\n{},5.5,7",
        "path,Start \uff08s\uff09,End \uff08s\uff09\n{},5.5,7",
        "path,start_s,end_s,start,stop\n{},5.5,7,05:30,12",
    ],
)
def test_times_under_any_usual_heading_make_a_stretch(folder, text):
    (folder / "m.csv").write_text(text.format("wren/a.wav"))
    assert list_inputs([folder / "m.csv"], Selection())[0].recording.key[1:3] == (5.5, 7)


@pytest.mark.parametrize(
    ("column", "cell"),
    [
        *((name, "5.5") for name in ("time_s", "t0", "min_t", "clipstart")),
        ("song_start", "0:05"),
        ("start", "2024-05-01 05:30"),
    ],
)
def test_a_column_like_a_time_that_is_not_used_is_named(folder, caplog, column, cell):
    (folder / "m.csv").write_text(f"path,{column},stop,duration\nwren/a.wav,{cell},12,60\n")
    assert not list_inputs([folder / "m.csv"], Selection())[0].recording.is_stretch
    assert [f": {column} " in message for message in caplog.messages] == [True]


def test_a_start_whose_end_is_not_recognised_is_named(folder, caplog):
    (folder / "m.csv").write_text("path,Start,Ende\nwren/a.wav,5.5,7\n")
    assert list_inputs([folder / "m.csv"], Selection())[0].recording.key[1:3] == (5.5, inf)
    assert "start has no end beside it" in caplog.text


def test_a_band_makes_a_row_a_box_and_list_keeps_it(folder):
    text = "path,start_s,end_s,low_hz,high_hz,channel\n"
    text += "wren/a.wav,5,6,400,900,left\nwren/a.wav,,,2000,,2\nwren/a.wav,1,2,,,"
    (folder / "m.csv").write_text(text)
    birdhmm("list", folder / "m.csv", "-o", folder / "listed.csv")
    for name in ("m.csv", "listed.csv"):
        assert [entry.recording.key[1:] for entry in list_inputs([folder / name], Selection())] == [
            (3, 8, (5, 6, 400, 900), 0),
            (0, inf, (0, inf, 2000, 1e6), 0),
            (1, 2, (), 0),
        ]


@pytest.mark.parametrize("where", ["species=Wrne", "species!=Wrne", "species=Tit,Wrne"])
def test_a_value_that_no_row_has_is_named_with_the_nearest(folder, where):
    text = "path,species\nwren/a.wav,Wren\nGreat tit/a.WAV,Tit\n"
    with pytest.raises(InputError, match="species=Wrne; the nearest value is Wren"):
        from_manifest(folder, text, where=[where])
    assert len(from_manifest(folder, text, where=["species!=unknown", "species!="])) == 2


def test_a_manifest_has_background_under_other_names_and_keeps_a_comma_in_a_name(folder):
    labels = ['"Tit, Great"', "Wren", "Noise", "-wren", "-5"]
    text = "path,start_s,species\n" + "".join(f"wren/a.wav,{n},{label}\n" for n, label in enumerate(labels, 1))
    assert [label for _, label in from_manifest(folder, text)] == ["Tit, Great", "Wren", *["background"] * 2, "-5"]


def test_a_label_that_joins_two_other_labels_means_both(folder):
    text = 'path,start_s,species\nwren/a.wav,1,Wren\nwren/a.wav,2,Tit\nGreat tit/a.WAV,,"wren, Tit"\n'
    assert [label for _, label in from_manifest(folder, text)] == ["Wren", "Tit", "Wren", "Tit"]


@pytest.mark.parametrize(
    ("segments", "message"),
    [("", "segments is empty"), ("u b 1 2", "line 1: b is not in wav.scp"), ("v a 1 2", "v has no label in utt2spk")],
)
def test_what_a_kaldi_directory_lacks_is_named(tmp_path, segments, message):
    for name, text in {"wav.scp": "a a.wav", "utt2spk": "u Wren", "segments": segments}.items():
        (tmp_path / name).write_text(text)
    with pytest.raises(InputError, match=message):
        list_inputs([tmp_path], Selection(), labelled=True)


def test_labels_that_were_saved_with_commas_are_told_what_is_expected(tmp_path):
    (tmp_path / "a.txt").write_text("1.5,2.5,Wren\n")
    with pytest.raises(InputError, match=r"Audacity labels, which have .* tabs"):
        list_inputs([tmp_path / "a.txt"], Selection())


def test_a_kaldi_directory(folder):
    (folder / "wav.scp").write_text(f"r1 {folder}/Great tit/a.WAV\n")
    (folder / "segments").write_text("u1 r1 0 1.5 1\nu2 r1 2 -1.00\n")
    (folder / "utt2spk").write_text("u1 tit\nu2 wren\n")
    found = [entry.recording for entry in list_inputs([folder], Selection(), labelled=True)]
    assert [(r.id, r.label, r.start_s, r.end_s) for r in found] == [("u1", "tit", 0, 1.5), ("u2", "wren", 2, None)]
    assert [recording.channel for recording in found] == [2, 0]  # Kaldi counts from 0
    (folder / "wav.scp").write_text("r1 sox a.wav -t wav - |\n")
    with pytest.raises(InputError, match=r"line 1: commands in wav\.scp are never run"):
        list_inputs([folder], Selection())


@given(st.lists(st.text("=+-@'\",; \né<a", min_size=1).map(lambda text: text + "x").map(str.strip), max_size=5))
def test_text_survives_a_table_and_never_starts_a_formula(tmp_path_factory, texts):
    path = tmp_path_factory.getbasetemp() / "round-trip.csv"
    write_table(path, ["path", "level"], [(text, -1.5) for text in texts])
    assert [row.cells for row in read_table(path).rows] == [{"path": text, "level": "-1.5"} for text in texts]
    assert not any(row["path"][0] in "=+-@" for row in rows(path.read_text(encoding="utf-8")))


def test_a_table_past_the_limit_is_refused_unread(tmp_path):
    with (tmp_path / "m.csv").open("w") as file:
        file.truncate(200_000_001)
    with pytest.raises(InputError, match="limit is 200 MB"):
        list_inputs([tmp_path / "m.csv"], Selection())


@pytest.mark.skipif(sys.platform != "linux", reason="other systems have no such names")
def test_a_file_name_that_is_not_utf8_is_named(tmp_path):
    (tmp_path / "caf\udce9.wav").touch()
    assert "not UTF-8; rename it" in list_inputs([tmp_path], Selection())[0].missing


@given(st.text('ab,;\t"\n\r .1-\0', max_size=30), st.sampled_from(["", "path,species,start_s\n", "path;end_s\n"]))
def test_any_manifest_gives_sound_recordings_or_a_message(tmp_path_factory, text, header):
    (path := tmp_path_factory.mktemp("any") / "m.csv").write_text(header + text)
    try:
        assert all(0 <= entry.recording.start_s < entry.recording.last_s for entry in list_inputs([path], Selection()))
    except InputError as error:
        assert str(path) in str(error)


def test_a_label_like_a_negative_number_stays_text_and_a_merged_level_stays_a_number(tmp_path):
    write_table(tmp_path / "t.csv", ("path", "species", "level_db"), [("a", "-5", "-10.5"), ("a", "-1.5", "-1.5")])
    assert (tmp_path / "t.csv").read_text().splitlines()[1:] == ["a,'-5,-10.5", "a,'-1.5,-1.5"]
