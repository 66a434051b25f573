"""List the busiest few 0.8 s of each recording of a manifest, as a person might cut them out."""

import argparse
from collections.abc import Iterator
from dataclasses import replace
from itertools import islice
from pathlib import Path

from distant import RATE_HZ, busiest, listed, samples_of

from birdhmm.core.arrays import FloatArray
from birdhmm.core.recording import Recording
from birdhmm.io.tables.manifest import write_manifest

CLIP_S, CLIPS = 0.8, 4


def clips_of(recording: Recording, samples: FloatArray) -> Iterator[Recording]:
    for first in islice(busiest(samples, CLIP_S), CLIPS):
        start_s = recording.start_s + first / RATE_HZ
        yield replace(recording, start_s=round(start_s, 3), end_s=round(start_s + CLIP_S, 3))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("manifest", type=Path)
    parser.add_argument("-o", dest="output", type=Path, required=True)
    given = parser.parse_args()
    write_manifest(given.output, [clip for r in listed(given.manifest) for clip in clips_of(r, samples_of(r))])
