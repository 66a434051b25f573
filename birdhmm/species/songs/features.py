"""The features of a song, and of a recording, that confidence is a logistic regression on."""

import numpy as np

from birdhmm.core.arrays import FloatArray, IntArray
from birdhmm.jit.kernels import IMPOSSIBLE, kernel
from birdhmm.species.classifier.model import POOLED_FEATURES, NoteClassifier
from birdhmm.species.matcher.model import Matcher
from birdhmm.species.songs.candidates import CLEAR_Z, Songs

_BOUT_FEATURES = tuple(f"bout_{name}" for name in POOLED_FEATURES[:-1])
CLASSIFIER_FEATURES = (*POOLED_FEATURES, *_BOUT_FEATURES, "best_note", "level", "posterior", "context_margin")
MATCHER_FEATURES = ("vote",)
SONG_FEATURES = (*CLASSIFIER_FEATURES, *MATCHER_FEATURES)
RECORDING_FEATURES = (*POOLED_FEATURES, *MATCHER_FEATURES, "best_song")
SONG_LOGIT_SCALE = 4  # `best_song` is a logit divided by this, to be near the scale of the other features
NO_SONG = -2.0  # its value where a species has no candidate, and its bound on either side
_CONTEXT_CELLS, _BOUT_CELLS = 16, 32  # either side of a song
_HALF_BOUT_WEIGHT = 0.4  # a song with this weight of notes gets half of the features of its bout, and a blip little
_FEW_NOTES = 0.1  # under this weight of notes, the classifier's features shrink to nothing


def song_features(songs: Songs, activations: FloatArray, classifier: NoteClassifier, matcher: Matcher) -> FloatArray:
    """Shape (songs, SONG_FEATURES), with zeros for songs of the reject class. `activations` has a row a note.

    Each note is weighted by its share for the song's species. The notes during the song give the POOLED_FEATURES;
    `best_note`, their largest share; and their mean `level` and `posterior`. The `bout_` features pool the notes
    of some seconds either side in the same way, since a bird repeats itself. `context_margin` is the species' lead
    in the mean score of all notes nearby. `vote` is the weighted mean of each HMM's best z-score, over CLEAR_Z.
    """
    known, found = songs.species < len(matcher.species), np.zeros((len(songs.species), len(SONG_FEATURES)), np.float32)
    species, cells = songs.species[known], songs.cells[known]

    def pool(reach: int) -> tuple[FloatArray, FloatArray]:
        rows = songs.notes_in(cells[:, ::2] + np.array([-reach, reach]))
        sums, extras = (np.zeros((len(species), size), np.float32) for size in (activations.shape[1], 4))
        _own_sums(species, rows, activations, songs.shares, songs.note_weights, sums, extras)
        weight = extras[:, 0]
        pooled = classifier.pooled_features(sums / np.maximum(weight, 1e-9)[:, None], weight, species)
        return pooled * (weight / (weight + _FEW_NOTES))[:, None], extras

    own, extras = pool(0)
    weight, best_note, means = extras[:, :1], extras[:, 1], extras[:, 2:] / (extras[:, :1] + _FEW_NOTES)
    bout = pool(_BOUT_CELLS)[0][:, :-1] * weight / (weight + _HALF_BOUT_WEIGHT)
    context = _context_margins(songs, species, cells, activations[:, : classifier.classes])
    vote = _votes(species, cells, songs.z, matcher.offsets, matcher.weights) / CLEAR_Z
    found[known] = np.column_stack([own, bout, best_note, means, context, vote])
    return found


def recording_features(classifier: NoteClassifier, total: FloatArray, weight: float, votes: FloatArray) -> FloatArray:
    """All but the last of RECORDING_FEATURES, with a row for each species.

    `total` is the weighted sum of the recording's activations, `weight` the sum of those weights, and `votes` each
    species' highest vote.
    """
    pooled = classifier.pooled_features(total / max(weight, 1e-9), np.array(weight), np.arange(len(votes)))
    return np.column_stack([pooled * min(1, weight), votes])


def best_song_feature(species: IntArray, logits: FloatArray, count: int) -> FloatArray:
    """The last of RECORDING_FEATURES for each of `count` species, from every candidate song's class and logit."""
    best = np.full(count + 1, NO_SONG)
    np.maximum.at(best, species, np.minimum(logits / SONG_LOGIT_SCALE, -NO_SONG))
    return best[:-1]


def _context_margins(songs: Songs, species: IntArray, cells: IntArray, scores: FloatArray) -> FloatArray:
    rows, each = songs.notes_in(cells[:, ::2] + np.array([-1, 1]) * _CONTEXT_CELLS), np.arange(len(species))
    weighted = np.column_stack([scores, np.ones(len(scores))]) * songs.note_weights[:, None]
    running = np.pad(np.cumsum(weighted, axis=0), ((1, 0), (0, 0)))
    near = running[rows[:, 1]] - running[rows[:, 0]]
    near = near[:, :-1] / (near[:, -1:] + _FEW_NOTES)
    own = near[each, species]
    near[each, species] = 0
    return own - near.max(axis=1)


@kernel
def _own_sums(
    species: IntArray,
    rows: IntArray,
    activations: FloatArray,
    shares: FloatArray,
    weights: FloatArray,
    sums: FloatArray,
    extras: FloatArray,
) -> None:
    """For each song, add up its notes' activations by their shares.

    `extras` gets the shares' sum and maximum, and the like sums of the notes' weights and posteriors.
    """
    for song in range(len(species)):
        total = sums[song]
        for note in range(rows[song, 0], rows[song, 1]):
            share, activation = shares[note, species[song]], activations[note]
            for k in range(len(total)):
                total[k] += share * activation[k]
            extras[song, 0] += share
            extras[song, 1] = max(extras[song, 1], share)
            extras[song, 2] += share * weights[note]
            extras[song, 3] += share * share / weights[note]


@kernel
def _votes(species: IntArray, cells: IntArray, z: FloatArray, offsets: IntArray, weights: FloatArray) -> FloatArray:
    votes = np.zeros(len(species), np.float32)
    for song in range(len(species)):
        for h in range(offsets[species[song]], offsets[species[song] + 1]):
            best = IMPOSSIBLE  # an array's `max` would make every process import scipy.linalg
            for value in z[h, max(0, cells[song, 0] - 1) : cells[song, 2] + 1]:
                best = max(best, value)
            votes[song] += weights[h] * best
    return votes
