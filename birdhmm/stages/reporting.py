"""Gather the counts, sounds and pictures of a report."""

import logging
import os
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

from birdhmm.core.arrays import FloatArray
from birdhmm.core.config import Settings
from birdhmm.core.errors import InputError
from birdhmm.core.labels import label_key
from birdhmm.core.parallel import run_all
from birdhmm.core.recording import CHANNEL, Detection, Recording
from birdhmm.frontend.analysis import FrontEnd
from birdhmm.io.audio import read_excerpts
from birdhmm.report.exhibits import illustrated
from birdhmm.report.media import sound_url
from birdhmm.report.page import Example, Exhibit, Phrase, Syllable, catalogue_page, phrase_of, results_page, syllable_of
from birdhmm.species.matcher.explanation import trace_of
from birdhmm.species.model import Model, SpeciesModel, Unit
from birdhmm.stages.report_summary import ReportedResults, summarise

log = logging.getLogger(__name__)
_MOST_SOUNDS, _MOST_PHRASES, _MOST_EXHIBITS = 1500, 240, 300  # so that the page stays quick to open
_AROUND_S, _LONGEST_EXAMPLE_S = 0.15, 2.0  # played either side of an example, and of the example itself
_CONTEXT_S, _SEARCHED_S = 2.0, 120.0  # read either side of a detection, and of the detection itself


Place = tuple[Recording, float, float]  # of an example: its training recording, and its start and end in seconds


def model_report(title: str, model: Model, settings: Settings, *, jobs: int | None = 1) -> str:
    """The HTML catalogue of a model: each species' matcher HMMs and syllables, with examples to play."""
    units = [(entry, unit) for entry in model.species for unit in entry.syllables]
    most = max(1, _MOST_PHRASES // len(model.species))
    counts = [min(most, len(own)) for own in model.matcher.species] if model.matcher else [0] * len(model.species)
    hmms = [(species, number) for species, count in enumerate(counts) for number in range(count)]
    examples_each = max(1, _MOST_SOUNDS // max(1, len(units)))
    syllables, phrases = _cards(model, units, examples_each, hmms, settings, jobs)
    entries = [
        (entry, [next(phrases) for _ in range(count)], [next(syllables) for _ in entry.syllables])
        for entry, count in zip(model.species, counts, strict=True)
    ]
    omissions = []
    if model.matcher and len(hmms) < (total := sum(map(len, model.matcher.species))):
        omissions.append(f"It draws {len(hmms):,} of the matcher's {total:,} HMMs: the first {most} of each species.")
    if any(len(unit.examples) > examples_each for _, unit in units):
        omissions.append(f"It plays only {examples_each} of each syllable's examples.")
    return catalogue_page(title, entries, omissions=omissions)


def results_report(
    results: ReportedResults, model: Model | None, front_end: FrontEnd, *, best: int, jobs: int | None = 1
) -> str:
    """The HTML page of results: their history, and each species' `best` detections to see and play."""
    summary = summarise(results, jobs=jobs)
    ranked = summary.activities
    known = {label_key(entry.species): entry for entry in model.species} if model else {}
    if model and (
        foreign := [n for n, own in ranked.items() if label_key(n) not in known and own.verified < own.count]
    ):
        raise InputError(f"the results name {foreign[0]}, which the model does not know; give the model that made them")

    count = max(1, min(best, _MOST_EXHIBITS // max(1, len(ranked))))
    chosen = [found for activity in ranked.values() for found in activity.best(count)]
    omissions = [*summary.omissions]
    if count < best and any(activity.count > count for activity in ranked.values()):
        omissions.append(f"It has room for the best {count} of each species' detections, not the {best} asked for.")
    root = os.path.commonpath([os.path.dirname(path) for path in summary.files]) if summary.files else ""
    work = partial(_exhibit, model, front_end, root)
    shown = list(run_all(work, chosen, jobs=jobs, title="detections"))
    if faults := [exhibit for exhibit in shown if exhibit.fault]:
        log.warning("%d detections cannot be shown, such as %s: %s", len(faults), faults[0].found.path, faults[0].fault)
    entries = [(known[label_key(e.found.species)], e.unit) for e in shown if e.unit is not None]
    units = [(entry, entry.units[unit]) for entry, unit in entries]
    matched = [([*known].index(label_key(e.found.species)), e.matched.hmm) for e in shown if e.matched]
    (cards, phrases), exhibits = _cards(model, units, 1, matched, front_end.settings, jobs), defaultdict(list)
    for exhibit in shown:
        resembles, phrase = None if exhibit.unit is None else next(cards), next(phrases) if exhibit.matched else None
        exhibits[exhibit.found.species].append(replace(exhibit, resembles=resembles, phrase=phrase))
    title = f"Detections in {results.tables[0].name}{' and others' * (len(results.tables) > 1)}"
    counts = {"files": len(summary.files), "unknown": summary.unknown, "rejected": summary.rejected}
    return results_page(title, ranked, exhibits, summary.calendar, omissions=omissions, **counts)


def _cards(
    model: Model | None,
    units: Sequence[tuple[SpeciesModel, Unit]],
    examples_each: int,
    hmms: Sequence[tuple[int, int]],
    settings: Settings,
    jobs: int | None,
) -> tuple[Iterator[Syllable], Iterator[Phrase]]:
    """A card for each of these track HMMs, and for each pair of a species and the number of a matcher HMM."""
    of_units: list[list[Place]] = [
        [(entry.recordings[p["recording"]], p["start_s"], p["end_s"]) for p in unit.examples["place"][:examples_each]]
        for entry, unit in units
    ]
    traces, places = [], [place for own in of_units for place in own]
    if model and model.matcher:
        for species, number in hmms:
            hmm = model.matcher.species[species][number]
            traces.append(trace := trace_of(hmm, hmm.start_s, settings.detect))
            places.append((model.species[species].recordings[hmm.recording], hmm.start_s, float(trace.edges_s[-1])))
    examples = iter(_examples(places, settings, jobs))
    syllables = [
        syllable_of(unit, [next(examples) for _ in own]) for (_, unit), own in zip(units, of_units, strict=True)
    ]
    return iter(syllables), map(phrase_of, (number for _, number in hmms), traces, examples)


def _examples(places: Sequence[Place], settings: Settings, jobs: int | None) -> list[Example]:
    """Each training recording is opened once, however many examples it holds."""
    tasks: defaultdict[str, set[tuple[float, float]]] = defaultdict(set)
    for recording, start_s, end_s in places:
        tasks[recording.path].add((start_s, end_s))
    sounds = dict(
        zip(tasks, run_all(partial(_sounds, settings), [*tasks.items()], jobs=jobs, title="examples"), strict=True)
    )
    if moved := [path for path, found in sounds.items() if not found]:
        log.warning("%d training recordings, such as %s, cannot be read, so cannot be played", len(moved), moved[0])
    return [Example(Path(r.path).name, a, sounds[r.path].get((a, b), "")) for r, a, b in places]


def _sounds(settings: Settings, task: tuple[str, set[tuple[float, float]]]) -> Mapping[tuple[float, float], str]:
    spans, rate = sorted(task[1]), settings.detect.sample_rate_hz
    padded = [(max(0, a - _AROUND_S), min(b, a + _LONGEST_EXAMPLE_S) + _AROUND_S) for a, b in spans]
    try:
        clips = read_excerpts(Recording(task[0]), padded, settings.audio, rate)
    except InputError:
        return {}
    return {span: sound_url(clip, settings.detect) for span, clip in zip(spans, clips, strict=True)}


def read_around(found: Detection, settings: Settings) -> tuple[FloatArray, float]:
    """A detection's audio with some context, shape (samples, channels), and the time at which that begins."""
    first_s, last_s = max(0.0, found.start_s - _CONTEXT_S), min(found.end_s, found.start_s + _SEARCHED_S) + _CONTEXT_S
    recording = Recording(found.path, columns={CHANNEL: str(found.channel)})
    return read_excerpts(recording, [(first_s, last_s)], settings.audio, settings.detect.sample_rate_hz)[0], first_s


def _exhibit(model: Model | None, front_end: FrontEnd, root: str, found: Detection) -> Exhibit:
    source = os.path.relpath(found.path, root)
    try:
        samples, first_s = read_around(found, front_end.settings)
    except InputError as error:
        return Exhibit(found, source, fault=str(error).rpartition(": ")[2])
    if model and label_key(found.species) not in (label_key(entry.species) for entry in model.species):
        model = None  # only a verdict names this species
    return illustrated(Exhibit(found, source, start_s=first_s), samples, front_end, model)
