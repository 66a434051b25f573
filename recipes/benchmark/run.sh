#!/usr/bin/env bash
# Speed and memory, as ratios to other programs in the same run. For Linux; leave the machine idle meanwhile.
usage="Usage: recipes/benchmark/run.sh --corpus DIR --exp DIR [options]
  --corpus DIR         holds a manifest.csv with folds 1 to 3; if absent, synthetic song stands in
  --soundscapes DIR    field recordings, to be repeated for an hour
  --singer DIR         one bird's songs with their syllables marked, for annotate; if absent, synthetic song stands in
  --compare PROGRAM    the birdhmm of another installation, to time training beside
  --birdnet FILE       BirdNET_GLOBAL_6K_V2.4_Model_FP32.tflite, with its labels file beside it
  --scale              also long files, many files, many species and ten times the corpus (stages 6 and 7; 12 GB of disk)
  --publish            copy the tables into docs/results/"
corpus=""
soundscapes=""
singer=""
compare=""
birdnet=""
scale=false
publish=false
# shellcheck source=../utils/recipe.sh
source "$(dirname "${BASH_SOURCE[0]}")/../utils/recipe.sh"
here=$checkout/recipes/benchmark
parse_options "corpus soundscapes singer compare birdnet scale publish" "$@"
no_arguments
[[ -z $birdnet || -f $birdnet ]] || die "--birdnet must name a model file" 2
manifest=$(absolute "$corpus")/manifest.csv
soundscapes=${soundscapes:+$(absolute "$soundscapes")}
singer=${singer:+$(absolute "$singer")}
compare=${compare:+$(absolute "$compare")}
birdnet=${birdnet:+$(absolute "$birdnet")}
enter_experiment
export OMP_NUM_THREADS=1 OPENBLAS_NUM_THREADS=1 MKL_NUM_THREADS=1

audio="real recordings"
if [[ ! -f $manifest ]]; then
  echo "No $manifest, so these figures are for SYNTHETIC song. docs/recipes.md says how to get the real corpus."
  manifest=song/manifest.csv
  audio="SYNTHETIC song"
  [[ -f $manifest ]] || birdhmm simulate --species 30 --seconds 20 -o song
fi

# measure SCRIPT "NAME..." ARGUMENT...: it writes SCRIPT.md, SCRIPT.csv, and the files and folders named.
measure() {
  PYTHONPATH=$utils writing "$1.md $1.csv $2" "$python" -B "$here/local/$1.py" "${@:3}"
}

if stage 1 "Train both presets on folds 1 and 2, and join the audio"; then
  run_now birdhmm list "$manifest" -o recordings.csv
  for preset in default paper; do
    run_now birdhmm config --config "$preset" -o "conf/$preset.yaml"
    add_jobs 1 "train/$preset" birdhmm train recordings.csv --where fold=1,2 --config "conf/$preset.yaml" -j1 -o "$preset.h5"
  done
  run_queue
  run_jobs 1 simulate "$utils/simulate.sh" --sounds -o sounds.csv
  for method in network gmm; do
    add_jobs 1 "train/$method" birdhmm train-sources sounds.csv --method "$method" --set sources.mixtures=500 -j1 -o "$method.h5"
  done
  run_queue
  marks=$singer
  if [[ ! -d $singer ]]; then
    run_jobs 1 simulate-singer "$utils/simulate.sh" --species 1 -o singer.csv
    singer=singer marks=singer/syllables.csv
  fi
  run_jobs 1 train/annotator birdhmm train-annotator "$marks" -j1 -o annotator.h5
  measure joined_audio audio recordings.csv "$singer" "$([[ ! -d $soundscapes ]] || echo "$soundscapes")"
fi

if stage 2 "Time the main commands beside BirdNET"; then
  measure beside_birdnet "out.csv one.h5 birdnet.txt" "$birdnet"
  [[ -z $birdnet ]] || measure accuracy "birdhmm-answers.csv birdnet-answers.csv score.json" "$birdnet"
  [[ -z $compare ]] || measure training trained.h5 "$compare"
fi

if stage 3 "Time every command, on many kinds of input"; then
  measure inputs "audio/big events.csv"
  measure commands audio/big
  measure review_speed ""
fi

if stage 4 "Time start-up, two jobs and the paper's system"; then
  measure processes "events.csv peaks.h5 minutes.csv"
fi

if stage 5 "Time the kernels"; then
  measure kernels ""
fi

if $scale && stage 6 "Long files, and many"; then
  measure lengths "audio/big events.csv"
fi

if $scale && stage 7 "More training audio, species and tracks"; then
  measure scale "audio/big events.csv copies.csv info.json"
fi

if stage 8 "Tables"; then
  sections=(beside_birdnet ${birdnet:+accuracy} ${compare:+training} inputs commands review_speed processes kernels)
  if $scale; then sections+=(lengths scale); fi
  reserve tables.md results.csv
  {
    echo "# Speed and scale"
    echo
    echo "Written by \`recipes/benchmark/run.sh\` from $audio, on $cpus cores of" \
      "$(sed -n 's/^model name\s*: //p' /proc/cpuinfo | head -n 1)$(grep -qw avx512f /proc/cpuinfo && echo " with AVX-512")." \
      "\`docs/recipes.md\` gives the method. Brackets hold the range over the rounds."
    for section in "${sections[@]}"; do echo && cat "$section.md"; done
  } | tee tables.md
  awk 'NR == 1 || FNR > 1' "${sections[@]/%/.csv}" >results.csv
  settle
  if $publish; then cp tables.md "$checkout/docs/results/benchmark.md"; fi
fi
