"""How time and memory grow with the hours of training audio, and with the number of species and tracks."""

import json
from pathlib import Path

import soundfile
from growth import BIG, HOUR, big_folder, events, growth, results, table
from joined_audio import samples_of
from tables import read_rows, write_page, write_rows
from timing import BIRDHMM, CPUS, process

from birdhmm.core.recording import Recording

COPIES, COPY_RATE_HZ = 10, 24_000  # of each recording, to make a larger corpus
SLOWEST, SPEED_STEP = 0.955, 0.01  # the copies' speeds, so that none is the same as another
MANY_TRACKS = 50_000  # of one species, to time clustering on


def shifted_copies() -> list[dict[str, str]]:
    """Write copies of every recording, each up to 4.5% faster or slower, and return their manifest rows."""
    copies = []
    for number, row in enumerate(read_rows("recordings.csv")):
        samples = samples_of(Recording(row["path"]), COPY_RATE_HZ)
        for copy in range(COPIES):
            rate_hz = round(COPY_RATE_HZ * (SLOWEST + SPEED_STEP * copy))
            soundfile.write(path := BIG / f"{number}-{copy}.wav", samples, rate_hz)
            names = {"species": row["species"], "variety": f"{row['species']} {copy}", "one": "bird"}
            copies.append({"path": str(path), "copy": str(copy), "fold": row["fold"], **names})
    return copies


def tracks_in(archive: str) -> int:
    """The number of tracks in an archive."""
    process(BIRDHMM, "info", archive, "--json", "-o", "info.json")()
    return json.loads(Path("info.json").read_text())["tracks"]


with big_folder():
    write_rows("copies.csv", copies := shifted_copies())
    hours = sum(soundfile.info(row["path"]).duration for row in copies) / 3600
    train = ("train", "copies.csv", "-o", BIG / "model.h5")
    amounts = {f"{hours / COPIES:.1f} hours": (*train, "--where", "copy=4"), f"{hours:.0f} hours": train}
    growth("training", f"`train` on {len(CPUS)} cores", dict(amounts))

    species, cases = len({row["species"] for row in copies}), {}
    for count in (1, 3, COPIES):
        chosen = (
            "--label-column",
            "variety",
            "--where",
            "fold=3",
            "--where",
            f"copy={','.join(map(str, range(count)))}",
        )
        model = str(BIG / f"{count}.h5")
        process(
            BIRDHMM, "train", "copies.csv", *chosen, "--set", "classifier.held_out=false", "-o", model, cores=len(CPUS)
        )()
        cases[f"{count * species} species"] = events(model, HOUR)
    process(BIRDHMM, *cases[f"{species} species"])()  # brings the audio into memory, so the first case is not slowed
    growth("species", "`decode --events -j1`, an hour", cases)

    for preset in ("default", "paper"):
        for count in range(1, COPIES + 1):
            chosen = ("--label-column", "one", "--where", f"copy={count - 1}", "--config", preset)
            process(BIRDHMM, "detect", "copies.csv", *chosen, "-o", BIG / "peaks.h5", cores=len(CPUS))()
            process(BIRDHMM, "track", BIG / "peaks.h5", "-o", BIG / f"tracks{count}.h5", cores=len(CPUS))()
            archives = [str(BIG / f"tracks{number + 1}.h5") for number in range(count)]
            if (tracks := sum(map(tracks_in, archives))) >= MANY_TRACKS:
                break
        command = ("cluster", *archives, "-o", BIG / "clusters.h5")
        growth(f"cluster-{preset}", f"`cluster` of one species, {preset}", {f"{tracks:,} tracks": command})

write_page("scale.md", "## More training audio, species and tracks", table())
results.write("scale.csv")
