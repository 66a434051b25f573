import csv
import io

import av
import h5py
import numpy as np

from birdhmm.dsp.tones import chirp
from birdhmm.frontend.linking import find_tracks
from birdhmm.hmm.gaussians import Mixtures
from birdhmm.hmm.model import Hmm, Sequences

RATE = 48_000


def rows(text):
    return list(csv.DictReader(io.StringIO(text)))


def scene(chirps, *, duration_s=1.0, noise=0.003, rate=RATE):
    """White noise, plus chirps given as (start_s, duration_s, start_hz, end_hz, amplitude)."""
    samples = np.random.default_rng(0).normal(0, noise, round(duration_s * rate))
    for start_s, length_s, start_hz, end_hz, amplitude in chirps:
        voice = amplitude * chirp(start_hz, end_hz, duration_s=length_s, sample_rate_hz=rate)
        samples[round(start_s * rate) :][: len(voice)] += voice
    return samples.astype(np.float32)


def tracks_of(samples, front_end, block=RATE):
    samples = samples.reshape(len(samples), -1)
    blocks = (samples[start : start + block] for start in range(0, len(samples), block))
    return find_tracks((found.peaks for found in front_end.detect(lambda _: blocks, RATE)), front_end.settings)


def random_hmm(rng, states, components, dimensions=3):
    shape = (states, components, dimensions)
    weights = rng.dirichlet(np.full(components, 3), states)
    return Hmm(rng.uniform(0.2, 0.9, states), Mixtures(weights, rng.normal(size=shape), rng.uniform(0.4, 2, shape)))


def sample(rng, hmm, count):
    """Sequences drawn from an HMM."""
    mixtures, sequences = hmm.emissions, []
    for _ in range(count):
        path = np.repeat(np.arange(hmm.states), rng.geometric(1 - hmm.stay))
        chosen = [rng.choice(hmm.components, p=mixtures.weights[state]) for state in path]
        frames = rng.normal(mixtures.means[path, chosen], np.sqrt(mixtures.variances[path, chosen]))
        sequences.append(frames.astype(np.float32))
    return Sequences.stack(sequences)


def encode(path, samples, rate, codec, **options):
    """Write mono audio in a format that libsndfile cannot."""
    with av.open(str(path), "w", options=options) as container:
        stream = container.add_stream(codec, rate=rate, layout="mono")
        frame = av.AudioFrame.from_ndarray(samples.astype(np.float32)[None], format="flt", layout="mono")
        frame.sample_rate, frame.pts = rate, 0
        container.mux(stream.encode(frame))
        container.mux(stream.encode(None))


def contents(path):
    """Every dataset of an archive, read with plain h5py."""
    found = {}
    with h5py.File(path) as file:
        file.visititems(lambda name, x: found.update({name: x[:].tobytes()}) if isinstance(x, h5py.Dataset) else None)
        found["settings"] = file.attrs["settings"]
    return found
