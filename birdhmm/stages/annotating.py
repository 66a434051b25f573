"""The `annotate` stage: from audio to a table of syllables."""

import logging
from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

from birdhmm.annotation.decoding import Transcriber
from birdhmm.annotation.features import analyse, sample_rate_for, top_hz_at
from birdhmm.annotation.model import Annotator
from birdhmm.annotation.syllables import Syllable
from birdhmm.core.config import Settings
from birdhmm.core.parallel import run_batch
from birdhmm.core.recording import Recording
from birdhmm.io.annotations.syllable_tables import COLUMNS, syllable_rows
from birdhmm.io.audio import AudioReader
from birdhmm.io.output.files import scratch_beside
from birdhmm.io.output.spool import spool, unspool
from birdhmm.io.tables.text import write_table

log = logging.getLogger(__name__)


def annotate_all(
    recordings: Sequence[Recording], annotator: Annotator, settings: Settings, output: Path | None, *, jobs: int | None
) -> None:
    """Write a row for each syllable, in the recordings' order. One that cannot be read is logged and left out.

    A recording with no syllable gets one row with no label, to show that it was searched.
    """

    def rows(scratch: Path) -> Iterator[Sequence[object]]:
        work = partial(_annotate, Transcriber(annotator, settings.annotator.grammar_weight), settings, scratch)
        rates_seen = set()
        for recording, found in run_batch(work, recordings, jobs=jobs, title="annotate"):
            rate_hz = recording.sample_rate_hz
            if rate_hz not in rates_seen and top_hz_at(rate_hz) < settings.annotator.max_hz:
                log.warning(
                    "recordings sampled at %d Hz, such as %s, lack the top of the annotator's band, so syllables may "
                    "be missed; train one with --set annotator.max_hz=%d",
                    *(rate_hz, recording, top_hz_at(rate_hz)),
                )
            rates_seen.add(rate_hz)
            yield from unspool(found)

    with scratch_beside(output) if output else TemporaryDirectory() as scratch:
        write_table(output, COLUMNS, rows(Path(scratch)))


def _annotate(
    transcribe: Transcriber, settings: Settings, folder: Path, recording: Recording
) -> tuple[Recording, Path]:
    """The recording as it was read, and a file of its rows, so that memory does not grow with its length."""

    def syllables() -> Iterator[Syllable]:
        last = None
        for last in transcribe(analyse(audio.blocks(sample_rate_for(settings.annotator)), settings.annotator)):
            yield last.later(recording.start_s)
        if last is None:
            yield Syllable(0, audio.duration_s, "").later(recording.start_s)

    with AudioReader(recording, settings.audio) as audio:
        path = spool(syllable_rows(recording.path, recording.channel or settings.audio.channel, syllables()), folder)
        return audio.as_read(), path
