#!/usr/bin/env bash
# A few examples of a bird, and audio from unattended recorders: how well is the rest found?
usage="Usage: recipes/passive/run.sh --exp DIR [options]
  --passive DIR        holds tasks.csv, individuals.csv and unlabelled cornell/SSW* audio
  --corpus DIR         close recordings: a manifest.csv with folds. Without these two, synthetic song stands in
  --birdnet FILE       BirdNET_GLOBAL_6K_V2.4_Model_FP32.tflite, with its labels file beside it
  --config NAME|FILE   settings (default: default)
  --ablations          also measure what each part is worth (stage 7)
  --publish            copy the tables into docs/results/"
passive=""
corpus=""
birdnet=""
config=default
ablations=false
publish=false
# shellcheck source=../utils/recipe.sh
source "$(dirname "${BASH_SOURCE[0]}")/../utils/recipe.sh"
here=$checkout/recipes/passive
parse_options "passive corpus birdnet config ablations publish" "$@"
no_arguments
[[ -z $passive$corpus || (-f $passive/tasks.csv && -f $corpus/manifest.csv) ]] ||
  die "--passive needs a folder with tasks.csv, and --corpus one with manifest.csv; give both or neither" 2
[[ -z $birdnet || -f $birdnet ]] || die "--birdnet must name a model file" 2
passive=${passive:+$(absolute "$passive")}
corpus=${corpus:+$(absolute "$corpus")}
birdnet=${birdnet:+$(absolute "$birdnet")}
config=$(config_path "$config")
enter_experiment
run_now birdhmm config --config "$config" -o conf/all.yaml
audio=real
if [[ -z $passive ]]; then passive=$exp/synthetic corpus=$exp/synthetic/close audio=synthetic; fi

# jobs_in KIND...: the names of the jobs that stage 0 wrote, such as five/veery-1.
jobs_in() {
  local kind manifest
  for kind in "$@"; do
    for manifest in "data/jobs/$kind"/*.train.csv; do
      [[ ! -f $manifest ]] || echo "$kind/$(basename "$manifest" .train.csv)"
    done
  done
}

# queue_training SYSTEM JOB [OPTION...]
queue_training() {
  add_jobs 1 "train/$1/$2" birdhmm train "data/jobs/$2.train.csv" --config conf/all.yaml "${@:3}" -j1 -o "models/$1/$2.h5"
}

# queue_decoding SYSTEM JOB MANIFEST NAME [OPTION...]: test audio is analysed once, in stage 1.
queue_decoding() {
  add_jobs 1 "decode/$1/$2.$4" birdhmm decode "models/$1/$2.h5" tracks.h5 --segments "$3" "${@:5}" -j1 \
    -o "results/$1/$2.$4.csv"
}

queue_test() {
  queue_decoding "$1" "$2" "data/jobs/$2.test.csv" test --all-scores
}

if stage 0 "Write each job's manifests, and make the distant birds"; then
  [[ $audio == real ]] || run_jobs 1 synthetic "${script[@]}" "$here/local/synthetic.py" -o synthetic/tasks.csv
  run_now birdhmm list "$corpus/manifest.csv" --folds 3 -o data/corpus.csv
  run_jobs 1 clips "${script[@]}" "$here/local/short_clips.py" data/corpus.csv -o data/clips.csv
  writing "data/jobs data/last.csv data/sites.csv" helper "$here/local/jobs.py" "$passive"
  reserve data/distant
  run_jobs 1 distant "${script[@]}" "$here/local/distant.py" data/last.csv data/sites.csv -o data/distant.csv
fi
last=$(jobs_in unseen | tail -n 1)

if stage 1 "Analyse all the test audio"; then
  writing data/tests.csv helper "$here/local/all_audio.py" data/jobs/*/*.{test,files}.csv data/distant.csv data/tests.csv
  run_jobs "$nj" detect birdhmm detect data/tests.csv --config conf/all.yaml --shard "{JOB}/$nj" -j1 -o "peaks/{JOB}.h5"
  run_jobs "$nj" track birdhmm track "peaks/{JOB}.h5" -j1 -o "tracks/{JOB}.h5"
  merge_shards tracks .h5
fi

if stage 2 "Train every model"; then
  for job in $(jobs_in unseen individuals few short five one); do queue_training default "$job"; done
  run_queue --allow-partial
fi

if stage 3 "Five examples, and one"; then
  for job in $(jobs_in five one); do queue_test default "$job"; done
  for job in $(jobs_in five); do queue_decoding default "$job" "data/jobs/$job.files.csv" events --events; done
  run_queue
fi

if stage 4 "Distant birds, unseen recordings and individuals"; then
  queue_decoding default "$last" data/distant.csv distant-events --events
  queue_decoding default "$last" data/distant.csv distant
  for job in $(jobs_in unseen individuals); do queue_test default "$job"; done
  run_queue
fi

if stage 5 "Models of few species, and of short clips"; then
  for job in $(jobs_in few short); do queue_test default "$job"; done
  for job in $(jobs_in few); do queue_decoding default "$job" "data/jobs/$job.test.csv" events --events; done
  run_queue
fi

if [[ $birdnet ]] && stage 6 "BirdNET, and a probe on its embedding"; then
  writing data/rivals.csv helper "$here/local/all_audio.py" data/jobs/{five,one,individuals}/*.{train,test}.csv \
    data/distant.csv data/rivals.csv
  run_jobs "$nj" birdnet "${script[@]}" "$here/local/embed.py" "$birdnet" data/rivals.csv --shard "{JOB}" "$nj" \
    -o "birdnet/{JOB}.npz"
  shards "$nj" birdnet/ .npz
  # shellcheck disable=SC2154  # shards fills it
  writing "results/birdnet results/probe" "${script[@]}" "$here/local/rivals.py" "$birdnet" "$last" "${parts[@]}"
fi

if $ablations && stage 7 "What each part is worth"; then
  declare -A change=([no-matcher]=matcher.hmms=0 [no-network]=matcher.alone=true [no-distance]=distance.copies=0)
  # The second draw of each task took no part in choosing settings.
  mapfile -t chosen < <(echo "$last" && jobs_in individuals && jobs_in five | grep -- '-2$')
  for job in "${chosen[@]}"; do
    for system in "${!change[@]}"; do queue_training "$system" "$job" --set "${change[$system]}"; done
  done
  run_queue --allow-partial
  for system in "${!change[@]}"; do
    queue_decoding "$system" "$last" data/distant.csv distant
    for job in "${chosen[@]}"; do queue_test "$system" "$job"; done
  done
  run_queue
fi

if stage 8 "Two rounds of simulated review, from one example"; then
  for job in $(jobs_in review); do
    add_jobs 1 "$job" "${script[@]}" "$here/local/review_rounds.py" "$job" -o "$job/done.csv"
  done
  reserve review
  run_queue
  settle
fi

if stage 9 "Discover types with no labels"; then
  add_jobs 1 discover/individuals birdhmm discover data/jobs/individuals/all.unlabelled.csv --config conf/all.yaml -j1 \
    -o discover/individuals.csv
  for soundscape in "$passive"/cornell/SSW54.*; do
    [[ ! -f $soundscape ]] ||
      add_jobs 1 discover/soundscape birdhmm discover "$soundscape" --config conf/all.yaml -j1 -o discover/soundscape.csv
  done
  run_queue
fi

if stage 10 "Tables"; then
  shown=()
  [[ -z $birdnet ]] || shown+=(birdnet)
  if $ablations; then shown+=(ablations); fi
  writing "results.csv tables.md" "${script[@]}" "$here/local/passive_tables.py" "$audio" "$last" "${shown[*]}"
  writing "review.csv review.md" "${script[@]}" "$here/local/review_tables.py" "$audio" "$passive"
  cat tables.md review.md
  if $publish; then cp tables.md "$checkout/docs/results/passive.md" && cp review.md "$checkout/docs/results/review.md"; fi
fi
