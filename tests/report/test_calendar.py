"""The report's calendar and its activity by time of day, from a season that was written by hand."""

import re

from birdhmm.eval.effort import DAY_S, HOUR_S
from birdhmm.eval.history import Song, Survey
from birdhmm.report import calendar
from tests.conftest import birdhmm
from tests.season import EVENTS, SOUTH, VERDICTS, table


def page_of(folder, text, *options):
    birdhmm("report", table(folder, text), *options, "-j1", "-o", folder / "page.html")
    return (folder / "page.html").read_text()


def test_activity_is_corrected_for_effort_and_unrecorded_hours_are_not_zero():
    spans = [(5 * HOUR_S, 6 * HOUR_S + 900), (8 * HOUR_S, 9 * HOUR_S)]
    songs = [Song("a", "wren", time_s, time_s + 1, 0.9, "", 0) for time_s in (18_000, 18_100, 21_600, 21_700)]
    hours = calendar.calendar_of(Survey(["wren"], {"a": spans}, songs, {}, {}), ["wren"]).overall[0].hours
    assert [(cell.title, cell.recorded, cell.shade) for cell in hours[5:9]] == [
        ("05:00: 2 in 60 min, or 2.0 an hour", True, 62),
        ("06:00: 2 in 15 min, or 8.0 an hour", True, 100),
        ("07:00: not recorded", False, 0),
        ("08:00: 0 in 60 min", True, 0),
    ]


def test_a_year_is_drawn_by_weeks():
    survey = Survey(["wren"], {"a": [(0, 364 * DAY_S)]}, [], {}, {})
    drawn = calendar.calendar_of(survey, ["wren"])
    assert (drawn.period, [cell.title[10:] for cell in drawn.effort.dates]) == ("week", [": 168.0 h"] * 52)


def test_the_page_has_a_calendar_of_each_site_though_the_audio_has_gone(tmp_path):
    page = page_of(tmp_path, EVENTS.replace("/north/", "/<u>north/"))
    assert "<u>" not in page
    assert "only part" not in page
    north = re.findall(r'<i title="([^"]*)"( class="unrecorded")?', page.split("<td>&lt;u&gt;north</td>")[1])[:4]
    assert [(title[12:], bool(marked)) for title, marked in north] == [
        ("2 in 29 min, or 4.1 an hour", False),
        ("0 in 28 min", False),
        ("not recorded", True),
        ("0 in 10 min", False),
    ]


def test_the_page_says_what_it_leaves_out(tmp_path, monkeypatch):
    monkeypatch.setattr(calendar, "_MOST_CELLS", 60)
    text = EVENTS + "/s/x.wav,1,2,wren,0.9,2000,5000,wren,,,0,60,\n"
    page = page_of(tmp_path, text, "--where", "confidence>0.2", "--best", 1)
    for sentence in ("counts 5 of 6 rows", "no date: 1, such as x.wav", "2 of the 4 calendars", "the best 1 of 4"):
        assert sentence in page


def test_a_rejected_detection_is_not_reported(tmp_path):
    verdicts = table(tmp_path, f"{VERDICTS}{SOUTH},30,33,owl,no,,,,,,\n", "verdicts.csv")
    page = page_of(tmp_path, EVENTS, "--verdicts", verdicts)
    assert "Rejected by ear: 1" in page
    assert 'data-species="owl"' not in page
