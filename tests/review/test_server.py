"""The review app's server, through Flask's test client."""

import shutil
import socket
import time

import pytest

from birdhmm.io.tables.text import write_table
from birdhmm.review.server import create_app, listen
from tests.conftest import birdhmm
from tests.review.conftest import AWKWARD, EVENT_COLUMNS, FIXTURES, saved, session_on


class App:
    def __init__(self, folder, *arguments, **options):
        self.session = session_on(folder, *arguments, **options)
        self.client, self.table = create_app(self.session, "secret").test_client(), self.session.plan.table.id

    def get(self, path, status=200, **query):
        response = self.client.get(f"/secret/api/{path.replace('*', self.table)}", query_string=query)
        assert response.status_code == status, response.text
        return response.json or response.text

    def post(self, path, status=200, **body):
        response = self.client.post(f"/secret/api/{path.replace('*', self.table)}", json=body)
        assert response.status_code == status, response.text
        return response.json or response.text

    def rows(self, **query):
        return [item["row"] for item in self.get("*/page", **query)["items"]]

    def judge(self, row, verdict, queue="best", status=200, **more):
        return self.post("*/verdicts", status, answers=[{"row": row, "verdict": verdict, **more}], queue=queue)


def test_queues_and_filters(season):
    app = App(season)
    assert (app.rows(), app.rows(start=12)) == ([*range(12)], [*range(12, 20)])
    assert app.rows(queue="uncertain")[:3] == [10, 9, 11]
    assert app.rows(species=AWKWARD) == [19]
    assert app.rows(site="wood", last_day="2024-05-01") == [*range(10, 15)]
    assert app.rows(queue="random", site="wood") == app.rows(queue="random") != app.rows()
    assert app.rows(queue="daily") == [0, 5, 10, 15, 19]
    app.judge(0, "yes"), app.judge(5, "no"), app.judge(10, "unsure")
    assert app.rows(queue="daily") == [15, 19, 6, 11]
    assert (app.rows(show="no"), app.get("*/page")["left"]) == ([5], 17)


def test_the_file_holds_exactly_the_current_verdicts(season):
    app = App(season)
    first = app.judge(12, "yes")["undo"]
    second = app.judge(12, "no", other=" Wren ", box=[1.1, 1.3, 3500.2, 5000])["undo"]
    assert saved(season, "species", "verdict", "confidence", "edges") == [
        ("synthetic-02", "no", 0.39, (1.1, 1.3, 3500, 5000)),
        ("Wren", "yes", None, (1.1, 1.3, 3500, 5000)),
    ]
    [item] = App(season).get("*/items", row=12)["items"]
    assert (item["verdict"], item["other"], item["box"]) == ("no", "Wren", [1.1, 1.3, 3500, 5000])
    assert "changed since" in app.post(f"undo/{first}", 409)
    app.post(f"undo/{second}")
    assert saved(season, "verdict", "edges") == [("yes", (1, 1.4, 3000, 6000))]
    cleared = app.judge(12, "")["undo"]
    assert saved(season) == []
    app.judge(12, "no")
    app.post(f"undo/{cleared}", 409)
    app.post("*/verdicts", answers=[{"row": row, "verdict": "yes"} for row in (12, 13)], only_open=True)
    assert saved(season, "verdict") == [("no",), ("yes",)]


def test_edits_by_hand_and_by_another_process_are_kept(season):
    path = season / "verdicts.csv"
    rows = "marsh/20240501_053000.flac;0,05;0,5;Synthetic-02;Y;faint\nb.wav;1;2;Wren;;later\n"
    path.write_text(f"path;start_s;end_s;species;verdict;My note\n{rows}")
    app, other = App(season), App(season)
    assert app.rows()[0] == 1
    app.judge(1, "no"), other.judge(2, "no"), app.judge(3, "no")
    assert saved(season, "start_s") == [(0.05,), (0.5,), (1,), (1.5,)]
    assert all(word in path.read_text() for word in ("My note", "faint", "later"))
    path.write_text(damaged := path.read_text().replace(",no,", ",on,"))
    assert "line 4: verdict must be" in app.judge(4, "yes", status=409)
    assert path.read_text() == damaged


def test_the_sample_is_the_unbroken_start_of_the_random_order(season):
    app = App(season)
    order = app.rows(queue="random", species="synthetic-02")
    app.judge(order[0], "yes")
    assert saved(season, "sample_weight") == [(0,)]
    for row in order[1:6] + order[7:9]:
        last = app.judge(row, "no", "random")["undo"]
    weights = [weight for (weight,) in saved(season, "sample_weight")]
    assert (sum(weights[:6]), weights[6:]) == (19, [0, 0])
    app.post(f"undo/{last}"), app.judge(order[6], "no", "random")
    assert sum(weight for (weight,) in saved(season, "sample_weight")) == pytest.approx(19)
    assert [row["sampled"] for row in app.get("*/precision", precision=0.9)["species"]] == [0, 8]


def test_new_results_skip_what_was_judged_and_never_share_a_sample_with_the_old(season):
    old = App(season)
    for row in old.rows(queue="random", species="synthetic-02")[:6]:
        old.judge(row, "yes", "random")
    (season / "new.csv").write_text((season / "events.csv").read_text().replace(".4,", ".45,"))
    new = App(season, "new.csv")
    assert new.get("*/page")["left"] == 14
    assert [row["sampled"] for row in new.get("*/precision", precision=0.9)["species"]] == [0, 0]
    for row in new.rows(queue="random", species="synthetic-02"):
        new.judge(row, "yes", "random")
    assert sum(v.sample_weight for v in saved(season) if v.results == "new.csv") == pytest.approx(13)


def test_clips_have_the_match_and_context_and_missing_audio_is_a_message(season):
    app = App(season, model=FIXTURES / "model.h5")
    (season / "wood/20240502_053000.flac").unlink()
    (season / "wood/20240501_053000.flac").write_text("not audio")
    clip = app.get("*/clip/2")
    assert (clip["picture"][:15], clip["sound"][:15]) == ("data:image/jpeg", "data:audio/mpeg")
    assert app.get("*/clip/4", context=1)["start_s"] == 0 < app.get("*/clip/4")["start_s"]
    assert app.get("*/comparison/2")["match"]["z"] > 2
    assert app.get("*/clip/15") == {"fault": "no such file or directory"}
    assert app.get("*/clip/10")["fault"]
    assert app.get("*/comparison/19") == {"match": None, "example": None}


def test_types_are_named_merged_and_dismissed_and_all_of_it_lasts(season):
    app = App(season, "types.csv")
    assert [(row["songs"], len(row["examples"])) for row in app.get("types")["types"]] == [(12, 8), (4, 4), (2, 2)]
    app.post("types", action="strike", type="1", row=0)
    app.post("types", action="name", type="1", name="Wren")
    assert saved(season, "species", "verdict") == [("Wren", "yes")] * 7
    app.post("types", action="name", type="1", name="wren", whole=True)
    app.post("types", action="name", type="3", name="Robin")
    app.post("types", action="dismiss", type="3")
    merged = app.post("types", action="merge", type="2", into="1")["undo"]
    assert saved(season, "species") == [("Wren",)] * 15
    rows = App(season, "types.csv").get("types")["types"]
    assert [(row["parts"], row["name"], row["dismissed"]) for row in rows] == [
        (["1", "2"], "Wren", False),
        (["3"], "", True),
    ]
    app.post(f"undo/{merged}")
    assert (len(saved(season)), app.get("types")["total"]) == (11, 3)
    assert "no type 9" in app.post("types", 409, action="merge", type="2", into="9")


def test_retraining_says_why_it_cannot_start_or_why_it_failed_and_can_be_stopped(season):
    assert "start review with the model" in App(season).post("retrain", 409)
    app = App(season, model=shutil.copy(FIXTURES / "model.h5", season / "model.h5"))
    assert "first" in app.post("retrain", 409)
    app.judge(0, "yes"), app.post("retrain")
    assert app.post("stop")["status"]["retraining"]["state"] == "stopped"
    (season / "marsh/20240501_053000.flac").unlink()
    app.post("retrain")
    while (run := app.get("status")["status"]["retraining"])["state"] == "running":
        time.sleep(0.1)
    assert run["state"] == "failed"
    assert "no such file" in run["error"]
    assert not list(season.glob("*-2.*"))


def test_only_its_own_pages_with_the_token_are_answered(season):
    app = App(season)

    def status(path, **headers):
        with app.client.get(path, headers=headers) as response:
            return response.status_code

    assert status("/secret/", Host="localhost:9000", Origin="http://localhost:9000") == 200  # as through a tunnel
    assert {status(path) for path in ("/", "/wrong/", "/wrong/static/main.js", "/é/api/status")} == {403}
    assert status("/secret/", Host="birds.example") == status("/secret/", Origin="http://localhost:1") == 403
    assert status("/secret/static/../server.py") == 404
    assert app.client.post("/secret/api/retrain", headers={"Origin": "null"}).status_code == 403
    app.get("*/clip/20", 409), app.get("*/clip/99", 409), app.get("*/page", 400, first_day="May")
    app.judge(-1, "yes", status=409), app.judge(0, "perhaps", status=400), app.judge(0, "no", status=409, other="NA")
    app.judge(0, "yes", status=409, box=[2, 1, 0, 9])
    assert saved(season) == []
    server, _ = listen(app.session, 0)
    with server:
        assert server.socket.getsockname()[0] == "127.0.0.1"


def test_results_saved_by_a_spreadsheet_give_the_same_candidates(season):
    lines = (season / "events.csv").read_text().splitlines()[:20]
    (season / "plain.csv").write_text("\n".join(lines))
    saved_lines = (line.replace(",", ";").replace(";0.", ";0,") for line in lines)
    (season / "saved.csv").write_text("\ufeffTitle\r\n" + "\r\n".join(saved_lines))
    plain, other = (session_on(season, name).plan.table for name in ("plain.csv", "saved.csv"))
    assert [plain[row] for row in range(19)] == [other[row] for row in range(19)]


def test_the_command_refuses_bad_input_and_changes_nothing(season):
    events, verdicts = season / "events.csv", season / "verdicts.csv"
    write_table(season / "bad.csv", EVENT_COLUMNS, [("a.wav", 2, 1, "Wren", 0.5, 1, 2, "Wren")])
    before = (season / "types.csv").read_text()
    with socket.create_server(("127.0.0.1", 0)) as busy:
        for arguments, status, message in [
            ((events, "-o", events), 2, "also an input"),
            ((events, "-o", season / "types.csv"), 1, "not a table of verdicts"),
            ((FIXTURES / "model.h5", "-o", verdicts), 2, "one table of results"),
            ((FIXTURES / "tracks.h5", events, "-o", verdicts), 1, "tracks"),
            ((season / "bad.csv", "-o", verdicts), 1, "line 2: end_s"),
            ((events, "-o", verdicts, "--port", busy.getsockname()[1]), 1, "choose another --port"),
        ]:
            assert message in birdhmm("review", *arguments, status=status).err
    assert (verdicts.exists(), (season / "types.csv").read_text()) == (False, before)
