#!/usr/bin/env bash
# Install the wheel at one end of the supported range, read every audio format, and train and decode.
#   versions.sh oldest   the oldest Python, with each dependency at its lower bound in pyproject.toml
#   versions.sh newest   the newest Python, with the newest dependencies
set -euo pipefail
newest_python=${NEWEST_PYTHON:-3.13}
checkout=$(cd "$(dirname "$0")/.." && pwd)
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"

# interpreter VERSION: print the path of that Python, from PATH, pyenv or conda-forge
interpreter() {
  local candidate
  for candidate in "python$1" "${PYENV_ROOT:-$HOME/.pyenv}/versions/$1".*/bin/python; do
    "$candidate" -c 'import ensurepip, sys; print(sys.executable)' 2>/dev/null && return
  done
  if ! command -v micromamba >/dev/null; then
    echo "error: this check needs Python $1, or micromamba to install it" >&2
    return 1
  fi
  micromamba create --yes --quiet --prefix "$scratch/python" --channel conda-forge "python=$1" >&2 &&
    echo "$scratch/python/bin/python"
}

git clone --quiet "$checkout" clone
case ${1:-} in
  oldest)
    python=$(interpreter "$(sed -n 's/^requires-python = ">=\(.*\)"$/\1/p' clone/pyproject.toml)")
    "$python" - >pins.txt <<'PYTHON'
import pathlib, tomllib

for dependency in tomllib.loads(pathlib.Path("clone/pyproject.toml").read_text())["project"]["dependencies"]:
    name, bounds = dependency.split(">=")
    print(f"{name}=={bounds.split(',')[0]}")
PYTHON
    ;;
  newest)
    python=$(interpreter "$newest_python")
    touch pins.txt
    ;;
  *)
    echo "usage: $0 oldest|newest" >&2
    exit 2
    ;;
esac

"$python" -m venv venv
export PATH=$scratch/venv/bin:$PATH
unset PYTHONDONTWRITEBYTECODE NUMBA_CACHE_DIR
pip=(python -m pip --disable-pip-version-check --quiet)
"${pip[@]}" wheel --no-deps --wheel-dir wheels ./clone
"${pip[@]}" install --no-compile --only-binary :all: --constraint pins.txt wheels/*.whl pytest
mv clone/tests tests
rm -rf clone

python -m pytest --quiet --noconftest tests/io/test_audio_formats.py tests/io/test_audio_damage.py

birdhmm simulate --species 2 --recordings 2 --seconds 4 -o songs
mkdir new
python -c 'import soundfile; soundfile.write("new/song.mp3", *soundfile.read("songs/synthetic-02/bird-01.wav"))'
birdhmm train songs --set classifier.examples=1000 --jobs 1 -o model.h5
birdhmm decode model.h5 new --events -o events.csv
grep -q ',synthetic-02,' events.csv
birdhmm report model.h5 events.csv -o report.html
echo "$(python --version) with the $1 dependencies reads every format, trains and decodes."
