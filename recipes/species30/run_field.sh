#!/usr/bin/env bash
# The default system on unseen recordings, on out-of-set species and other sounds, and on several birds at once.
usage="Usage: recipes/species30/run_field.sh --corpus DIR --exp DIR [options]
  --corpus DIR         holds manifest.csv, or a folder for each species; if absent, it is downloaded
  --other-birds DIR    out-of-set species: a manifest.csv with a split column
  --not-birds DIR      sounds that are no birds, in the same form
  --soundscapes DIR    unlabelled recordings from elsewhere
  --mixtures N         files of 2 or 3 singers (default: 300)
  --config NAME|FILE   settings (default: default)
  --ablations          also measure what each part is worth (stage 9)
  --publish            copy the tables into docs/results/"
corpus=""
other_birds=""
# shellcheck disable=SC2034  # read by its name
not_birds=""
soundscapes=""
mixtures=300
config=default
ablations=false
publish=false
# shellcheck source=../utils/recipe.sh
source "$(dirname "${BASH_SOURCE[0]}")/../utils/recipe.sh"
here=$checkout/recipes/species30
# shellcheck source=local/common.sh
source "$here/local/common.sh"
parse_options "corpus other_birds not_birds soundscapes mixtures config ablations publish" "$@"
no_arguments
[[ -n $corpus ]] || die "--corpus DIR is needed; try --help" 2
[[ $mixtures =~ ^[1-9][0-9]{0,4}$ ]] || die "--mixtures takes a number from 1 to 99999" 2
corpus=$(absolute "$corpus")
for name in other_birds not_birds soundscapes; do
  [[ -z ${!name} || -d ${!name} ]] || die "--${name//_/-} must name a folder" 2
  [[ -z ${!name} ]] || printf -v "$name" %s "$(absolute "${!name}")"
done
config=$(config_path "$config")
enter_experiment
split_config default "$config"
run_now birdhmm config --config "$config" -o conf/all.yaml

sizes=(1 3) # training recordings of each species, for stage 6
quick=(--set classifier.held_out=false) # accuracy is by best_guess, which needs no threshold

# train_hmms SPLIT...
train_hmms() {
  local split
  cluster_splits "$@"
  models=()
  for split in "$@"; do
    add_jobs "$nj" "train/$split" birdhmm train-hmm tracks.h5 --segments "data/$split.train.csv" \
      --clusters "clusters/$split.h5" --config conf/train.yaml --shard "{JOB}/$nj" -j1 -o "models/hmms/$split/{JOB}.h5"
    models+=("models/hmms/$split")
  done
  finish_training
}

# queue_calibration SYSTEM SPLIT [OPTION...]
queue_calibration() {
  add_jobs 1 "calibrate/$1/$2" birdhmm calibrate "models/hmms/$2.h5" tracks.h5 --segments "data/$2.train.csv" \
    --config conf/calibrate.yaml "${@:3}" -j1 -o "models/$1/$2.h5"
}

# queue_check NAME MODEL REFERENCE [OPTION...]: decode the audio that a manifest lists.
checks=()
queue_check() {
  add_jobs 1 "decode/checks/$1" birdhmm decode "$2" "$3" --config conf/decode.yaml "${@:4}" -j1 -o "results/checks/$1.csv"
  checks+=("$1 $3")
}

finish_checks() {
  local check name reference
  run_queue
  for check in "${checks[@]}"; do
    read -r name reference <<<"$check"
    add_jobs 1 "score/checks/$name" birdhmm score "$reference" "results/checks/$name.csv" --count-missing --json \
      -o "scores/checks/$name.json"
  done
  run_queue_here
  checks=()
}

if stage 0 "Find the corpus, or download it"; then
  prepare_corpus
fi

if stage 1 "Detect peaks, with the default front end and with the paper's"; then
  detect_peaks
  run_jobs "$nj" detect-paper birdhmm detect recordings.csv --config paper --shard "{JOB}/$nj" -j1 -o "paper-peaks/{JOB}.h5"
fi

if stage 2 "Link peaks into frequency tracks"; then
  link_tracks
  run_jobs "$nj" track-paper birdhmm track "paper-peaks/{JOB}.h5" -j1 -o "paper-tracks/{JOB}.h5"
  merge_shards paper-tracks .h5
fi

if stage 3 "Split into training and test, with utterances as the paper's front end cuts them"; then
  make_splits paper-tracks.h5
  [[ -s data/folds.txt ]] || die "this recipe needs two recordings of a species at least"
fi

if stage 4 "Discover syllables, train HMMs and calibrate"; then
  # shellcheck disable=SC2046  # split names hold no spaces
  train_hmms $(unseen_splits) $(within_splits)
  for split in $(unseen_splits); do queue_calibration default "$split"; done
  for split in $(within_splits); do queue_calibration default "$split" "${quick[@]}"; done
  run_queue
fi

if stage 5 "Decode and score, also with the song cut out"; then
  for split in $(unseen_splits); do
    add_jobs 1 "subset/$split.pauses" birdhmm subset tracks.h5 --segments "data/$split.recording.csv" --pauses 30 \
      -o "data/$split.pauses.csv"
  done
  if try_queue; then
    shards "$(wc -l <data/folds.txt)" data/unseen .pauses.csv
    run_jobs 1 merge/pauses birdhmm merge "${parts[@]}" -o data/unseen.pauses.csv
  else
    echo "Going on without the test of pauses." >&2
    run_now rm -f data/unseen.pauses.csv
  fi
  for condition in 1s 2s 3s; do queue_test default within "$condition"; done
  for condition in recording pauses; do queue_test default unseen "$condition"; done
  finish_tests
  queue_held_out unseen.recording default
  add_jobs 1 plot/confusions birdhmm plot data/unseen.recording.csv results/default/unseen.recording.csv \
    --kind confusions -o figures/confusions.png
  run_queue_here
fi

if stage 6 "Accuracy against the number of training recordings"; then
  splits=()
  for size in "${sizes[@]}"; do
    for split in $(unseen_splits); do
      add_jobs 1 "subset/$split-$size" birdhmm subset tracks.h5 --segments "data/$split.train.csv" \
        --per-species "$size" -o "data/$split-$size.train.csv"
      splits+=("$split-$size")
    done
  done
  run_queue_here
  train_hmms "${splits[@]}"
  for split in "${splits[@]}"; do queue_calibration default "$split" "${quick[@]}"; done
  run_queue
  for size in "${sizes[@]}"; do queue_test default unseen recording "-$size"; done
  finish_tests
fi

if stage 7 "Say unknown, and find several singers, with the model that was not trained on the last fold"; then
  last=$(unseen_splits | tail -n 1)
  model=models/default/$last.h5
  add_jobs 1 audio/mixtures "${script[@]}" "$here/local/field_audio.py" mixtures "data/$last.recording.csv" \
    --count "$mixtures" -o data/mixtures.csv
  add_jobs 1 audio/narrow "${script[@]}" "$here/local/field_audio.py" narrow "data/$last.recording.csv" -o data/narrow.csv
  reserve data/mixtures data/narrow # the audio that those two write
  run_queue
  settle
  sets=(known narrow)
  run_now cp "data/$last.recording.csv" data/known.csv
  for name in other_birds not_birds; do
    [[ ${!name} ]] || continue
    run_now birdhmm list "${!name}/manifest.csv" --where split=test -o "data/$name.csv"
    sets+=("$name")
  done
  for name in "${sets[@]}"; do
    queue_check "$name" "$model" "data/$name.csv"
    queue_check "$name.events" "$model" "data/$name.csv" --events
  done
  queue_check mixtures.events "$model" data/mixtures.csv --events
  if [[ $soundscapes ]]; then
    run_now birdhmm list "$soundscapes" -o data/soundscapes.csv
    add_jobs 1 decode/soundscapes birdhmm decode "$model" data/soundscapes.csv -j1 -o results/checks/soundscapes.csv
    add_jobs 1 decode/soundscapes.events birdhmm decode "$model" data/soundscapes.csv --events -j1 \
      -o results/checks/soundscapes.events.csv
  fi
  finish_checks
  writing "data/pooled.csv results/checks/pooled.csv" helper "$here/local/pool.py" "${sets[@]/narrow/}"
  run_now birdhmm score data/pooled.csv results/checks/pooled.csv --json -o scores/checks/pooled.json
  add_jobs 1 report birdhmm report "$model" results/checks/known.events.csv -o report.html
  run_queue_here
fi

if stage 8 "Other voices: synthetic low ones, and other species from half a recording each"; then
  run_jobs 1 simulate/low "$utils/simulate.sh" --species 10 --pitch 0.1 --seconds 15 -o data/low.csv
  run_now birdhmm list data/low.csv --where fold=1,2 -o data/low.train.csv
  run_now birdhmm list data/low.csv --where fold=3 -o data/low.test.csv
  voices=(low)
  if [[ $other_birds ]]; then
    run_now birdhmm list "$other_birds/manifest.csv" -o data/halves.csv
    run_jobs 1 detect-halves birdhmm detect data/halves.csv --config conf/detect.yaml -o halves/peaks.h5
    run_jobs 1 track-halves birdhmm track halves/peaks.h5 --config conf/track.yaml -o halves/tracks.h5
    run_now birdhmm subset halves/tracks.h5 --parts 1/2 -o data/halves.train.csv
    run_now birdhmm subset halves/tracks.h5 --parts 2/2 -o data/halves.test.csv
    voices+=(halves)
  fi
  for name in "${voices[@]}"; do
    add_jobs 1 "train/$name" birdhmm train "data/$name.train.csv" --config conf/all.yaml "${quick[@]}" -j1 -o "models/$name.h5"
  done
  run_queue --allow-partial
  for name in "${voices[@]}"; do queue_check "$name" "models/$name.h5" "data/$name.test.csv"; done
  finish_checks
fi

if $ablations && stage 9 "What each part is worth"; then
  for split in $(unseen_splits); do
    for part in vary context rhythm favour_loud; do
      queue_calibration "no-$part" "$split" "${quick[@]}" --set "classifier.$part=false"
    done
    add_jobs 1 "train/fewer-tracks/$split" birdhmm train "data/$split.train.csv" --config conf/all.yaml "${quick[@]}" \
      --set track.min_frames=8 --set track.max_drop_db=15 --set track.drop_window_s=2 --set track.min_median_hz=2000 \
      -j1 -o "models/fewer-tracks/$split.h5"
  done
  run_queue --allow-partial
  systems=(no-vary no-context no-rhythm no-favour_loud hmms)
  for system in "${systems[@]}"; do queue_test "$system" unseen recording; done
  from_audio=true queue_test fewer-tracks unseen recording
  finish_tests
fi

if stage 10 "Tables and figures"; then
  shown=()
  for name in other_birds not_birds soundscapes; do [[ -z ${!name} ]] || shown+=("$name"); done
  if $ablations; then shown+=(ablations); fi
  writing "results.csv tables.md" helper "$here/local/field_tables.py" "${sizes[*]}" "${shown[*]}"
  run_now birdhmm plot results.csv --kind curve -o figures/curve.png
  cat tables.md
  if $publish; then cp tables.md "$checkout/docs/results/field.md"; fi
fi
