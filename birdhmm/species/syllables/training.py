"""Choose which clusters become syllable HMMs, and train a species' models."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from birdhmm.core.arrays import IntArray
from birdhmm.core.config import HmmSettings, Settings, SyllableSettings
from birdhmm.core.errors import UsageError
from birdhmm.frontend.tracks import Tracks
from birdhmm.hmm.baum_welch import Engine, expectations
from birdhmm.hmm.model import Sequences
from birdhmm.hmm.training import Prior, adapt, train_hmm
from birdhmm.hmm.viterbi import ViterbiScorer
from birdhmm.species.model import CONTOUR_POINTS, EXAMPLE, REST, Records, Unit, cluster_sizes
from birdhmm.species.syllables.observations import deviations

_SHORT_QUANTILE = 0.2  # of a syllable's track lengths: the length from which its number of states is set
_EXAMPLES = 3  # tracks kept to show each syllable
_EXAMPLE_DB_PER_NAT = 6  # in choosing them, this much level is worth 1 of log-likelihood a frame


@dataclass(frozen=True)
class Plan:
    """Which HMMs one species gets: one for each chosen syllable type, and one for the rest of its tracks."""

    syllables: list[int]  # the clusters that get an HMM each
    rest_components: int  # at most; fewer if the remaining tracks are few


def plan_models(clusters: Mapping[str, IntArray], settings: Settings) -> dict[str, Plan]:
    """Each species' plan, from the cluster of each of its tracks.

    A budget of `hmm.components` Gaussians a state is shared between the syllable HMMs and the HMM of the rest. With
    `syllables.select=count` it holds for each species. With `occupancy` it holds on average: the clusters with the
    largest shares of their species' tracks are chosen, over all species at once.
    """
    check_budget(settings)
    wanted, budget = settings.syllables.count, settings.hmm.components
    eligible, shares = {}, []
    for species, cluster in sorted(clusters.items()):
        sizes = cluster_sizes(cluster)
        eligible[species] = np.flatnonzero(sizes >= _least_size(len(cluster), settings.syllables)).tolist()
        shares.append(sizes[eligible[species]] / max(1, len(cluster)))
    if settings.syllables.select == "count":
        return {species: Plan(own[:wanted], budget - len(own[:wanted])) for species, own in eligible.items()}
    owner = np.repeat(np.arange(len(shares)), [*map(len, shares)])
    chosen = owner[np.argsort(-np.concatenate(shares), kind="stable")[: wanted * len(shares)]]
    rest = budget - round(len(chosen) / len(shares))
    return {species: Plan(own[: np.sum(chosen == k)], rest) for k, (species, own) in enumerate(eligible.items())}


def _least_size(tracks: int, settings: SyllableSettings) -> float:
    """The fewest tracks that a cluster needs for an HMM of its own, in a species with `tracks` in all.

    Small clusters describe the training birds better than their species, so their HMMs do harm on new birds.
    """
    by_share = min(settings.min_occupancy * tracks, settings.ample_tracks) if settings.select == "occupancy" else 0
    return max(settings.min_tracks, by_share)


def check_budget(settings: Settings) -> None:
    """Refuse settings in which the syllable HMMs would use every Gaussian."""
    if settings.syllables.count >= settings.hmm.components:
        raise UsageError(
            f"syllables.count ({settings.syllables.count}) must be under hmm.components "
            f"({settings.hmm.components}), to leave Gaussians for the remaining tracks"
        )


def train_units(
    tracks: Sequences, cluster: IntArray, plan: Plan, settings: HmmSettings, engine: Engine = expectations
) -> list[Unit]:
    """Train a single-Gaussian HMM for each planned syllable, then a GMM-HMM for the other tracks if enough remain.

    `cluster` is the syllable type of each track. Tracks with fewer frames than an HMM has states are not trained on.
    With `species_tracks`, the last HMM is adapted from one of all the tracks, so it exists however few remain.
    """

    def train(number: int, own: Sequences, most_components: int) -> Unit:
        adapted = number == REST and settings.species_tracks and len(own) < len(tracks)
        states, data = settings.states, tracks if adapted else own
        if settings.states_per_frame:
            short = data.lengths.min() if number == REST else np.quantile(data.lengths, _SHORT_QUANTILE)
            states = int(np.clip(round(settings.states_per_frame * short), 1, states))
            data = data.take(np.flatnonzero(data.lengths >= states))
        floor_sd, broad_sd = deviations(settings, data.frames[:, 0].mean())
        prior = Prior(floor_sd**2, settings.prior_tracks, settings.min_stay, broad_sd**2, settings.broad_tracks)
        hmm = train_hmm(
            data,
            states=states,
            components=max(1, min(most_components, int(len(data.frames) / states / settings.min_component_frames))),
            prior=prior,
            split_iterations=settings.split_iterations,
            iterations=settings.iterations,
            engine=engine,
        )
        if adapted and len(own):
            hmm = adapt(hmm, own, relevance=settings.species_tracks, prior=prior, engine=engine)
        return Unit(hmm, number, len(own))

    units = [train(number, tracks.take(np.flatnonzero(cluster == number)), 1) for number in plan.syllables]
    rest = tracks.take(np.flatnonzero(~np.isin(cluster, plan.syllables)))
    if len(rest) >= settings.min_tracks or settings.species_tracks or not units:
        units.append(train(REST, rest, plan.rest_components))
    return units


def with_examples(
    units: Sequence[Unit], tracks: Tracks, observed: Sequences, cluster: IntArray, places: Records
) -> list[Unit]:
    """The units, with a few example tracks for each syllable: long, loud ones that fit its HMM well.

    They come from different recordings where possible. The last three arguments have an entry for each track.
    """
    loudest_db = np.full(places["recording"].max() + 1, -np.inf)
    np.maximum.at(loudest_db, places["recording"], places["level_db"])
    result = []
    for unit in units:
        members = np.flatnonzero(cluster == unit.cluster) if unit.cluster != REST else np.empty(0, np.int64)
        own, where = tracks.sequences.take(members), places[members]
        seen = observed.take(members)
        merit = ViterbiScorer([unit.hmm]).scores(seen)[:, 0] / seen.lengths + np.log(own.lengths)
        drop_db = loudest_db[where["recording"]] - where["level_db"]
        order = np.argsort(drop_db / _EXAMPLE_DB_PER_NAT - merit, kind="stable")
        firsts = np.sort(np.unique(where["recording"][order], return_index=True)[1])
        chosen = order[list(dict.fromkeys([*firsts, *range(len(order))]))[:_EXAMPLES]]
        examples = np.empty(len(chosen), EXAMPLE)
        examples["place"] = where[chosen]
        for contour, k in zip(examples["contour_hz"], chosen, strict=True):
            contour[:] = np.interp(
                np.linspace(0, len(own[k]) - 1, CONTOUR_POINTS), np.arange(len(own[k])), own[k][:, 0]
            )
        result.append(replace(unit, examples=examples))
    return result
