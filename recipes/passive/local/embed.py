"""BirdNET's logits and embeddings for each stretch of a manifest, in 3 s pieces that together cover it."""

import argparse
from pathlib import Path

import numpy as np
from birdnet import PIECE, RATE_HZ, BirdNet
from distant import listed
from mixing import first_channel

from birdhmm.core.parallel import Shard
from birdhmm.io.output.files import replacing

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("model")
parser.add_argument("manifest", type=Path)
parser.add_argument("--shard", type=int, nargs=2, default=(1, 1))
parser.add_argument("-o", dest="output", type=Path, required=True)
given = parser.parse_args()
birdnet, keys, logits, embeddings = BirdNet(given.model, embeddings=True), [], [], []
for recording in Shard(*given.shard).of(listed(given.manifest)):
    samples = first_channel(recording, RATE_HZ)
    samples = np.pad(samples, (0, max(0, PIECE - len(samples))))
    firsts = np.linspace(0, len(samples) - PIECE, int(np.ceil(len(samples) / PIECE - 0.01))).astype(int)
    pieces = [(birdnet.logits(samples[first : first + PIECE]), birdnet.embedding()) for first in firsts]
    keys.append(f"{recording.path} {recording.start_s:.3f}")
    logits.append(np.max([own for own, _ in pieces], axis=0).astype(np.float16))
    embeddings.append(np.mean([own for _, own in pieces], axis=0))
with replacing(given.output) as temporary, temporary.open("wb") as file:
    np.savez(file, keys=keys, logits=logits, embeddings=embeddings)
