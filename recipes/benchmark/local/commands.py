"""Each command and Python call on a small input, and on ten times as much."""

import sys
from collections.abc import Sequence

from growth import BIG, HOUR, big_folder, results
from review_speed import write_events
from tables import markdown, read_rows, write_page, write_rows
from timing import BIRDHMM, ratio, seconds_and_megabytes

PYTHON_CALL = """
import sys, soundfile, birdhmm
samples, rate = soundfile.read(sys.argv[1], dtype="float32", frames=48_000 * int(sys.argv[2]))
getattr(birdhmm.load(sys.argv[3]), sys.argv[4])(samples, rate)
"""
ROWS, STRETCHES, SECONDS = 10_000, 120, 180  # of the small inputs
rows: list[tuple[str, ...]] = []


def prepare(times: int) -> None:
    """Write the inputs of one size into a folder named by it."""
    (folder := BIG / str(times)).mkdir()
    for name, path in (("audio", HOUR), ("song", "audio/singer.wav")):
        write_rows(folder / f"{name}.csv", [{"path": f"../../../{path}", "end_s": str(SECONDS * times)}])
    stretches = [{"start_s": str(3 * k), "end_s": str(3 * k + 3)} for k in range(STRETCHES * times)]
    write_rows(folder / "stretches.csv", [{"path": f"../../../{HOUR}", **own} for own in stretches])
    found = read_rows(write_events(folder.resolve(), ROWS * times))
    marks = [{name: row[name] for name in ("path", "start_s", "end_s", "species")} for row in found[::2]]
    write_rows(folder / "marks.csv", [mark for mark in marks if mark["species"] != "unknown"])
    write_rows(folder / "verdicts.csv", [{**mark, "verdict": "yes"} for mark in read_rows(folder / "marks.csv")[::10]])


def tenfold(work: str, size: str, *command: str) -> None:
    """Time a command on each size. `@` stands for its folder, and `%` for its seconds of audio."""

    def words(times: int) -> Sequence[str]:
        return [{"%": str(SECONDS * times)}.get(word, word.replace("@", str(BIG / str(times)))) for word in command]

    (small_s, _), (large_s, megabytes) = (seconds_and_megabytes(*words(times)) for times in (1, 10))
    times = ratio(results, work, "time_ratio", [large_s], [small_s]).partition(" ")[0]
    ratio(results, work, "megabytes", [megabytes], [1])
    rows.append((work, size, f"{small_s:.1f}", f"{large_s:.1f}", times, f"{megabytes:.0f}"))


def command(size: str, line: str, work: str = "") -> None:
    """`tenfold` for a line of birdhmm's arguments. The table shows `work`, or else the command's name."""
    tenfold(f"`{work or line.split()[0]}`", size, BIRDHMM, *line.split(), "--force")


minutes, events = f"{SECONDS // 60} minutes", f"{ROWS:,} events"
with big_folder():
    for times in (1, 10):
        prepare(times)
    command(minutes, "decode default.h5 @/audio.csv -j1 -o @/out.csv")
    command(minutes, "decode default.h5 @/audio.csv --notes -j1 -o @/out.csv", "decode --notes")
    command(minutes, "decode default.h5 @/audio.csv --events --top 100 -j1 -o @/out.csv", "decode --events --top 100")
    command(f"{STRETCHES} stretches", "decode default.h5 @/stretches.csv -j1 -o @/out.csv")
    command(minutes, "discover @/audio.csv -j1 -o @/out.csv")
    command(minutes, "enumerate network.h5 @/audio.csv -j1 -o @/out.csv")
    command(minutes, "annotate annotator.h5 @/song.csv -j1 -o @/out.csv")
    command(minutes, "detect @/audio.csv -j1 -o @/peaks.h5")
    command(minutes, "track @/peaks.h5 -j1 -o @/tracks.h5")
    command(minutes, "export @/tracks.h5 -o @/out.csv", "export tracks.h5")
    command(events, "history @/events.csv --verdicts @/verdicts.csv -o @/out.csv")
    command(events, "score @/marks.csv @/events.csv -o @/out.txt")
    command(events, "report @/events.csv -j1 -o @/out.html")
    command(events, "merge @/events.csv -o @/out.csv")
    command(events, "export @/events.csv -o @/out.txt", "export --format raven")
    command(events, "export @/events.csv -o @/out.xlsx", "export --format xlsx")
    command(
        events, "export @/events.csv --where confidence>0.99 --format clips -j1 -o @/clips", "export --format clips"
    )
    for call in ("decode", "events"):
        tenfold(f"`model.{call}`", minutes, sys.executable, "-c", PYTHON_CALL, HOUR, "%", "default.h5", call)
    annotator = PYTHON_CALL.replace("birdhmm.load", "birdhmm.load_annotator")
    tenfold(
        "`annotator.annotate`",
        minutes,
        sys.executable,
        "-c",
        annotator,
        "audio/singer.wav",
        "%",
        "annotator.h5",
        "annotate",
    )

header = ("work", "small input", "seconds", "on ten times as much", "times as long", "MB")
note = "One run of each, with one job. The events are synthetic, and one in a hundred is cut as a clip."
write_page("commands.md", "## Every command, on ten times the input", note, markdown(header, rows))
results.write("commands.csv")
