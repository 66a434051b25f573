"""Whole jobs by keyboard, in real Chromium. They are skipped as the report's browser tests are."""

import shutil
import subprocess
import sys
import threading
import time
from contextlib import contextmanager

import pytest

from birdhmm.review.server import listen
from tests.conftest import birdhmm
from tests.helpers import rows
from tests.review.conftest import AWKWARD, saved, session_on

ENTER, ESCAPE, LEFT, RIGHT, DOWN = "\ue007", "\ue00c", "\ue012", "\ue014", "\ue015"  # WebDriver's codes
QUICKEST = ("--set=classifier.examples=300", "--set=classifier.held_out=false")
PATIENCE_S = 120  # for a first run that has to compile the kernels


class Page:
    def __init__(self, browser):
        self.browser = browser

    def open(self, address):
        self.browser.get(address)
        self.sees("saved in")
        self.press("l")  # no autoplay, whose moving line is costly to draw without a graphics card

    def press(self, *keys):
        from selenium.webdriver import ActionChains

        ActionChains(self.browser).send_keys(*keys).perform()

    def js(self, expression):
        return self.browser.execute_script(f"return {expression}")

    def until(self, holds):
        end = time.monotonic() + PATIENCE_S
        while not holds():
            assert time.monotonic() < end, " ".join(self.js("document.body.innerText").split())
            time.sleep(0.15)

    def sees(self, text, within="body"):
        self.until(lambda: text in self.js(f"document.querySelector('{within}').innerText"))

    def has(self, selector, count=1):
        self.until(lambda: self.js(f"document.querySelectorAll('{selector}').length") == count)

    def is_on(self, row):
        self.has(f'#grid:not([hidden]) [aria-selected="true"][data-row="{row}"]')


@pytest.fixture
def page(browser):
    browser.set_window_size(1366, 768)
    yield Page(browser)
    assert [entry for entry in browser.get_log("browser") if entry["source"] != "network"] == []


@contextmanager
def serving(page, session):
    server, address = listen(session, 0)
    threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
    try:
        page.open(address)
        yield address
    finally:
        page.browser.get("about:blank")
        session.stop_retraining()
        server.shutdown()


@contextmanager
def command(page, season):
    arguments = ["review", "events.csv", "-o", "verdicts.csv", "--no-browser", "--port", "0"]
    with subprocess.Popen([sys.executable, "-m", "birdhmm", *arguments], cwd=season, stdout=subprocess.PIPE) as child:
        try:
            page.open(child.stdout.readline().decode().strip())
            yield child
        finally:
            child.kill()


def test_judging_with_undo_a_reload_a_second_tab_and_missing_audio(page, season):
    (season / "wood/20240502_053000.flac").unlink()
    with serving(page, session_on(season)) as address:
        page.has("#grid img", 12)
        page.press(" ")
        page.has("#candidate .playhead")
        page.press("sf", ESCAPE, "ynuo", "Wren", ENTER, "b", LEFT, LEFT, ENTER, "y")
        page.sees("3 yes2 no1 unsuresaved")
        assert saved(season, "verdict", "end_s") == [
            *(("yes", 0.4), ("no", 0.9), ("unsure", 1.4), ("no", 1.9), ("yes", 1.9), ("yes", pytest.approx(2.3, 0.02))),
        ]
        page.browser.refresh()
        page.is_on(5)
        page.press("z")
        page.is_on(4)
        assert len(saved(season)) == 5

        first = page.browser.current_window_handle
        page.browser.switch_to.new_window("tab")
        page.open(address)
        page.is_on(4)
        page.press("n")
        page.sees("2 yes3 no1 unsuresaved")
        page.browser.close()
        page.browser.switch_to.window(first)
        page.has('.card.no[data-row="4"]')

        page.press("]")
        page.has("#grid img", 10)
        page.sees("Cannot be played: no such file", "#grid")
        page.press("a")  # which passes over what could not be seen
        page.sees("12 yes3 no1 unsuresaved")
        page.press(RIGHT, RIGHT)
        page.sees(AWKWARD, "#candidate")
        page.press("u")
        page.sees("the 4 candidates that you passed over")
        assert page.js("[document.title, document.documentElement.scrollHeight <= innerHeight]") == [
            "birdhmm review",
            True,
        ]


def test_the_next_page_is_loaded_before_its_turn_and_a_day_is_left_once_confirmed(page, season):
    with serving(page, session_on(season)):
        page.until(
            lambda: (
                page.js("performance.getEntriesByType('resource').filter(e => /comparison/.test(e.name)).length") == 20
            )
        )
        key = "document.body.dispatchEvent(new KeyboardEvent('keydown', {key: ']', bubbles: true}))"
        assert page.js(f"{key} && document.querySelectorAll('#judge img').length") == 8 + 1  # with no wait between
        page.press("3")
        page.is_on(0)
        page.press("ynyyy")
        page.is_on(6)
        page.press("y")
        page.sees("Every site and day is settled")
        page.press("p")
        page.sees("Needs at least 16 more")
        page.press("k4/", DOWN, DOWN, ESCAPE)
        page.sees("14 to judge of 19")
        page.has("#grid img", 12)
        page.press("a")
        page.has("#grid img", 2)
        page.press("ap")
        page.sees("19 sampled")
        page.has("#curves .estimate", 2)


def test_a_kill_loses_nothing_and_the_same_command_carries_on(page, season):
    with command(page, season) as child:
        page.is_on(0)
        page.press("yn")
        page.sees("1 yes1 no0 unsuresaved")
        child.kill(), child.wait()
        page.press("y")
        page.sees("Not saved: birdhmm review has stopped")
        page.is_on(2)
    with command(page, season) as child:
        page.is_on(2)
        child.terminate()
        assert (child.wait(), saved(season, "verdict")) == (0, [("yes",), ("no",)])


@pytest.mark.parametrize(("name", "text"), [("events.csv", "has no candidates"), ("types.csv", "No types")])
def test_empty_results_say_so(page, season, name, text):
    (season / name).write_text((season / name).read_text().partition("\n")[0] + "\n")
    with serving(page, session_on(season, name)):
        page.sees(text)
        page.press("yaz", ENTER, DOWN, " ", "r")
        page.sees("first" if name == "types.csv" else "start review with the model", "#retrain")


def test_types_are_named_merged_and_dismissed(page, season):
    with serving(page, session_on(season, "types.csv")):
        page.has(".examples img", 14)
        page.press(RIGHT, "n")
        page.sees("left out")
        page.press(ENTER, "Wren", ENTER)
        page.sees("7 saved as examples")
        page.press("m", "wren", ENTER)
        page.sees("Type 1 + 2")
        page.press(DOWN, "d")
        page.sees("dismissed")
        assert saved(season, "species") == [("Wren",)] * 11
        page.press("zz")
        page.has(".examples", 3)
        page.has(".type", 3)
        assert len(saved(season)) == 7


def test_retraining_writes_a_new_model_and_ranks_again(page, corpus, tmp_path):
    model, events, manifest = (tmp_path / name for name in ("model.h5", "events.csv", "season.csv"))
    shutil.copytree(corpus / "synthetic-01", tmp_path / "songs/wren", ignore=lambda _, names: sorted(names)[1:])
    heard = [f"{corpus}/synthetic-01/bird-0{n}.wav,marsh,0.5" for n in (2, 3, 4)]
    manifest.write_text("\n".join(["path,site,start_s", *heard]))
    birdhmm("train", tmp_path / "songs", *QUICKEST, "-j1", "-o", model)
    birdhmm("decode", model, manifest, "--events", "--top", 5, "-j1", "-o", events)
    before = model.read_bytes()
    with serving(page, session_on(tmp_path, model=model)):
        page.has("#example img")
        page.has("#candidate .ridges")
        page.press("yr", ENTER)
        page.sees("Step 1 of 2: training model-2.h5")
        page.sees("events-2.csv, by model-2.h5")
        page.has("#example img")
        page.press("y")
        page.sees("2 yes0 no0 unsuresaved")
    assert (model.read_bytes(), saved(tmp_path, "results")) == (before, [("events.csv",), ("events-2.csv",)])
    assert saved(tmp_path)[0].path != saved(tmp_path)[1].path or saved(tmp_path)[0].edges != saved(tmp_path)[1].edges
    again = rows((tmp_path / "events-2.csv").read_text())
    assert {(row["site"], row["recording_start_s"], row["top"]) for row in again} == {("marsh", "0.500", "5")}
    assert session_on(tmp_path, model=model).judging.model == tmp_path / "model-2.h5"
