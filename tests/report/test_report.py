"""The page, and its behaviour in a real browser where Chromium and its driver are installed."""

import shutil
from datetime import datetime

import pytest

from birdhmm.core.recording import Detection
from birdhmm.report.activity import Activity
from tests.conftest import QUICK, birdhmm

AWKWARD = '<img src=x onerror="document.title=1"> & co'


@pytest.fixture(scope="module")
def pages(corpus, tmp_path_factory):
    folder = tmp_path_factory.mktemp("pages")
    for number, label in enumerate([AWKWARD, "wren"], 1):
        shutil.copytree(corpus / f"synthetic-0{number}", folder / "songs" / label, ignore=lambda *_: ["bird-03.wav"])
        (folder / "season").mkdir(exist_ok=True)
        shutil.copy(
            corpus / f"synthetic-0{number}/bird-03.wav", folder / f"season/<b>_2024050{number}_0{number}4500.wav"
        )
    birdhmm("train", folder / "songs", *QUICK, "--set", "classifier.held_out=false", "-j1", "-o", folder / "m.h5")
    birdhmm("decode", folder / "m.h5", folder / "season", "--events", "-j1", "-o", folder / "e.csv")
    birdhmm("report", folder / "m.h5", "-j1", "-o", folder / "model.html")
    birdhmm("report", folder / "m.h5", folder / "e.csv", "-j1", "-o", folder / "results.html")
    return folder


def seconds_of(browser, player):
    script = f"const [p, done] = [{player}, arguments[0]]; p.play().then(() => done(p.duration), e => done(String(e)));"
    return browser.execute_async_script(script)


def test_the_catalogue_shows_contours_and_plays_examples(pages, browser):
    browser.get((pages / "model.html").as_uri())
    assert browser.find_element("tag name", "summary").text.startswith(AWKWARD)
    assert len(browser.find_elements("css selector", ".syllable polyline")) > 12
    assert len(browser.find_elements("css selector", ".phrase path.ridges")) > 12
    browser.find_element("css selector", ".syllable:not(.phrase) button").click()
    assert 0.3 < seconds_of(browser, "player") < 1
    assert (browser.title, browser.get_log("browser")) == ("Syllables of m.h5", [])


def test_results_show_activity_and_evidence_and_can_be_searched(pages, browser):
    browser.get((pages / "results.html").as_uri())
    browser.find_element("id", "filter").send_keys("WRE")
    assert [link.text for link in browser.find_elements("css selector", ".list a") if link.is_displayed()] == ["wren"]
    browser.find_element("link text", "wren").click()
    cells = browser.find_elements("css selector", '.chart [data-species="wren"] i[style]')
    assert [cell.get_attribute("title").rpartition(":")[0] for cell in cells] == ["2024-05-02", "02:00"]
    section = browser.find_element("css selector", 'details[data-species="wren"]')
    assert "<b>_20240502_024500.wav" in section.text
    assert "against the noise" in section.text
    assert section.find_element("css selector", "path.ridges").is_displayed()
    browser.find_element("id", "tracks").click()
    assert not section.find_element("css selector", "path.ridges").is_displayed()
    assert 3 < seconds_of(browser, "document.querySelector('audio')") < 4.2
    assert browser.get_log("browser") == []


@pytest.mark.parametrize("name", ["model.html", "results.html"])
def test_a_page_needs_no_other_file_and_keeps_labels_as_text(pages, name):
    page = (pages / name).read_text()
    assert "data:audio/mpeg" in page
    assert not any(text in page for text in ("<img", "http:", "https:", "<b>_", str(pages)))


def test_decisions_make_a_page_without_the_model_and_when_audio_has_moved(pages, tmp_path):
    season = shutil.copytree(pages / "season", tmp_path / "season")
    birdhmm("decode", pages / "m.h5", season, "-j1", "-o", tmp_path / "r.csv")
    min(season.iterdir()).unlink()
    assert "1 detections cannot be shown" in birdhmm("report", tmp_path / "r.csv", "-j1", "-o", tmp_path / "r.html").err
    page = (tmp_path / "r.html").read_text()
    assert (page.count("<audio"), page.count("Cannot be shown: no such file")) == (1, 1)


def test_a_season_keeps_its_best_detections():
    activity = Activity()
    for n in range(20_000):
        time = datetime.fromordinal(738_000 + n % 200).replace(hour=5)
        activity.add(Detection(n, n + 1, 0, 1, f"/{n % 200}.wav", "wren", 0.99 if n in (7, 207, 8) else 0.7, time))
    assert [found.path for found in activity.best(2)] in (["/7.wav", "/8.wav"], ["/8.wav", "/7.wav"])
