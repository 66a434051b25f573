"""Typed settings, loaded and checked in one place. Defaults and meanings are in conf/default.yaml."""

from collections.abc import Iterator, Sequence
from functools import cache
from importlib.resources import files
from pathlib import Path
from typing import Annotated, Any, Literal, NamedTuple, Self

import yaml
from pydantic import BaseModel, ConfigDict, Field, ValidationError, model_validator

from birdhmm.core.errors import InputError, UsageError, nearest

PRESETS = ("default", "paper", "extended")  # each names what it changes in those before it
CALIBRATE_SECTIONS = ("classifier", "matcher", "distance")
SOURCE_RATE_HZ = 16_000  # the second paper's rate, at which sources are counted and synthetic sounds are made
MAX_CONFIG_BYTES = 100_000

Count = Annotated[int, Field(ge=1, le=1000)]
Whole = Annotated[int, Field(ge=0, le=1000)]
Frames = Annotated[int, Field(ge=1, le=10_000)]
Positive = Annotated[float, Field(ge=1e-6, le=1e6)]
NotNegative = Annotated[float, Field(ge=0, le=1e6)]
Decibels = Annotated[float, Field(ge=-200, le=200)]


class Section(BaseModel):
    """An immutable group of settings, which refuses unknown keys and values out of range."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, defer_build=True)


class AudioSettings(Section):
    """The `audio` section."""

    channel: Whole
    block_s: float = Field(ge=0.001, le=600)


class DetectSettings(Section):
    """The `detect` section."""

    method: str  # a key of frontend.peaks.DETECTORS
    sample_rate_hz: int = Field(ge=4000, le=384_000)
    frame_samples: int = Field(ge=16, le=8192)
    hop_samples: int = Field(ge=4, le=8192)
    dft_size: int = Field(ge=32, le=16_384)
    side_bins: int = Field(ge=1, le=32)
    highpass_hz: NotNegative
    max_hz: Positive
    gate_db: float = Field(ge=0, le=100)
    min_log_ratio: float
    decimate: bool

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if not self.hop_samples <= self.frame_samples <= self.dft_size:
            raise ValueError("detect needs hop_samples <= frame_samples <= dft_size")
        if self.dft_size & (self.dft_size - 1):
            raise ValueError("detect.dft_size must be a power of two")
        if 8 * self.side_bins > self.dft_size:
            raise ValueError("detect.side_bins can be an eighth of detect.dft_size at most")
        if not self.highpass_hz + 8 * self.bin_hz <= self.max_hz <= self.sample_rate_hz / 2:
            raise ValueError("detect.max_hz must lie well above highpass_hz, and at half of sample_rate_hz at most")
        return self

    @property
    def in_effect(self) -> Self:
        """With half the sample rate and half of each size, if `decimate` asks for that and `max_hz` allows it."""
        sizes = {name: getattr(self, name) for name in ("sample_rate_hz", "frame_samples", "hop_samples", "dft_size")}
        allowed = self.method == "ridge" and 4 * self.max_hz <= self.sample_rate_hz
        if not (self.decimate and allowed) or any(size % 2 for size in sizes.values()):
            return self
        return self.model_copy(update={"decimate": False} | {name: size // 2 for name, size in sizes.items()})

    @property
    def bin_hz(self) -> float:
        """The spacing of the DFT's bins."""
        return self.sample_rate_hz / self.dft_size

    @property
    def hop_s(self) -> float:
        """The time from one frame to the next."""
        return self.hop_samples / self.sample_rate_hz

    @property
    def first_centre_s(self) -> float:
        """The time of the middle of frame 0."""
        return self.frame_samples / 2 / self.sample_rate_hz


class DetectorTrainingSettings(Section):
    """The `detector_training` section."""

    components: Count
    examples: int = Field(ge=1000, le=1_000_000)
    min_snr_db: Decibels
    max_snr_db: Decibels
    max_sweep_hz_per_s: NotNegative
    seed: int = Field(ge=0, lt=2**32)

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if self.min_snr_db > self.max_snr_db:
            raise ValueError("detector_training.min_snr_db is above max_snr_db")
        return self


class TrackSettings(Section):
    """The `track` section."""

    max_step_bins: Positive
    min_run_frames: Frames
    max_gap_frames: Whole
    max_gap_bins: NotNegative
    min_frames: Frames
    max_drop_db: float = Field(ge=0, le=200)
    drop_window_s: float = Field(ge=0, le=2)
    min_median_hz: NotNegative
    delta_half_width: Count
    acceleration_half_width: Count


class ClusterSettings(Section):
    """The `cluster` section."""

    method: str  # a key of species.syllables.clustering.CLUSTERERS
    max_distance: Positive
    duration_weight: NotNegative
    starts: int = Field(ge=1, le=100)
    frame_step: int = Field(ge=1, le=100)
    min_match_frames: Frames
    frequency_scale_hz: Positive
    delta_scale_hz: Positive
    warp_cost: NotNegative
    short_cost: NotNegative
    unmatched_cost: NotNegative
    max_cost: Positive
    max_tracks: int = Field(ge=2, le=20_000)
    max_track_frames: Frames


class SyllableSettings(Section):
    """The `syllables` section."""

    select: Literal["count", "occupancy"]
    count: Whole
    min_tracks: Count
    min_occupancy: float = Field(ge=0, le=1)
    ample_tracks: Count


class HmmSettings(Section):
    """The `hmm` section."""

    features: Literal["plain", "extended"]
    states: Count
    states_per_frame: float = Field(ge=0, le=1)
    components: Count
    min_component_frames: Positive
    min_tracks: Count
    split_iterations: Count
    iterations: Count
    min_frequency_sd_hz: Positive
    min_delta_sd_hz: Positive
    min_acceleration_sd_hz: Positive
    floors_at_hz: NotNegative
    prior_tracks: NotNegative
    broad_tracks: NotNegative
    broad_frequency_sd_hz: Positive
    broad_delta_sd_hz: Positive
    broad_acceleration_sd_hz: Positive
    species_tracks: NotNegative
    min_stay: float = Field(ge=0.001, le=0.99)


class ClassifierSettings(Section):
    """The `classifier` section."""

    epochs: Whole
    hidden: int = Field(ge=8, le=4096)
    examples: int = Field(ge=100, le=400_000)
    vary: bool
    tempo_sd: float = Field(ge=0, le=0.5)
    pitch_sd_octaves: float = Field(ge=0, le=1)
    context: bool
    rhythm: bool
    favour_loud: bool
    hmm_weight: NotNegative
    held_out: bool
    strangers_named: float = Field(ge=0, le=1)
    seed: int = Field(ge=0, lt=2**32)


class MatcherSettings(Section):
    """The `matcher` section."""

    hmms: int = Field(ge=0, le=100)
    peaks: int = Field(ge=4, le=1000)
    reestimate: bool
    alone: bool


class DistanceSettings(Section):
    """The `distance` section."""

    copies: Whole
    share: float = Field(ge=0, le=0.9)
    max_echo_s: float = Field(ge=0.15, le=4)
    max_loss_db_per_khz: float = Field(ge=0, le=10)
    min_snr_db: Decibels
    max_snr_db: Decibels

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if self.min_snr_db > self.max_snr_db:
            raise ValueError("distance.min_snr_db is above max_snr_db")
        return self


class DecodeSettings(Section):
    """The `decode` section."""

    scorer: str  # "auto", or a key of species.decoding.decoder.SCORERS
    threshold: Annotated[float, Field(ge=0, le=1)] | None
    max_pause_s: float = Field(ge=0.1, le=2)
    max_song_s: float = Field(ge=0.5, le=8)
    searched_species: Count
    min_frame_score: float | None
    track_score: Literal["best", "posterior"]
    temperature: Positive
    posterior_floor: float = Field(ge=1e-6, le=1)


class DiscoverSettings(Section):
    """The `discover` section."""

    min_snr_db: float = Field(ge=2, le=60)
    min_hz: NotNegative
    max_pause_s: float = Field(ge=0, le=2)
    max_song_s: float = Field(ge=0.5, le=8)
    min_similarity: float = Field(ge=0.01, le=1)
    type_similarity: float = Field(ge=0.01, le=1)
    sample: int = Field(ge=10, le=2000)
    rounds: Count


class AnnotatorSettings(Section):
    """The `annotator` section."""

    min_hz: NotNegative
    max_hz: Positive
    iterations: Whole
    grammar_weight: NotNegative
    seed: int = Field(ge=0, lt=2**32)

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if self.min_hz >= self.max_hz:
            raise ValueError("annotator.min_hz must be under max_hz")
        return self


class SourceSettings(Section):
    """The `sources` section."""

    method: Literal["network", "signature", "gmm"]
    mixtures: int = Field(ge=100, le=200_000)
    epochs: Count
    networks: int = Field(ge=1, le=20)
    seed: int = Field(ge=0, lt=2**32)
    components: Count
    level_db: Decibels
    max_subset: Whole


class EnumerateSettings(Section):
    """The `enumerate` section."""

    self_noise_db: Decibels
    min_log_odds: float = Field(ge=-20, le=20)
    switch_cost: NotNegative


class Settings(Section):
    """All settings. A key that an archive lacks takes its default, so a new default must keep the old behaviour."""

    audio: AudioSettings
    detect: DetectSettings
    detector_training: DetectorTrainingSettings
    track: TrackSettings
    cluster: ClusterSettings
    syllables: SyllableSettings
    hmm: HmmSettings
    classifier: ClassifierSettings
    matcher: MatcherSettings
    distance: DistanceSettings
    decode: DecodeSettings
    discover: DiscoverSettings
    annotator: AnnotatorSettings
    sources: SourceSettings
    enumerate: EnumerateSettings

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if self.hmm.states > self.track.min_frames and not self.hmm.states_per_frame:
            raise ValueError(
                f"hmm.states ({self.hmm.states}) is above track.min_frames ({self.track.min_frames}), "
                "so the shortest tracks could not pass through every state"
            )
        if self.matcher.alone and not self.matcher.hmms:
            raise ValueError("matcher.alone needs matcher.hmms above 0")
        if self.hmm.features == "extended" and self.track.drop_window_s:
            raise ValueError("hmm.features=extended needs track.drop_window_s=0; start from --config extended")
        if self.classifier.epochs and not self.track.drop_window_s:
            raise ValueError("the network needs track.drop_window_s above 0; or set classifier.epochs=0")
        return self

    def with_values(self, section: str, **values: Any) -> Self:
        """A copy with these keys of one section changed. They are not checked."""
        return self.model_copy(update={section: getattr(self, section).model_copy(update=values)})

    def flat(self) -> dict[str, Any]:
        """Values by dotted key, such as `hmm.states`."""
        return {f"{name}.{key}": value for name, section in self for key, value in section}

    def to_yaml(self, sections: Sequence[str] | None = None) -> str:
        """These sections, or all, as a config file."""
        tree = self.model_dump()
        for name in sections or ():
            if name not in tree:
                raise UsageError(f"no section {name}; the nearest is {nearest(name, tree)}")
        return yaml.safe_dump({name: tree[name] for name in sections or tree}, sort_keys=False)

    def require_same(self, other: "Settings", sections: Sequence[str], *, ours: str, theirs: str) -> None:
        """Refuse `other` if it differs in any of these sections. Tracks serve alike, decimated or not."""
        wanted = other.with_values("detect", decimate=self.detect.decimate).flat()
        for key, value in self.flat().items():
            if key.partition(".")[0] in sections and wanted[key] != value:
                raise InputError(f"{ours} was made with {key}={value}, but {theirs} has {key}={wanted[key]}")


class _Entry(NamedTuple):
    key: str
    value: Any
    source: str


def load_settings(
    config: str | Path | None = None, overrides: Sequence[str] = (), *, base: Settings | None = None
) -> Settings:
    """The settings in force: `base` (or the defaults), then a preset or file, then `key=value` overrides.

    A preset stands for all settings, so it replaces `base`. A file changes only the keys that it names.
    """
    entries = list(_preset("default"))
    if str(config) in PRESETS:
        for name in PRESETS[1 : PRESETS.index(str(config)) + 1]:
            entries += _preset(name)
    else:
        if base is not None:
            entries += [_Entry(key, value, "the archive") for key, value in base.flat().items()]
        if config is not None:
            entries += _read_file(Path(config))
    for override in overrides:
        key, equals, value = (part.strip() for part in override.partition("="))
        if not equals:
            raise UsageError(f"--set {override}: write key=value, such as hmm.states=13")
        entries.append(_Entry(key, None if value == "null" else value, "--set"))
    return _check(entries)


@cache
def _preset(name: str) -> list[_Entry]:
    return _parse(files("birdhmm.conf").joinpath(f"{name}.yaml").read_text(encoding="utf-8"), name)


def _read_file(path: Path) -> list[_Entry]:
    if not path.is_file():
        raise UsageError(f"--config {path}: no such file or preset (the presets are {', '.join(PRESETS)})")
    if path.stat().st_size > MAX_CONFIG_BYTES:
        raise UsageError(f"{path}: too large for a config (the limit is {MAX_CONFIG_BYTES:,} bytes)")
    try:
        return _parse(path.read_text(encoding="utf-8-sig"), str(path))
    except UnicodeDecodeError:
        raise UsageError(f"{path}: not UTF-8 text; save it as UTF-8") from None


def _parse(text: str, name: str) -> list[_Entry]:
    """Values stay text until their type is known, so that `1e-3` is a number and `010` is ten."""
    try:
        root = yaml.compose(text, Loader=yaml.SafeLoader)
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        raise UsageError(f"{name}, line {line}: not valid YAML: {error.problem}") from None
    except (yaml.YAMLError, RecursionError):
        raise UsageError(f"{name}: not valid YAML text; save it as UTF-8") from None
    entries: dict[str, _Entry] = {}
    for entry in _entries(root, name):
        if entries.setdefault(entry.key, entry).value != entry.value:
            raise UsageError(f"{entry.source}: {entry.key} is set twice, to different values")
    return list(entries.values())


def _entries(node: yaml.Node | None, name: str, prefix: str = "") -> Iterator[_Entry]:
    if node is None or node.tag.endswith(":null"):
        return
    if not isinstance(node, yaml.MappingNode):
        raise UsageError(f"{name}, line {node.start_mark.line + 1}: expected `key: value` lines")
    for key_node, value in node.value:
        source = f"{name}, line {key_node.start_mark.line + 1}"
        if not isinstance(key_node, yaml.ScalarNode):
            raise UsageError(f"{source}: expected a setting's name")
        key = prefix + key_node.value.strip()
        if not prefix and (key in Settings.model_fields or isinstance(value, yaml.MappingNode)):
            yield from _entries(value, name, f"{key}.")
        elif isinstance(value, yaml.ScalarNode):
            yield _Entry(key, None if value.tag.endswith(":null") else value.value, source)
        else:
            raise UsageError(f"{source}: {key} takes a single value")


def _check(entries: Sequence[_Entry]) -> Settings:
    keys = [entry.key for entry in _preset("default")]
    tree: dict[str, dict[str, Any]] = {}
    for key, value, source in entries:
        if key not in keys:
            same_name = [known for known in keys if known.endswith("." + key.rpartition(".")[2])]
            raise UsageError(f"{source}: no setting {key}; the nearest is {nearest(key, same_name or keys)}")
        section, _, name = key.partition(".")
        tree.setdefault(section, {})[name] = value
    try:
        return Settings.model_validate(tree)
    except ValidationError as error:
        fault = error.errors()[0]
        entry = {entry.key: entry for entry in entries}.get(".".join(map(str, fault["loc"])))
        if entry is None:
            raise UsageError(fault["msg"].removeprefix("Value error, ")) from None
        advice = fault["msg"].removeprefix("Input ").partition(", unable")[0]
        raise UsageError(f"{entry.source}: {entry.key} {advice}, not {entry.value or 'empty'}") from None
