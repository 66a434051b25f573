"""Gather the picture of why an event was found: its match, above the training example that the HMM was cut from."""

from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from matplotlib.figure import Figure

from birdhmm.core.errors import InputError, UsageError
from birdhmm.core.labels import label_key
from birdhmm.core.recording import Detection
from birdhmm.frontend.analysis import FrontEnd
from birdhmm.io.audio import read_excerpts
from birdhmm.report.exhibits import SHOWN_S, match_of
from birdhmm.report.plots.matches import Panel, match_figure
from birdhmm.species.matcher.explanation import trace_of
from birdhmm.species.matcher.model import Matcher
from birdhmm.species.model import Model
from birdhmm.stages.reporting import read_around


def matcher_of(model: Model) -> Matcher:
    """The model's matcher. Raises UsageError if it has none, or an empty one."""
    if not (model.matcher and model.matcher.hmms):
        raise UsageError("this model has no matcher; train it again with the default settings")
    return model.matcher


def plot_match(model: Model, front_end: FrontEnd, detections: Iterable[Detection]) -> Figure:
    """The figure for the most confident of these detections."""
    matcher, settings, rate = matcher_of(model), front_end.settings, front_end.settings.detect.sample_rate_hz
    known = {label_key(entry.species): k for k, entry in enumerate(model.species) if matcher.species[k]}
    named = (found for found in detections if label_key(found.species) in known)
    if (found := max(named, key=lambda found: found.confidence, default=None)) is None:
        raise UsageError("no row that was chosen names one of the model's species")
    species, (samples, first_s) = known[label_key(found.species)], read_around(found, settings)
    if not len(snr := front_end.analyse(samples, rate)[2]):
        raise InputError(f"{found.path}: too short to draw")
    number, z, trace = match_of(found, snr, first_s, matcher.species[species], settings.detect)
    left_s = max(first_s, min(trace.edges_s.mean() + SHOWN_S / 2, first_s + len(samples) / rate) - SHOWN_S)
    title = (
        f"{found.species}, confidence {found.confidence:.2f}: HMM {number + 1} (z = {z:.1f}) in {Path(found.path).name}"
    )
    box = found.start_s, found.end_s, found.low_hz, min(found.high_hz, rate / 2)
    shown = samples[round((left_s - first_s) * rate) :][: round(SHOWN_S * rate)]

    hmm = matcher.species[species][number]
    example, sound = model.species[species].recordings[hmm.recording], None
    example_s = max(0.0, hmm.start_s - (trace.edges_s[0] - left_s))
    with suppress(InputError):  # the HMM alone still shows what was learnt
        [sound] = read_excerpts(example, [(example_s, example_s + SHOWN_S)], settings.audio, rate)
    source = f"The training example that it was cut from: {Path(example.path).name}" + " (not found)" * (sound is None)
    panels = (
        Panel(title, shown, left_s, trace, box),
        Panel(source, sound, example_s, trace_of(hmm, hmm.start_s, settings.detect)),
    )
    return match_figure(panels, SHOWN_S, rate)
