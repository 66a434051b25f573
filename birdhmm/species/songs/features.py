"""The features of a song, and of a recording, that confidence is a logistic regression on."""

import numpy as np

from birdhmm.core.arrays import FloatArray, IntArray
from birdhmm.jit.kernels import kernel
from birdhmm.species.classifier.model import POOLED_FEATURES, NoteClassifier
from birdhmm.species.matcher.model import Matcher
from birdhmm.species.songs.candidates import CLEAR_Z, Songs

CLASSIFIER_FEATURES = (*POOLED_FEATURES, "best_note", "context_margin")
MATCHER_FEATURES = ("vote",)
SONG_FEATURES = (*CLASSIFIER_FEATURES, *MATCHER_FEATURES)
RECORDING_FEATURES = (*POOLED_FEATURES, *MATCHER_FEATURES, "best_song")
SONG_LOGIT_SCALE = 4  # `best_song` is a logit divided by this, to be near the scale of the other features
NO_SONG = -2.0  # its value where a species has no candidate, and its bound on either side
_CONTEXT_CELLS = 16  # either side of a song
_FEW_NOTES = 0.1  # under this weight of notes, the classifier's features shrink to nothing


def song_features(songs: Songs, activations: FloatArray, classifier: NoteClassifier, matcher: Matcher) -> FloatArray:
    """Shape (songs, SONG_FEATURES), with zeros for songs of the reject class. `activations` has a row a note.

    A song's own notes are those during it, each weighted by its share for the song's species. They give the
    POOLED_FEATURES, and `best_note`, their largest share. `context_margin` is the species' lead in the mean score
    of all notes nearby. `vote` is the weighted mean of each HMM's best z-score in the song, over CLEAR_Z.
    """
    known, found = songs.species < len(matcher.species), np.zeros((len(songs.species), len(SONG_FEATURES)), np.float32)
    species, cells = songs.species[known], songs.cells[known]
    sums, extras = np.zeros((len(species), activations.shape[1]), np.float32), np.zeros((len(species), 2), np.float32)
    _own_sums(species, songs.notes_in(cells[:, ::2]), activations, songs.shares, sums, extras)
    weight, best_note = extras.T
    own = classifier.pooled_features(sums / np.maximum(weight, 1e-9)[:, None], weight, species)
    context = _context_margins(songs, species, cells, activations[:, : classifier.classes])
    vote = _votes(species, cells, songs.z, matcher.offsets, matcher.weights) / CLEAR_Z
    found[known] = np.column_stack([own * (weight / (weight + _FEW_NOTES))[:, None], best_note, context, vote])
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
    species: IntArray, rows: IntArray, activations: FloatArray, shares: FloatArray, sums: FloatArray, extras: FloatArray
) -> None:
    """For each song, add up its notes' activations by their shares. `extras` gets the shares' sum and maximum."""
    for song in range(len(species)):
        total = sums[song]
        for note in range(rows[song, 0], rows[song, 1]):
            share, activation = shares[note, species[song]], activations[note]
            for k in range(len(total)):
                total[k] += share * activation[k]
            extras[song, 0] += share
            extras[song, 1] = max(extras[song, 1], share)


@kernel
def _votes(species: IntArray, cells: IntArray, z: FloatArray, offsets: IntArray, weights: FloatArray) -> FloatArray:
    votes = np.zeros(len(species), np.float32)
    for song in range(len(species)):
        for h in range(offsets[species[song]], offsets[species[song] + 1]):
            votes[song] += weights[h] * z[h, max(0, cells[song, 0] - 1) : cells[song, 2] + 1].max()
    return votes
