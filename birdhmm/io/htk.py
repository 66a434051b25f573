"""Write HTK parameter files and text master macro files, as defined in The HTK Book (Young and others)."""

import re
import struct
import unicodedata
import zlib
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

import numpy as np

from birdhmm.core.arrays import FloatArray
from birdhmm.core.errors import UsageError
from birdhmm.core.labels import label_key
from birdhmm.frontend.analysis import AnalysedRecording
from birdhmm.hmm.model import Hmm
from birdhmm.io.output.files import check_output, replacing, write_text
from birdhmm.species.model import REST, SpeciesModel

_USER_D_A = 9 | 0o400 | 0o1000  # HTK's code for user-defined features with deltas and accelerations
_DIMENSIONS = 3  # frequency, its delta and its acceleration
_HEADER = struct.Struct(">iihh")  # frames, frame period in 100 ns, bytes a frame, parameter kind
_MAX_SCRIPT_WORD = 255  # bytes; HTK reads each entry into a buffer of 256, unchecked
_MAX_STEM = 60  # characters of a recording's name that go into the names of its tracks


def write_features(path: Path, items: Iterable[AnalysedRecording], *, hop_s: float) -> None:
    """Write all tracks end to end as one parameter file, with a frame period of `hop_s`.

    Beside it go a script file (.scp) with each track's frames, and a master label file (.mlf) with its species' HMM.
    """
    if set(str(path)) & set('[],"'):
        raise UsageError(f'{path}: an HTK script file cannot name a path with any of [ ] , or "; choose another')
    script_path, labels_path = (path.with_name(f"{path.name}.{suffix}") for suffix in ("scp", "mlf"))
    for side_file in (script_path, labels_path):
        check_output(side_file, [])
    script, labels, frames = [], [], 0
    with replacing(path) as temporary, temporary.open("wb") as file:
        file.seek(_HEADER.size)
        for number, item in enumerate(items, 1):
            file.write(item.tracks.features.astype(">f4").tobytes())
            for track, length in enumerate(item.tracks.lengths.tolist(), 1):
                name = f"r{number}_{_word(Path(item.recording.path).stem)[:_MAX_STEM]}_t{track}"
                script.append(_script_line(f"{name}.htk={path}[{frames},{frames + length - 1}]", path))
                labels.append((name, item.recording.label))
                frames += length
        file.seek(0)
        file.write(_HEADER.pack(frames, round(hop_s * 1e7), 4 * _DIMENSIONS, _USER_D_A))
    hmm_names = _hmm_names(label for _, label in labels)
    write_text(script_path, "".join(script))
    write_text(labels_path, "#!MLF!#\n" + "".join(f'"*/{name}.lab"\n{hmm_names[label]}\n.\n' for name, label in labels))


def write_macros(path: Path | None, models: Sequence[SpeciesModel]) -> None:
    """Write every track HMM as a macro, named species__N for syllable N.

    The HMM of a species' remaining tracks, or else that of its commonest syllable, has the species' name alone.
    """
    if any(unit.hmm.emissions.means.shape[-1] != _DIMENSIONS for model in models for unit in model.units):
        raise UsageError("HTK files hold frequency, delta and acceleration alone; train with hmm.features=plain")
    lines = ["~o", f"<STREAMINFO> 1 {_DIMENSIONS}", f"<VECSIZE> {_DIMENSIONS}<NULLD><USER_D_A><DIAGC>"]
    hmm_names = _hmm_names(model.species for model in models)
    for model in models:
        general = max(model.units, key=lambda unit: (unit.cluster == REST, unit.tracks), default=None)
        for unit in model.units:
            syllable = "" if unit is general else f"__{unit.cluster + 1}"
            lines += [f'~h "{hmm_names[model.species]}{syllable}"', *_definition(unit.hmm)]
    write_text(path, "\n".join(lines) + "\n")


def _script_line(entry: str, path: Path) -> str:
    if len(entry.encode()) > _MAX_SCRIPT_WORD:
        raise UsageError(f"{path}: too long for an HTK script file; choose a shorter or a relative path")
    return f'"{entry}"\n' if re.search(r"\s", entry) else f"{entry}\n"


def _hmm_names(labels: Iterable[str]) -> dict[str, str]:
    """A name for each label that depends neither on its spelling nor, unless two would clash, on the other labels."""
    keys = {label: label_key(label) for label in set(labels)}
    # A label file takes a leading number for a time.
    words = {key: re.sub(r"^(?=\d)", "s", _word(key)) for key in keys.values()}
    uses = Counter(words.values())
    return {
        label: words[key] if uses[words[key]] == 1 else f"{words[key]}__x{zlib.crc32(key.encode()):08x}"
        for label, key in keys.items()
    }


def _definition(hmm: Hmm) -> Iterator[str]:
    """The lines that define an HMM, with the non-emitting entry and exit states that HTK expects."""
    yield from ("<BEGINHMM>", f"<NUMSTATES> {hmm.states + 2}")
    mixtures = hmm.emissions
    for state in range(hmm.states):
        yield f"<STATE> {state + 2}"
        if hmm.components > 1:
            yield f"<NUMMIXES> {hmm.components}"
        for k, (mean, variance) in enumerate(zip(mixtures.means[state], mixtures.variances[state], strict=True)):
            if hmm.components > 1:
                yield f"<MIXTURE> {k + 1} {mixtures.weights[state, k]:e}"
            yield from (f"<MEAN> {len(mean)}", _numbers(mean), f"<VARIANCE> {len(variance)}", _numbers(variance))
            yield f"<GCONST> {np.log(2 * np.pi * variance).sum():e}"
    transitions = np.diag(np.pad(hmm.stay, 1)) + np.diag(np.append(1, 1 - hmm.stay), k=1)
    yield from (f"<TRANSP> {len(transitions)}", *map(_numbers, transitions), "<ENDHMM>")


def _numbers(values: FloatArray) -> str:
    return "".join(f" {value:e}" for value in values)


def _word(text: str) -> str:
    """Text as an ASCII word. Accents are dropped, and other alphabets become code points, so names stay distinct."""
    letters = "".join(c for c in unicodedata.normalize("NFKD", text) if not unicodedata.combining(c))
    return (
        "".join(c if c.isascii() else f"u{ord(c):x}" for c in re.sub(r"\W+", "_", letters)).strip("_") or "unlabelled"
    )
