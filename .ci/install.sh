#!/usr/bin/env bash
# Outside the checkout: run the docs' commands on an installed wheel, then train and decode from the git repository.
#   install.sh                     all of that
#   install.sh --how-tos [FOLDER]  the how-tos alone, with the birdhmm on the PATH; their files stay in a new FOLDER
set -euo pipefail
checkout=$(cd "$(dirname "$0")/.." && pwd)
how_tos=(find-a-bird discover history many-species count-sources transcribe recipes cluster) # in this order, as each uses the files of earlier ones
if [[ $# != 0 && ($1 != --how-tos || $# -gt 2) ]]; then
  echo "usage: $0 [--how-tos [FOLDER]]" >&2
  exit 2
fi
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
mkdir -- "${2:-$scratch/work}"
cd -- "${2:-$scratch/work}"
ln -s "$checkout/recipes" recipes
status=0

# blocks LANGUAGE PAGE
blocks() {
  sed -n "/^\`\`\`$1\$/,/^\`\`\`\$/{/^\`\`\`/!p}" "$checkout/$2"
}

# Decimals differ between processors, and so do the widths of their columns. A score of 100.0 must match.
comparable() {
  sed -E 's/\b100\.0\b/100/g; s/[0-9]+\.[0-9]+/#/g; s/ +/ /g' "$1"
}

# run_page NAME: run each bash and python block of docs/NAME.md. Its standard output must be the text block
# that follows it, or nothing if there is none. Blocks of any other language, such as sh, are not run.
# A page shows the working folder as three dots.
run_page() {
  local folder=$scratch/$1 block printed
  mkdir "$folder"
  awk -v folder="$folder" '
    /^```(bash|python)$/ { file = block = sprintf("%s/%04d.%s", folder, NR, substr($0, 4)); next }
    /^```text$/ && block { file = block ".shown"; next }
    /^```/ { if ($0 != "```") block = ""; file = ""; next }
    file { print > file }' "$checkout/docs/$1.md"
  for block in "$folder"/*.{bash,python}; do
    [[ -f $block ]] || continue
    local where="docs/$1.md, line $((10#$(basename "${block%.*}")))" command=(python)
    [[ $block == *.python ]] || command=(bash -euo pipefail)
    if ! "${command[@]}" "$block" >"$block.printed"; then
      echo "error: $where: the block failed" >&2
      exit 1
    fi
    printed=$(<"$block.printed")
    [[ -z $printed ]] || printf '%s\n' "${printed//"$PWD"/...}" >"$block.printed"
    touch "$block.shown"
    if ! cmp -s <(comparable "$block.shown") <(comparable "$block.printed"); then
      echo "error: $where: the page shows (-) what the block does not print (+)" >&2
      diff -U99 "$block.shown" "$block.printed" | tail -n +4 >&2 || true
      status=1
    fi
  done
}

if (($#)); then
  for page in "${how_tos[@]}"; do run_page "$page"; done
  exit "$status"
fi

git clone --quiet "$checkout" "$scratch/clone"
python3 -m venv "$scratch/venv"
export PATH=$scratch/venv/bin:$PATH
pip=(python -m pip --disable-pip-version-check --quiet)
"${pip[@]}" wheel --no-deps --wheel-dir "$scratch/wheels" "$scratch/clone"
rm -rf "$scratch/clone"
"${pip[@]}" install "$scratch"/wheels/*.whl

(
  mkdir "$scratch/readme"
  cd "$scratch/readme"
  birdhmm simulate --species 2 --recordings 2 --seconds 4 -o examples
  mkdir season
  cp examples/synthetic-02/bird-01.wav season/20240501_053000.wav
  echo path,start_s,end_s,species,verdict >verdicts.csv # review waits for a person; the tests drive it in a browser
  blocks bash README.md | grep '^birdhmm ' | grep -v '^birdhmm review ' | bash -eux
  grep -q '^season,2024-05-01,synthetic-02,1,' history.csv
)
for page in "${how_tos[@]}" python; do run_page "$page"; done

# The worked example of a scorer, entered in its table as the page says.
blocks python docs/architecture.md >majority.py
python - decode model.h5 song/synthetic-02/bird-01.wav --set decode.scorer=majority <<'PYTHON' | grep ',synthetic-02,'
from birdhmm.cli.main import main
from birdhmm.species.decoding.decoder import SCORERS
from majority import MajorityScorer

SCORERS["majority"] = MajorityScorer
main()
PYTHON

"${pip[@]}" uninstall --yes birdhmm
"${pip[@]}" install "git+file://$checkout"
birdhmm train songs.csv --where fold=1,2 --config paper -o from-git.h5
birdhmm decode from-git.h5 songs.csv --where fold=3 -o from-git.csv
birdhmm score song from-git.csv | grep '^accuracy 100.0%'
exit "$status"
