"""history, on tables whose answers were worked out by hand."""

import numpy as np
import openpyxl
import pytest
import soundfile

from tests.conftest import birdhmm
from tests.helpers import rows
from tests.io.audio_files import tones, triggered
from tests.season import DAWN, EVENTS, HEADER, NIGHT, SOUTH, VERDICTS, history, table

OLD = "path,start_s,end_s,species,confidence,low_hz,high_hz,best_guess,notes,datetime\n"


@pytest.fixture
def events(tmp_path):
    return table(tmp_path, EVENTS)


def event(path, start_s, time="", *, site="", searched="0,600", species="wren"):
    return f"{path},{start_s},{start_s + 2},{species},0.9,2000,5000,{species},{time},{site},{searched},\n"


def test_effort_is_split_at_midnight_without_gaps_and_no_recording_is_no_absence(events):
    lines = birdhmm("history", events).out.splitlines()
    assert lines[0].startswith("site,date,species,present,recorded_s,detections,best_confidence,verified,")
    assert [line for line in lines if line.startswith("north") and "wren" in line] == [
        "north,2024-05-01,wren,1,1750,2,0.9,0,2,",
        "north,2024-05-02,wren,0,1650,0,,0,0,",
        "north,2024-05-03,wren,,0,,,,,",
        "north,2024-05-04,wren,0,600,0,,0,0,",
    ]
    assert history(events, species="owl") == {"north": "0 0 . 0", "south": ". 1 . ."}


def test_hours_weeks_from_monday_and_a_shifted_clock(events):
    assert history(events, "--by", "week", column="date") == {"north": "2024-04-29", "south": "2024-04-29"}
    assert history(events, "--by", "week", column="recorded_s") == {"north": "4000", "south": "600"}
    assert history(events, "--by", "hour", column="recorded_s")["north"] == "1750 1650 " + "0 " * 52 + "600"
    assert history(events, "--shift-hours", 2, column="recorded_s") == {"north": "3400 0 600", "south": "600 0 0"}


def test_audio_that_is_there_twice_counts_once(events, tmp_path):
    copy = table(tmp_path, EVENTS.replace(".wav", ".flac").replace("10.000,12.000", "10.100,12.100"), "copy.csv")
    assert birdhmm("history", events, events, copy).out == birdhmm("history", events).out
    stretches = event(DAWN, 250, searched="0,300") + event(DAWN, 250, searched="200,500")
    overlapping = table(tmp_path, HEADER + stretches, "stretches.csv")
    assert [history(overlapping, column=name)["north"] for name in ("recorded_s", "detections")] == ["500", "1"]


def test_a_threshold_changes_detections_and_never_effort(events):
    assert history(events, "--where", "confidence>0.2") == {"north": "1 1 . 0", "south": ". 0 . ."}
    assert history(events, "--where", "confidence>0.95") == {"north": "0 0 . 0", "south": ". 0 . ."}
    assert history(events, "--where", "confidence<0.8", column="detections")["north"] == "1 0 . 0"
    assert history(events, "--where", "confidence>0.95", column="recorded_s")["north"] == "1750 1650 0 600"


def test_what_a_condition_leaves_out_is_not_absent(events):
    assert history(events, "--where", "site=south") == {"south": "0"}
    assert history(events, "--where", "species=owl") == {}
    assert history(events, "--where", "species=owl", species="owl") == {"north": "0 0 . 0", "south": ". 1 . ."}
    assert history(events, "--where", "datetime>2024-05-01", column="recorded_s")["north"] == "1650 0 600"
    assert history(events, "--where", "start_s<15", column="recorded_s")["north"] == "15 0 0 15"
    assert history(events, "--where", "start_s<15", column="detections")["north"] == "1 . . 0"
    assert "so that effort can follow" in birdhmm("history", events, "--where", "start_s=10", status=2).err
    assert "the nearest value is south" in birdhmm("history", events, "--where", "site=suth", status=2).err


def test_verdicts_overrule_the_model_and_any_threshold(events, tmp_path):
    lines = [
        f"{NIGHT},10,12,wren,yes,0.9,,,,,",
        f"{NIGHT},10.2,12.1,wren,no,0.9,,,,,",  # later, and on a box from another decoding
        f"{NIGHT},2000,2002,wren,yes,0.3,,,,,",
        f"{SOUTH},30,33,wren,yes,,,,owl,30,33",  # another species
        f"{DAWN},100,102,robin,yes,,,,,,",
    ]
    given = events, "--verdicts", table(tmp_path, VERDICTS + "\n".join(lines), "verdicts.csv")
    assert history(*given, column="detections") == {"north": "1 1 . 0", "south": ". 1 . ."}
    assert history(*given, column="verified") == {"north": "0 1 . 0", "south": ". 1 . ."}
    assert history(*given, species="owl")["south"] == ". 0 . ."
    assert history(*given, "--where", "confidence>0.8")["north"] == history(*given, "--verified-only")["north"]
    assert history(*given, "--verified-only", column="unchecked")["north"] == "1 0 . 0"
    outcome = birdhmm("history", *given, "--verified-only")
    assert "1 rows are 0 but have detections that nobody has checked" in outcome.err
    assert "only verdicts name robin" in outcome.err
    assert "robin" not in outcome.out
    assert history(*given, "--species", "robin", species="robin")["north"] == "0 0 . 1"
    assert "needs --verdicts" in birdhmm("history", events, "--verified-only", status=2).err
    assert "give it with --verdicts" in birdhmm("history", events, given[2], status=2).err


def test_the_matrix_for_unmarked(events, tmp_path):
    header, north, south = birdhmm("history", events, "--format", "unmarked", "--species", "Wren").out.splitlines()
    names = [f"{name}.{n}" for name in ("y", "recorded_s", "date", "day_of_year") for n in (1, 2, 3, 4)]
    assert header.split(",") == ["site", *names]
    assert north == "north,1,0,NA,0,1750,1650,0,600,2024-05-01,2024-05-02,2024-05-03,2024-05-04,122,123,124,125"
    assert south.startswith("south,NA,0,NA,NA,0,600,0,0,")
    assert "choose one with --species" in birdhmm("history", events, "--format", "unmarked", status=2).err
    birdhmm("history", events, "--format", "unmarked", "-o", tmp_path / "wide")
    assert rows((tmp_path / "wide/owl.csv").read_text())[1]["y.2"] == "1"


def test_masked_time_lies_in_recorded_time_and_is_empty_where_nobody_listened(events, tmp_path):
    parts = [(0, 1700, "bird"), (1700, 2000, "Rain+wind"), (2000, 2100, "wind"), (2100, 3600, "")]
    text = "".join(f"{NIGHT},{a},{b},1,{names}\n" for a, b, names in parts) + f"{SOUTH},0,300,1,rain\n"
    sources = table(tmp_path, "path,start_s,end_s,count,sources\n" + text, "sources.csv")
    assert history(events, sources, column="masked_s") == {"north": "50 150 . .", "south": ". . . ."}
    assert history(events, sources, "--masked-by", "rain", column="masked_s")["north"] == "50 50 . ."
    assert "its sources are Rain, bird, rain, wind" in birdhmm("history", events, sources, "--masked-by", "car").err


def test_sites_come_from_the_manifest_or_else_from_folders_that_are_kept_apart(tmp_path):
    places = [("a/Data", ""), ("b/Data", ""), ("c/x", "Pond"), ("c/y", "pond "), ("c/z", "Pond"), ("d/hill", "")]
    text = "".join(event(f"/{f}/20240501_0{n}0000.wav", 1, site=site) for n, (f, site) in enumerate(places))
    expected = {"a/Data": "600", "b/Data": "600", "hill": "600", "Pond": "1800"}
    assert history(table(tmp_path, HEADER + text), column="recorded_s") == expected


def test_a_date_comes_from_the_table_and_a_recording_with_none_is_named(tmp_path):
    dated, undated = event("/a/x.wav", 90, "2024-05-02T00:00:30"), event("/a/y.wav", 1)
    assert history(table(tmp_path, HEADER + dated), column="recorded_s") == {"a": "60 540"}
    assert history(table(tmp_path, HEADER + dated + undated), status=1) == {"a": "0 1"}
    outcome = birdhmm("history", table(tmp_path, HEADER + undated), status=1)
    assert "line 2: no date for /a/y.wav; put the time at which it began in its name" in outcome.err
    rewritten = table(tmp_path, HEADER + event("/a/x.wav", 1, "02/05/2024 00:00"))
    assert "its datetime 02/05/2024 00:00 is not in the form" in birdhmm("history", rewritten, status=1).err


def test_an_overrun_is_no_survey_and_an_unset_clock_adds_no_decades(tmp_path):
    text = event("/a/20240501_230000.wav", 1, searched="0,3600.02") + event("/a/19700101_000000.wav", 1)
    assert history(path := table(tmp_path, HEADER + text), column="date") == {"a": "1970-01-01 2024-05-01"}
    assert "clock not set" in birdhmm("history", path).err


def test_an_old_table_takes_lengths_from_the_audio_even_if_it_moved_with_the_table(tmp_path):
    (folder := tmp_path / "a").mkdir()
    soundfile.write(folder / "20240501_235958.wav", np.zeros(40_000), 8000)
    (folder / "20240503_050000T.WAV").write_bytes(triggered(tones([1, 7], 8), [(2, 6)])[0])
    text = "".join(f"/gone/a/{path.name},1,2,wren,0.9,1,2,wren,1,\n" for path in folder.iterdir())
    events = table(tmp_path, f"{OLD}{text}/gone/a/20240504_050000.wav,0,60,unknown,0,,,,0,\n")
    recorded_s = [*map(float, history(events, column="recorded_s")["a"].split())]
    assert recorded_s == pytest.approx([2, 3, 4, 60], abs=0.02)
    (folder / "20240501_235958.wav").unlink()
    assert "put the audio back" in birdhmm("history", events, "-j1", status=1).err


def test_a_workbook_and_what_a_history_may_replace(events, tmp_path):
    birdhmm("history", events, "-o", tmp_path / "h.xlsx")
    assert [*openpyxl.load_workbook(tmp_path / "h.xlsx").active.values][2][2:7] == ("wren", 1, 1750, 2, 0.9)
    for _ in range(2):
        birdhmm("history", events, "-o", tmp_path / "h.csv")
    verdicts = table(tmp_path, VERDICTS, "verdicts.csv")
    assert "birdhmm did not write it" in birdhmm("history", events, "-o", verdicts, status=2).err
    assert "also an input" in birdhmm("history", events, "-o", events, status=2).err


def test_the_best_candidates_alone_make_no_history(tmp_path):
    best = table(tmp_path, EVENTS.replace("\n", ",5\n").replace("gaps_s,5", "gaps_s,top"))
    assert "cannot show an absence" in birdhmm("history", best, status=1).err
    birdhmm("report", best, "-j1", "-o", tmp_path / "page.html")
    assert "so there is no calendar" in (tmp_path / "page.html").read_text()


def test_a_species_that_was_corrected_in_the_table_counts(tmp_path):
    corrected = table(tmp_path, EVENTS.replace("owl,0.8000", "dove,0.8000"))
    assert history(corrected, species="dove")["south"] == ". 1 . ."
