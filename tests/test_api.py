import numpy as np
import pytest
import soundfile

import birdhmm as library
from tests.conftest import birdhmm
from tests.helpers import rows


def test_arrays_train_save_and_decode(corpus, tmp_path):
    birds = [
        (*soundfile.read(path, dtype="int16"), path.parent.name) for path in sorted(corpus.glob("*[12]/bird-0[12].wav"))
    ]
    library.train(birds, overrides=["classifier.examples=600"]).save(tmp_path / "m.h5")
    model, audio = library.load(tmp_path / "m.h5"), corpus / "synthetic-02/bird-03.wav"
    answer, [row] = model.decode(*soundfile.read(audio)), rows(birdhmm("decode", tmp_path / "m.h5", audio).out)
    assert (answer.species, f"{answer.scores['synthetic-02']:.4f}") == ("synthetic-02", row["confidence"])
    assert "synthetic-02" in {bout.species for bout in model.events(*soundfile.read(audio))}
    samples, rate = soundfile.read(audio, dtype="float32")
    loud = samples * 2**15
    assert model.decode(loud, rate).confidence == pytest.approx(model.decode(samples, rate).confidence, abs=0.05)
    np.testing.assert_array_equal(loud, samples * 2**15)  # the caller's array is left as it was
    assert model.decode([], 48_000)[:3] == ("unknown", 0, "")
    assert "cannot be played" in birdhmm("report", tmp_path / "m.h5", "-j1", "-o", tmp_path / "a.html").err


@pytest.mark.parametrize(
    ("samples", "rate", "message"),
    [(np.zeros((2, 999)), 8000, "shape"), ([np.nan], 8000, "not a number"), ([0], 48, "48 Hz")],
)
def test_bad_arrays_are_refused(model, samples, rate, message):
    with pytest.raises(library.InputError, match=message):
        library.load(model).decode(samples, rate)


SECOND = np.zeros(8000)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda m: library.train([(SECOND, 8000, None)]), "recording 1: the species must be text"),
        (lambda m: library.train([(SECOND, 8000, "a"), (SECOND, 8000, np.nan)]), "recording 2: the species .* not nan"),
        (lambda m: library.train([(SECOND, "wren", 8000)]), "sample rate must be a whole number of Hz, not 'wren'"),
        (lambda m: library.train([(SECOND, 8000)]), "must be a triple"),
        (lambda m: library.train("songs/"), "recordings must be a list"),
        (lambda m: library.train(None), "recordings must be a list"),
        (lambda m: library.train(np.array(3)), "recordings must be a list"),
        (lambda m: library.train([np.array(3)]), "must be a triple"),
        (lambda m: m.decode(SECOND, 10**400), "is outside"),
        (lambda m: m.decode(SECOND + 1e300, 8000), "infinite"),
        (lambda m: library.train([]), "no recordings"),
        (lambda m: library.train([], overrides="hmm.states=3"), "overrides must be a list"),
        (lambda m: library.train([], overrides={"hmm.states": 3}), "overrides must be a list"),
        (lambda m: library.train([], config={"hmm": {}}), "config must be a str or a Path"),
        (lambda m: library.train([], jobs="2"), "jobs must be"),
        (lambda m: library.train([], jobs=0), "jobs must be"),
        (lambda m: library.load(None), "path must be"),
        (lambda m: m.save(3), "path must be"),
        (lambda m: m.save("m.h5", force="no"), "force must be"),
        (lambda m: m.decode("wren.wav", 8000), "samples must be an array of real numbers"),
        (lambda m: m.decode([[1, 2], [3]], 8000), "samples must be an array of real numbers"),
        (lambda m: m.decode(SECOND + 1j, 8000), "samples must be an array of real numbers"),
        (lambda m: m.events(SECOND, None), "sample rate must be"),
        (lambda m: m.events(SECOND, np.nan), "sample rate must be"),
        (lambda m: m.events(8000, SECOND), "shape"),
    ],
)
def test_wrong_types_are_refused(staged, call, message):
    with pytest.raises(library.InputError, match=message):
        call(library.load(staged / "model.h5"))


@pytest.mark.parametrize("name", ["song.wav", "notes.txt", "tracks.h5"])
def test_save_replaces_only_a_model_unless_forced(staged, corpus, tmp_path, name):
    source = {"song.wav": corpus / "synthetic-01/bird-01.wav", "notes.txt": corpus / "manifest.csv"}
    (path := tmp_path / name).write_bytes(before := source.get(name, staged / "tracks.h5").read_bytes())
    model = library.load(staged / "model.h5")
    with pytest.raises(library.InputError, match="force=True"):
        model.save(path)
    assert path.read_bytes() == before
    model.save(path, force=True)
    assert len(library.load(path).model.species) == 4
    for _ in range(2):
        model.save(tmp_path / "m.h5")
