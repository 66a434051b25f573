"""Download a list of xeno-canto recordings, and prepare them as a corpus."""

import io
import logging
import re
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

import soundfile
from tqdm import tqdm

from birdhmm.core.config import AudioSettings
from birdhmm.core.errors import InputError, UsageError
from birdhmm.core.recording import Recording
from birdhmm.io.audio import AudioReader
from birdhmm.io.output.files import replacing
from birdhmm.io.output.ownership import claiming, current_claim, require_replaceable
from birdhmm.io.tables.text import Row, read_table, write_table
from birdhmm.io.xeno_canto import GoneError, XenoCanto

log = logging.getLogger(__name__)
PROGRESS = "unfinished-download.csv"
_VORBIS_QUALITY = 0.4  # from 0 to 1
_MAX_RATE_HZ = 96_000  # audio at a higher rate is resampled to this


def fetch_corpus(listing: Path, folder: Path, server: XenoCanto, *, max_s: float) -> None:
    """Download the first `max_s` of each recording in a table, into a folder for each species, with a manifest.

    The table has recording_id and species columns. A recording that is unavailable is logged as an error and left out.
    The manifest appears once every recording has been tried; until then PROGRESS keeps the credits, so that a second
    run resumes.
    """
    table = read_table(listing, key_column="recording_id")
    wanted = [(_number(row), _relative_path(row), row) for row in table.rows]
    listed = {path: row.cells | {"path": path} for _, path, row in wanted}
    columns = list(dict.fromkeys(["path", *table.columns, "recordist", "licence", "page"]))
    progress, manifest = folder / PROGRESS, folder / "manifest.csv"
    earlier = [row.cells for path in (manifest, progress) if path.exists() for row in read_table(path).rows]
    if any(cells["path"] not in listed or list(cells) != columns for cells in earlier):
        raise UsageError(f"{folder}: holds another corpus; choose a new folder")
    done = {cells["path"]: cells for cells in earlier if (folder / cells["path"]).exists()}
    missing = [(number, path) for number, path, _ in wanted if path not in done]
    if foreign := [path for _, path in missing if (folder / path).exists() and not current_claim().force]:
        raise UsageError(f"{folder / foreign[0]}: exists, but was not fetched; move it, or use --force to replace it")

    def rows() -> list[dict[str, str]]:
        return [done[path] | cells for path, cells in listed.items() if path in done]

    def save(target: Path) -> None:
        write_table(target, columns, ([cells[name] for name in columns] for cells in rows()))

    # Saving keeps the credits and resets the other cells, so it can lose something only where those differ.
    if any(cells | listed[cells["path"]] != cells for cells in earlier):
        require_replaceable(manifest)
    server.key_works = bool(done)  # a resumed run begins with the recordings that were forbidden before
    with claiming(None):  # these files are known to be ours from the rows that name them
        for number, path in tqdm(missing, desc="fetch", disable=None):
            try:
                entry = server.look_up(number)
                save(progress)
                with TemporaryDirectory() as scratch:
                    server.download(number, entry, Path(scratch) / "download")
                    vorbis = _prepare(number, Path(scratch) / "download", max_s)
            except GoneError as error:
                log.error("%s; the corpus goes without it", error)
                continue
            done[path] = entry.credit
            save(progress)
            with replacing(folder / path) as temporary:
                temporary.write_bytes(vorbis)
    if not done:
        raise InputError("none of the recordings could be downloaded")
    if not manifest.exists() or [row.cells for row in read_table(manifest).rows] != rows():
        with claiming(replace(current_claim(), force=True)):
            save(manifest)
    progress.unlink(missing_ok=True)


def _number(row: Row) -> int:
    if not (match := re.fullmatch(r"(?:XC)?\s*(\d{1,9})", row.cells["recording_id"], re.IGNORECASE)):
        raise InputError(f"{row.where}: {row.cells['recording_id']} is not a xeno-canto number such as XC1234")
    return int(match[1])


def _relative_path(row: Row) -> str:
    if not (name := re.sub(r"\W+", "_", row.cells.get("species", "")).strip("_")):
        raise InputError(f"{row.where}: no species")
    return f"{name}/XC{_number(row)}.ogg"


def _prepare(number: int, source: Path, max_s: float) -> bytes:
    """The first `max_s` of a download's first channel, as Ogg Vorbis."""
    vorbis = io.BytesIO()
    try:
        with AudioReader(Recording(str(source), end_s=max_s), AudioSettings(channel=1, block_s=1)) as audio:
            rate = min(audio.sample_rate_hz, _MAX_RATE_HZ)
            with soundfile.SoundFile(
                vorbis, "w", rate, 1, "VORBIS", format="OGG", compression_level=1 - _VORBIS_QUALITY
            ) as sound:
                for block in audio.blocks(rate):
                    sound.write(block)
    except InputError as error:
        raise GoneError(f"XC{number}: {str(error).rpartition(': ')[2]}") from None
    return vorbis.getvalue()
