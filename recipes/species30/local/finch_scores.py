"""Compare discovered syllables with labelled ones: finch_scores.py CORPUS MANIFEST CLUSTERS OUTPUT."""

import json
import sys
from collections import Counter, defaultdict
from pathlib import Path

from sklearn.metrics import v_measure_score
from tables import read_rows, resampled

IGNORED_LABELS = ("-", "x", "0", "z")  # marks that are not taken for syllable types
MIN_TRACKS = 5  # a smaller cluster gets no HMM, and does not count as one
Pairs = list[tuple[str, str]]  # each labelled syllable's type, and its cluster or nothing


def v_measure(pairs: Pairs) -> float:
    """The V-measure in percent, of the syllables that have a cluster. It is 0 if there is nothing to tell apart."""
    found = [pair for pair in pairs if pair[1]]
    return 100 * v_measure_score(*zip(*found, strict=True)) if len(set(found)) > 1 else 0.0


def coverage(pairs: Pairs) -> float:
    """The percentage of labelled syllables that have a cluster."""
    return 100 * sum(bool(cluster) for _, cluster in pairs) / len(pairs)


def main(corpus: str, manifest: str, clusters: str, output: str) -> None:
    """Give each labelled syllable the cluster of the loudest track that overlaps it, and write each bird's scores."""
    rows = read_rows(clusters)
    sizes = Counter((row["species"], row["syllable"]) for row in rows)
    tracks = defaultdict(list)
    for row in rows:
        cluster = row["syllable"] if sizes[row["species"], row["syllable"]] >= MIN_TRACKS else ""
        tracks[row["path"]].append((float(row["level_db"]), float(row["start_s"]), float(row["end_s"]), cluster))
    songs: defaultdict[str, list[Pairs]] = defaultdict(list)
    for song in read_rows(manifest):
        pairs = []
        for mark in read_rows(Path(corpus, song["labels"])):
            onset_s, offset_s = float(mark["onset_s"]), float(mark["offset_s"])
            overlapping = [track for track in tracks[song["path"]] if track[1] < offset_s and track[2] > onset_s]
            if mark["label"] not in IGNORED_LABELS:
                pairs.append((mark["label"], max(overlapping)[-1] if overlapping else ""))
        songs[song["species"]].append(pairs)
    scores = {
        bird: {
            "coverage": resampled(coverage, own),
            "v_measure": resampled(v_measure, own),
            "types": len({label for song in own for label, _ in song}),
            "clusters": len({cluster for song in own for _, cluster in song if cluster}),
        }
        for bird, own in songs.items()
    }
    Path(output).write_text(json.dumps(scores, indent=2), encoding="utf-8")


if __name__ == "__main__":
    main(*sys.argv[1:])
