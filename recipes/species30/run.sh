#!/usr/bin/env bash
# The tables and figures of Jančovič, Zakeri, Köküer and Russell (ICASSP 2015), on a corpus of your choice.
usage="Usage: recipes/species30/run.sh --corpus DIR --exp DIR [options]
  --corpus DIR         holds manifest.csv, or a folder for each species; if absent, it is downloaded
  --config NAME|FILE   changes to the paper's settings; a file changes the extended system's too
  --short              only the first and last rows of Tables 1 and 2
  --curve              also measure both systems against the amount of training data (stage 8)
  --publish            copy the tables into docs/results/"
corpus=""
config=paper
short=false
curve=false
publish=false
# shellcheck source=../utils/recipe.sh
source "$(dirname "${BASH_SOURCE[0]}")/../utils/recipe.sh"
here=$checkout/recipes/species30
# shellcheck source=local/common.sh
source "$here/local/common.sh"
parse_options "corpus config short curve publish" "$@"
no_arguments
[[ -n $corpus ]] || die "--corpus DIR is needed; try --help" 2
corpus=$(absolute "$corpus")
config=$(config_path "$config")
enter_experiment
split_config paper "$config"
changes=()
[[ ! -f $config ]] || changes=(--config "$config")
run_now birdhmm config --config extended "${changes[@]}" --sections track,cluster,syllables,hmm,classifier \
  -o conf/extended.yaml
run_now birdhmm config --config extended "${changes[@]}" --sections decode -o conf/extended-decode.yaml
save conf/normalised.yaml sed 's/track_score: best/track_score: posterior/' conf/decode.yaml

# The baseline has 80 components, and so is Table 1's sixth column. The extended system has two baselines with its own
# tracks, features and scoring: one of its size, and a smaller one that suits unseen recordings better.
# no-priors and normalised show what the syllable system owes to its priors, and loses by its scoring.
main_systems=(baseline syllable)
full_systems=("${main_systems[@]}" extended-baseline extended)
systems=("${full_systems[@]}" extended-20 no-priors normalised components-{10,100} syllables-{20,70})
$short || systems+=(components-{20,30,40,60} syllables-{30,40,50,60})
all_tests=(within.{1s,2s,3s} unseen.recording)

tests_of() {
  case $1 in
    baseline | syllable | extended | extended-baseline) echo "${all_tests[@]}" ;;
    normalised) echo within.1s unseen.recording ;;
    extended-20) echo unseen.recording ;;
    *) echo within.1s ;;
  esac
}

# queue_training SYSTEM SPLIT
queue_training() {
  local inputs=(tracks.h5 --config conf/train.yaml) options=()
  [[ $1 != extended* ]] || inputs=(extended-tracks.h5 --config conf/extended.yaml)
  case $1 in
    normalised) return ;; # it decodes the syllable system's models
    components-* | extended-20) options=(--set "hmm.components=${1#*-}") ;;
    syllable) options=(--clusters "clusters/$2.h5") ;;
    no-priors) options=(--clusters "clusters/$2.h5" --set hmm.broad_tracks=0 --set hmm.species_tracks=0) ;;
    syllables-*) options=(--clusters "clusters/$2.h5" --set syllables.select=count --set "syllables.count=${1#*-}") ;;
    extended) options=(--clusters "clusters/extended/$2.h5") ;;
  esac
  add_jobs "$nj" "train/$1/$2" birdhmm train-hmm "${inputs[@]}" --segments "data/$2.train.csv" \
    "${options[@]}" --shard "{JOB}/$nj" -j1 -o "models/$1/$2/{JOB}.h5"
  models+=("models/$1/$2")
}

# queue_decoding SYSTEM TEST
queue_decoding() {
  case $1 in
    extended*) local archive=extended-tracks.h5 decode_config=conf/extended-decode.yaml ;;
    normalised) local models_of=syllable decode_config=conf/normalised.yaml ;;
  esac
  queue_test "$1" "${2%.*}" "${2#*.}"
}

if stage 0 "Find the corpus, or download it"; then
  prepare_corpus
fi

if stage 1 "Detect sinusoidal peaks"; then
  detect_peaks
fi

if stage 2 "Link peaks into frequency tracks"; then
  link_tracks
  run_jobs "$nj" track-extended birdhmm track "peaks/{JOB}.h5" --config conf/extended.yaml -j1 -o "extended-tracks/{JOB}.h5"
  merge_shards extended-tracks .h5
fi

if stage 3 "Split into training and test"; then
  make_splits tracks.h5
fi

if stage 4 "Discover syllables"; then
  read -ra splits <<<"$(within_splits) $(unseen_splits | xargs)"
  cluster_splits "${splits[@]}"
  archive=extended-tracks.h5 cluster_config=conf/extended.yaml cluster_splits "${splits[@]/#/extended/}"
fi

if stage 5 "Train HMMs"; then
  models=()
  for system in "${systems[@]}"; do
    for protocol in within unseen; do
      [[ $(tests_of "$system") == *$protocol* ]] || continue
      for split in $("${protocol}_splits"); do queue_training "$system" "$split"; done
    done
  done
  finish_training
fi

if stage 6 "Decode and score"; then
  for system in "${systems[@]}"; do
    for test in $(tests_of "$system"); do queue_decoding "$system" "$test"; done
  done
  finish_tests
  for test in "${all_tests[@]}"; do
    for pair in syllable:baseline extended:{baseline,extended-baseline}; do
      queue_comparison "${pair%:*}" "${pair#*:}" "$test"
      queue_held_out_comparison "${pair%:*}" "${pair#*:}" "$test"
    done
    queue_held_out "$test" "${full_systems[@]}"
  done
  queue_comparison extended extended-20 unseen.recording
  run_queue_here
fi

if stage 7 "Tables and figures"; then
  writing "results.csv tables.md" helper "$here/local/paper_tables.py"
  add_jobs 1 plot/tracks birdhmm plot tracks.h5 -o figures/tracks.png
  add_jobs 1 plot/dtw birdhmm plot tracks.h5 --kind dtw -o figures/dtw.png
  add_jobs 1 plot/occupancy birdhmm plot clusters/within3.h5 -o figures/occupancy.png
  add_jobs 1 plot/states birdhmm plot models/syllable/within3.h5 -o figures/states.png
  for test in within.1s unseen.recording; do
    [[ -f data/$test.csv ]] || continue
    add_jobs 1 "plot/$test" birdhmm plot "data/$test.csv" "results/syllable/$test.csv" --kind confusions \
      -o "figures/confusions-${test%.*}.png"
  done
  run_queue_here
  cat tables.md
  if $publish; then cp tables.md "$checkout/docs/results/species30.md"; fi
fi

if $curve && stage 8 "Accuracy against the amount of training data"; then
  shares=(12 25 50)
  splits=()
  for percent in "${shares[@]}"; do
    for split in $(within_splits); do
      add_jobs 1 "subset/$split-$percent" birdhmm subset tracks.h5 --segments "data/$split.train.csv" \
        --share "0.$percent" -o "data/$split-$percent.train.csv"
      splits+=("$split-$percent")
    done
  done
  run_queue_here
  cluster_splits "${splits[@]}"
  models=()
  for split in "${splits[@]}"; do
    for system in "${main_systems[@]}"; do queue_training "$system" "$split"; done
  done
  finish_training
  for percent in "${shares[@]}"; do
    for system in "${main_systems[@]}"; do queue_test "$system" within 1s "-$percent"; done
  done
  finish_tests
  writing "curve.csv curve.md" helper "$here/local/paper_tables.py" --curve "${shares[@]}"
  run_now birdhmm plot curve.csv --kind curve -o figures/curve.png
  cat curve.md
  if $publish; then cp curve.md "$checkout/docs/results/species30-curve.md"; fi
fi
