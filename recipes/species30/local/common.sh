# shellcheck shell=bash disable=SC2154  # the options come from the script that sources this
# The corpus, the two protocols and their scoring.
#
# A split is within1 to within3 (that third of every recording tests) or unseen1, unseen2... (that fold tests).
# A test, such as within.1s or unseen.recording, pools the results of all its splits.
# A caller may set `archive`, `cluster_config` and `decode_config` to use other tracks and settings than the usual.

prepare_corpus() {
  if [[ ! -e $corpus || -f $corpus/unfinished-download.csv || -z $(ls -A "$corpus") ]]; then
    # The manifest appears once every recording has been tried. Any that have gone are named, and left out.
    birdhmm fetch "$here/recordings.csv" -o "$corpus" || [[ -f $corpus/manifest.csv ]] || exit 1
  fi
  local input=$corpus
  [[ ! -f $corpus/manifest.csv ]] || input=$corpus/manifest.csv
  run_now birdhmm list "$input" --folds 3 -o recordings.csv
}

detect_peaks() {
  run_jobs "$nj" detect birdhmm detect recordings.csv --config "$preset" --config conf/detect.yaml \
    --shard "{JOB}/$nj" -j1 -o "peaks/{JOB}.h5"
}

link_tracks() {
  run_jobs "$nj" track birdhmm track "peaks/{JOB}.h5" --config conf/track.yaml -j1 -o "tracks/{JOB}.h5"
  merge_shards tracks .h5
}

within_splits() {
  echo within1 within2 within3
}

# None if there is but one fold, as when each species has a single recording.
unseen_splits() {
  awk '{ print "unseen" NR }' data/folds.txt
}

# make_splits TRACKS: write data/SPLIT.train.csv, data/SPLIT.CONDITION.csv, and each test's pooled reference.
make_splits() {
  local third seconds fold number=0 split others=("" "2,3" "1,3" "1,2")
  mkdir -p data
  save data/folds.txt helper "$here/local/folds.py" recordings.csv
  for third in 1 2 3; do
    add_jobs 1 "subset/within$third" birdhmm subset "$1" --parts "${others[third]}/3" -o "data/within$third.train.csv"
    for seconds in 1 2 3; do
      add_jobs 1 "subset/within$third.${seconds}s" birdhmm subset "$1" --parts "$third/3" --utterance "$seconds" \
        -o "data/within$third.${seconds}s.csv"
    done
  done
  while read -r fold; do
    split=unseen$((++number))
    add_jobs 1 "subset/$split" birdhmm subset "$1" --where "fold!=$fold" -o "data/$split.train.csv"
    add_jobs 1 "subset/$split.test" birdhmm subset "$1" --where "fold=$fold" -o "data/$split.recording.csv"
  done <data/folds.txt
  run_queue_here
  for seconds in 1 2 3; do
    add_jobs 1 "merge/within.${seconds}s" birdhmm merge data/within{1,2,3}."${seconds}s.csv" \
      -o "data/within.${seconds}s.csv"
  done
  run_now rm -f data/unseen.recording.csv
  if ((number)); then run_now cp recordings.csv data/unseen.recording.csv; fi
  run_queue_here
}

# cluster_splits [FOLDER/]SPLIT...: write clusters/[FOLDER/]SPLIT.h5.
cluster_splits() {
  local split
  for split in "$@"; do
    add_jobs "$nj" "cluster/$split" birdhmm cluster "${archive:-tracks.h5}" --segments "data/${split#*/}.train.csv" \
      --config "${cluster_config:-conf/cluster.yaml}" --shard "{JOB}/$nj" -j1 -o "clusters/$split/{JOB}.h5"
  done
  run_queue
  for split in "$@"; do queue_merge "clusters/$split" .h5; done
  run_queue_here
}

# Run the queued training of everything in `models`. A species with too few tracks is named, and scores nothing.
finish_training() {
  local model
  run_queue --allow-partial
  for model in "${models[@]}"; do queue_merge "$model" .h5; done
  run_queue_here
  for model in "${models[@]}"; do add_jobs 1 "info/$model" birdhmm info "$model.h5" --json -o "$model.json"; done
  run_queue_here
}

tests=()

# queue_test SYSTEM PROTOCOL CONDITION [SUFFIX]: SUFFIX picks models trained on a variant of each split.
# If `models_of` is set, the models are that system's.
queue_test() {
  local split tracks=("${archive:-tracks.h5}" --segments)
  [[ -f data/$2.$3.csv ]] || return 0
  if ${from_audio:-false}; then tracks=(); fi
  for split in $("$2_splits"); do
    add_jobs 1 "decode/$1/$split${4:-}.$3" birdhmm decode "models/${models_of:-$1}/$split${4:-}.h5" "${tracks[@]}" \
      "data/$split.$3.csv" --config "${decode_config:-conf/decode.yaml}" -j1 -o "results/$1/$split${4:-}.$3.csv"
  done
  tests+=("$*")
}

finish_tests() {
  local test system protocol condition suffix split
  run_queue
  for test in "${tests[@]}"; do
    read -r system protocol condition suffix <<<"$test"
    parts=()
    for split in $("${protocol}_splits"); do parts+=("results/$system/$split$suffix.$condition.csv"); done
    add_jobs 1 "merge/$system/$protocol$suffix.$condition" birdhmm merge "${parts[@]}" \
      -o "results/$system/$protocol$suffix.$condition.csv"
  done
  run_queue_here
  for test in "${tests[@]}"; do
    read -r system protocol condition suffix <<<"$test"
    queue_score "$system" "$protocol.$condition" "$protocol$suffix.$condition" "$protocol$suffix.$condition"
  done
  run_queue_here
  tests=()
}

# queue_score SYSTEM REFERENCE RESULTS NAME [OPTION...]
queue_score() {
  add_jobs 1 "score/$1/$4" birdhmm score "data/$2.csv" "results/$1/$3.csv" --count-missing --json "${@:5}" \
    -o "scores/$1/$4.json"
}

# queue_comparison SYSTEM RIVAL TEST
queue_comparison() {
  [[ -f data/$3.csv && -f results/$2/$3.csv ]] || return 0
  queue_score "$1" "$3" "$3" "$3.against-$2" --against "results/$2/$3.csv"
}

# queue_held_out TEST SYSTEM...: score the last fold alone. On our corpus, settings were chosen on the other folds,
# but this one was scored during development too (see docs/settings.md).
queue_held_out() {
  local system
  [[ -s data/folds.txt ]] || return 0
  for system in "${@:2}"; do
    queue_score "$system" "$1" "$1" "$1.last-fold" --where "fold=$(tail -n 1 data/folds.txt)"
  done
}

# queue_held_out_comparison SYSTEM RIVAL TEST
queue_held_out_comparison() {
  [[ -s data/folds.txt ]] || return 0
  queue_score "$1" "$3" "$3" "$3.last-fold.against-$2" --against "results/$2/$3.csv" \
    --where "fold=$(tail -n 1 data/folds.txt)"
}
