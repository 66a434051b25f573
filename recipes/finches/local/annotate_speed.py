"""Time annotate on songs repeated in one FLAC file: annotate_speed.py ANNOTATOR MANIFEST MINUTES OUTPUT."""

import os
import sys
from itertools import cycle
from pathlib import Path
from tempfile import TemporaryDirectory

import soundfile
from tables import read_rows, write_rows

MAXRSS_BYTES = 1 if sys.platform == "darwin" else 1024


def write_joined(songs: list[str], seconds: float, path: Path) -> None:
    """Write the songs over and over, without holding more than one."""
    first = soundfile.info(songs[0])
    with soundfile.SoundFile(path, "w", first.samplerate, first.channels) as file:
        for song in cycle(songs):
            if (left := round(seconds * first.samplerate) - file.frames) <= 0:
                return
            file.write(soundfile.read(song, frames=left)[0])


def main(annotator: str, manifest: str, minutes: str, output: str) -> None:
    """Write the processor time and the peak memory of the whole process, for a tenth of the length and for all."""
    songs, rows = list(dict.fromkeys(row["path"] for row in read_rows(manifest))), []
    for seconds in (6 * int(minutes), 60 * int(minutes)):
        with TemporaryDirectory(dir=".") as folder:
            write_joined(songs, seconds, audio := Path(folder, "songs.flac"))
            command = ["birdhmm", "annotate", annotator, str(audio), "-j1", "-o", f"{folder}/syllables.csv"]
            _, status, usage = os.wait4(os.posix_spawnp(command[0], command, os.environ), 0)
        if status:
            sys.exit(f"error: {' '.join(command)} failed")
        figures = seconds, usage.ru_utime + usage.ru_stime, usage.ru_maxrss * MAXRSS_BYTES / 1e6
        rows.append(dict(zip(("audio_s", "processor_s", "megabytes"), map(str, figures), strict=True)))
    write_rows(output, rows)


if __name__ == "__main__":
    main(*sys.argv[1:])
