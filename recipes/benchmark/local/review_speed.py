"""Each action of review, on 100 candidates and on 100,000."""

import json
import statistics
import subprocess
import sys
import time
from datetime import datetime, timedelta
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any
from urllib.request import ProxyHandler, Request, build_opener

import numpy as np
from tables import Results, markdown, write_page
from timing import ratio

from birdhmm.io.audio.wav import write_wav
from birdhmm.io.tables.text import write_table
from birdhmm.stages.result_tables import Events

SIZES, ROUNDS = (100, 100_000), 3
A_FILE, SITES, SPECIES = 50, 20, 10
FILE_S, RATE_HZ = 60, 24_000
QUEUES = ("uncertain", "daily", "random")


def write_events(folder: Path, count: int) -> Path:
    """A table with every column of decode's. Its recordings are links to one file of noise."""
    rng, rows = np.random.default_rng(0), []
    write_wav(folder / "noise.wav", rng.normal(0, 0.1, FILE_S * RATE_HZ), RATE_HZ, "PCM_16")
    for file in range(count // A_FILE):
        began = datetime(2024, 5, 1, 5) + timedelta(days=file // SITES)
        path = folder / f"site-{file % SITES}/{began:%Y%m%d_%H%M%S}.wav"
        path.parent.mkdir(exist_ok=True)
        path.symlink_to(folder / "noise.wav")
        for second in range(A_FILE):
            species, confidence = f"Species {rng.integers(SPECIES)}", rng.random()
            cells = {
                **{
                    "path": path,
                    "start_s": f"{second:.3f}",
                    "end_s": f"{second + 2:.3f}",
                    "low_hz": 3000,
                    "high_hz": 6000,
                },
                **{"species": species if confidence > 0.5 else "unknown", "best_guess": species, "notes": 5},
                **{"confidence": f"{confidence:.4f}", "datetime": (began + timedelta(seconds=second)).isoformat()},
                **{"hmm": 1, "match_z": 5.5, "example_path": folder / "noise.wav", "example_start_s": "1.000"},
                **{"recording_start_s": "0.000", "recording_end_s": f"{FILE_S:.3f}"},
            }
            rows.append([cells.get(name, "") for name in Events.columns])
    write_table(folder / "events.csv", Events.columns, rows)
    return folder / "events.csv"


def seconds_of_actions(events: Path) -> dict[str, float]:
    """The time of each action in turn, by the requests that the page makes."""
    verdicts, opener = events.with_name("verdicts.csv"), build_opener(ProxyHandler({}))
    verdicts.unlink(missing_ok=True)
    command = [sys.executable, "-m", "birdhmm", "review", str(events), "-o", str(verdicts), "--no-browser", "--port=0"]
    ends = {"": time.perf_counter()}
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True) as server:
        try:
            address = next(iter(server.stdout or ())).strip()

            def ask(path: str, body: object = None) -> Any:
                data = json.dumps(body).encode() if body is not None else None
                with opener.open(Request(f"{address}api/{path}", data, {"Content-Type": "application/json"})) as answer:
                    return json.load(answer)

            table = ask("overview")["results"]["id"]
            items = ask(f"{table}/page")["items"]
            ends["from the command to the first page"] = time.perf_counter()
            if not all("picture" in ask(f"{table}/clip/{item['row']}") for item in items):
                sys.exit("error: a candidate has no spectrogram")
            ends["its 12 spectrograms and sounds"] = time.perf_counter()
            answers = [{"row": item["row"], "verdict": "yes"} for item in items]
            actions: dict[str, tuple[str, object]] = {
                "a verdict": (f"{table}/verdicts", {"answers": answers[:1]}),
                "accepting a page": (f"{table}/verdicts", {"answers": answers[1:]}),
                "undo": ("undo/1", {}),
                **{f"opening the {queue} queue": (f"{table}/page?queue={queue}", None) for queue in QUEUES},
                "precision": (f"{table}/precision?precision=0.9", None),
            }
            for action, request in actions.items():
                ask(*request)
                ends[action] = time.perf_counter()
            return dict(zip([*ends][1:], np.diff([*ends.values()]).tolist(), strict=True))
        finally:
            server.terminate()


def main() -> None:
    with TemporaryDirectory() as scratch:
        tables = [write_events(Path(scratch, str(size)), size) for size in SIZES]
        runs = [[seconds_of_actions(table) for table in tables] for _ in range(ROUNDS)]
    results, rows = Results(), []
    for action in runs[0][0]:
        few, many = ([own[action] for own in size] for size in zip(*runs, strict=True))
        medians = (f"{1000 * statistics.median(seconds):.0f}" for seconds in (few, many))
        rows.append((action, *medians, ratio(results, f"review: {action}", "time_ratio", many, few)))
    header = ("action", f"ms with {SIZES[0]} candidates", f"with {SIZES[1]:,}", "times as long")
    write_page("review_speed.md", "## Review", "On synthetic events, with no model.", markdown(header, rows))
    results.write("review_speed.csv")


if __name__ == "__main__":
    main()
