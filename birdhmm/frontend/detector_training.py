"""Train the sinusoid detector's two GMMs on simulated chirps and on white noise."""

import numpy as np
import scipy.fft
from sklearn.mixture import GaussianMixture

from birdhmm.core.arrays import ComplexArray, FloatArray
from birdhmm.core.config import DetectorTrainingSettings, DetectSettings
from birdhmm.frontend.sinusoids import peak_features
from birdhmm.hmm.gaussians import Mixtures

_BATCH_CHIRPS = 1000  # signals simulated at once; each gives one peak
_BATCH_NOISES = 100  # fewer, since every local maximum of a noise spectrum is an example
_SEARCH_BINS = 2  # a chirp's peak is the largest bin within this many of its true frequency
_ADDED_VARIANCE = 1e-4  # keeps a component from collapsing
_MAX_EM_ITERATIONS = 300


def train_detector(detect: DetectSettings, training: DetectorTrainingSettings) -> Mixtures:
    """Two GMMs of `peak_features`: that of sinusoids, then that of noise. The seed fixes the result."""
    rng = np.random.default_rng(training.seed)
    fits = []
    for draw in (_chirp_features, _noise_features):
        batches: list[FloatArray] = []
        while sum(map(len, batches)) < training.examples:
            batches.append(draw(rng, detect, training).T)
        mixture = GaussianMixture(
            training.components,
            covariance_type="diag",
            reg_covar=_ADDED_VARIANCE,
            max_iter=_MAX_EM_ITERATIONS,
            random_state=training.seed,
        )
        fits.append(mixture.fit(np.concatenate(batches)[: training.examples].astype(np.float64)))
    return Mixtures(
        np.array([fit.weights_ for fit in fits]),
        np.array([fit.means_ for fit in fits]),
        np.array([fit.covariances_ for fit in fits]),
    )


def _chirp_features(rng: np.random.Generator, detect: DetectSettings, training: DetectorTrainingSettings) -> FloatArray:
    """Features of linear chirps in white noise. The SNR is against the noise power of the whole band."""
    shape = (_BATCH_CHIRPS, 1)
    samples = np.arange(detect.frame_samples + detect.hop_samples)
    time_s = (samples - detect.hop_samples) / detect.sample_rate_hz - detect.first_centre_s
    margin = detect.side_bins + _SEARCH_BINS
    centre_bin = rng.uniform(margin, detect.dft_size // 2 - margin, shape)
    sweep = rng.uniform(-1, 1, shape) * training.max_sweep_hz_per_s
    cycles = centre_bin * detect.bin_hz * time_s + sweep * time_s**2 / 2 + rng.random(shape)
    amplitude = np.sqrt(2) * 10 ** (rng.uniform(training.min_snr_db, training.max_snr_db, shape) / 20)
    spectrum = _frame_pairs(amplitude * np.sin(2 * np.pi * cycles) + rng.normal(size=cycles.shape), detect)
    rows = np.arange(1, len(spectrum), 2)
    nearby = np.rint(centre_bin).astype(np.int64) + np.arange(-_SEARCH_BINS, _SEARCH_BINS + 1)
    bins = nearby[:, 0] + np.abs(spectrum[rows[:, None], nearby]).argmax(axis=1)
    return peak_features(spectrum, rows, bins, detect)


def _noise_features(
    rng: np.random.Generator, detect: DetectSettings, _training: DetectorTrainingSettings
) -> FloatArray:
    """Features of every local maximum in spectra of white noise."""
    spectrum = _frame_pairs(rng.normal(size=(_BATCH_NOISES, detect.frame_samples + detect.hop_samples)), detect)
    size = np.abs(spectrum[1::2])
    bins = np.arange(detect.side_bins, spectrum.shape[1] - detect.side_bins)
    pair, column = np.nonzero((size[:, bins] > size[:, bins - 1]) & (size[:, bins] >= size[:, bins + 1]))
    return peak_features(spectrum, 2 * pair + 1, bins[column], detect)


def _frame_pairs(signals: FloatArray, detect: DetectSettings) -> ComplexArray:
    """Rows 2n and 2n + 1 are the spectra of signal n's two frames."""
    frames = np.stack([signals[:, : detect.frame_samples], signals[:, detect.hop_samples :]], axis=1)
    return scipy.fft.rfft(frames.reshape(-1, detect.frame_samples), detect.dft_size).astype(np.complex64)
