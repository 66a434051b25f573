"""Test audio made from a manifest's recordings: mixtures of two or three species, or copies at 16 kHz."""

import argparse
from pathlib import Path

import numpy as np
from mixing import MIXTURE_RATE_HZ, first_channel, mixtures

from birdhmm.core.recording import Recording
from birdhmm.io.audio.wav import write_wav
from birdhmm.io.inputs.listing import list_inputs, present
from birdhmm.io.tables.manifest import with_file_stamp, write_manifest
from birdhmm.io.tables.selection import Selection

RATES_HZ = {"mixtures": MIXTURE_RATE_HZ, "narrow": 16_000}  # narrow is the rate of the sounds that are not birds


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("kind", choices=RATES_HZ)
    parser.add_argument("manifest", type=Path)
    parser.add_argument("--count", type=int, default=300)
    parser.add_argument("-o", dest="output", type=Path, required=True)
    given = parser.parse_args()
    recordings, rate_hz = present(list_inputs([given.manifest], Selection())), RATES_HZ[given.kind]
    copies = ((recording.label, first_channel(recording, rate_hz)) for recording in recordings)
    written = []
    for number, (label, samples) in enumerate(
        mixtures(np.random.default_rng(0), recordings, given.count) if given.kind == "mixtures" else copies
    ):
        path = given.output.resolve().with_suffix("") / f"{number + 1}.wav"
        write_wav(path, np.clip(samples, -1, 1), rate_hz, "PCM_24")
        written.append(with_file_stamp(Recording(str(path), label)))
    write_manifest(given.output, written)


if __name__ == "__main__":
    main()
