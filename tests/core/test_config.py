import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st

from birdhmm.core.config import load_settings
from birdhmm.core.errors import UsageError
from tests.conftest import birdhmm

PUBLISHED = {
    "detect": {"sample_rate_hz": 48000, "frame_samples": 256, "hop_samples": 48, "dft_size": 512, "side_bins": 6},
    "track": {"min_run_frames": 4, "min_frames": 14, "max_drop_db": 15, "min_median_hz": 2000},
    "syllables": {"select": "occupancy", "count": 60},
    "hmm": {"states": 13, "components": 80},
}


def from_text(tmp_path, text, **options):
    (tmp_path / "c.yaml").write_bytes(text if isinstance(text, bytes) else text.encode())
    return load_settings(tmp_path / "c.yaml", **options)


def test_the_paper_preset_keeps_the_published_values():
    settings = load_settings("paper").model_dump()
    assert {name: {key: settings[name][key] for key in keys} for name, keys in PUBLISHED.items()} == PUBLISHED


def test_a_file_changes_only_what_it_names_and_set_comes_last(tmp_path):
    base = load_settings("paper")
    settings = from_text(tmp_path, "hmm:\n  states: 5\n  iterations: 3\n", base=base, overrides=["hmm.states=6"])
    assert settings.flat() == base.flat() | {"hmm.states": 6, "hmm.iterations": 3}


@pytest.mark.parametrize(
    "text",
    [
        "hmm:\n  min_delta_sd_hz: 1e-3\n",
        "\ufeffhmm:\r\n  min_delta_sd_hz: '0.001'  # tight\r\n",
        "hmm.min_delta_sd_hz: .001\ntrack:\n",
        "hmm: {min_delta_sd_hz: 0.001}\nhmm: {iterations: 2}\n",
    ],
)
def test_numbers_as_people_type_them(tmp_path, text):
    assert from_text(tmp_path, text).hmm.min_delta_sd_hz == 0.001


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("hmm:\n  sates: 5", "line 2: no setting hmm.sates; the nearest is hmm.states"),
        ("states: 5", "the nearest is hmm.states"),
        ("hmm:\n  states: 0", "line 2: hmm.states should be greater than or equal to 1, not 0"),
        ("hmm:\n  states: yes", "hmm.states should be a valid integer, not yes"),
        ("hmm:\n  states:", "not empty"),
        ("hmm:\n  states: [1, 2]", "takes a single value"),
        ("hmm:\n  states: 5\n  states: 6", "line 3: hmm.states is set twice"),
        ("hmm:\n  states: 500\n  states_per_frame: 0", "above track.min_frames"),
        ("detect:\n  gate_db: nan", "detect.gate_db should be"),
        ("detect:\n  hop_samples: 400", "hop_samples <= frame_samples"),
        ("syllables:\n  select: size", "'count' or 'occupancy'"),
        ("hmm:\n\tstates: 5", "line 2: not valid YAML"),
        ("- 1", "expected `key: value`"),
        ("hmm: &a {states: *a}", "takes a single value"),
        ("hmm: {}".encode("utf-16"), "UTF-8"),
        ("#" * 200_000, "too large"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_a_wrong_setting_is_named(tmp_path, text, message):
    with pytest.raises(UsageError) as caught:
        from_text(tmp_path, text)
    assert message in str(caught.value)


def test_what_config_prints_reads_back(tmp_path):
    assert from_text(tmp_path, birdhmm("config", "--config", "paper").out) == load_settings("paper")


@given(
    st.lists(
        st.sampled_from(["hmm", "states", ":", ": ", "\n", "  ", "5", "-", "[", "&a", "*a", "!", "{", "."]), max_size=12
    )
)
def test_any_config_gives_settings_or_a_message(tmp_path_factory, words):
    (path := tmp_path_factory.mktemp("any") / "c.yaml").write_text("".join(words))
    try:
        assert load_settings(path).detect == load_settings().detect
    except UsageError as error:
        assert str(path) in str(error)


def test_later_configs_add_to_earlier_ones(tmp_path):
    (tmp_path / "c.yaml").write_text("hmm.states: 9")
    printed = yaml.safe_load(birdhmm("config", "--config", "paper", "--config", tmp_path / "c.yaml").out)
    assert (printed["hmm"]["states"], printed["hmm"]["components"]) == (9, 80)
