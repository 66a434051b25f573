#!/usr/bin/env bash
# The experiment of Ntalampiras, Potamitis, Fakotakis and Kouzoupis, and harder ones, for all three methods.
usage="Usage: recipes/mixtures/run.sh --corpus DIR --exp DIR [options]
  --corpus DIR         holds manifest.csv, or a folder for each class, or is an ESC-50 checkout
  --more-classes DIR   other classes, in either of the first two forms: tests 'other', and a larger model (stage 5)
  --soundscapes DIR    holds recordings and windows.csv (path,start_s,end_s,ebird_codes): tests on them (stage 6)
  --background NAMES   soundscapes whose windows without birds train a second model (default: 'SSW49 SSW54')
  --mixtures N         test files in each condition (default: 450)
  --config NAME|FILE   settings (default: default)
  --publish            copy the tables into docs/results/"
corpus=""
more_classes=""
soundscapes=""
background="SSW49 SSW54"
mixtures=450
config=default
publish=false
# shellcheck source=../utils/recipe.sh
source "$(dirname "${BASH_SOURCE[0]}")/../utils/recipe.sh"
here=$checkout/recipes/mixtures
parse_options "corpus more_classes soundscapes background mixtures config publish" "$@"
no_arguments
[[ -d $corpus ]] || die "--corpus must name a folder; try --help" 2
[[ -z $more_classes || -d $more_classes ]] || die "--more-classes must name a folder; try --help" 2
[[ -z $soundscapes || -f $soundscapes/windows.csv ]] || die "--soundscapes must name a folder with windows.csv" 2
[[ $mixtures =~ ^[1-9][0-9]{0,4}$ && $mixtures -ge 3 ]] || die "--mixtures takes a number from 3 to 99999" 2
corpus=$(absolute "$corpus")
more_classes=${more_classes:+$(absolute "$more_classes")}
soundscapes=${soundscapes:+$(absolute "$soundscapes")}
config=$(config_path "$config")
enter_experiment
run_now birdhmm config --config "$config" --sections audio,sources -o conf/train.yaml
run_now birdhmm config --config "$config" --sections audio,enumerate -o conf/enumerate.yaml

methods=(network signature gmm)
random_level=(--level-db -20 --range-db 36) # each file at -20 to -56 dBFS

# list_clips FOLDER NAME: write NAME.csv, with each clip in one half.
list_clips() {
  local input=$1
  if [[ -f $1/meta/esc50.csv ]]; then
    input=data/esc50.csv
    run_now helper "$here/local/clips.py" esc50 "$1" "$input"
  elif [[ -f $1/manifest.csv ]]; then
    input=$1/manifest.csv
  fi
  run_now birdhmm list "$input" -o "data/$2.listed.csv"
  run_now helper "$here/local/clips.py" halve "data/$2.listed.csv" "$2.csv"
}

# queue_mixing CONDITION OPTION...
queue_mixing() {
  add_jobs 1 "mix/$1" "$utils/simulate.sh" clips.csv --where split=test "${@:2}" -o "mixtures/$1.csv"
}

# queue_enumeration MODEL CONDITION OPTION...
queue_enumeration() {
  add_jobs "$nj" "enumerate/$1/$2" birdhmm enumerate "models/$1.h5" "mixtures/$2.csv" --config conf/enumerate.yaml \
    "${@:3}" --shard "{JOB}/$nj" -j1 -o "results/$1/$2/{JOB}.csv"
  answers+=("results/$1/$2")
}

finish_enumeration() {
  local answer
  run_queue
  for answer in "${answers[@]}"; do queue_merge "$answer" .csv; done
  run_queue_here
}

# queue_score MODEL CONDITION REFERENCE NAME OPTION...
queue_score() {
  add_jobs 1 "score/$1/$4" birdhmm score "$3" "results/$1/$2.csv" --count-missing --json "${@:5}" -o "scores/$1/$4.json"
}

if stage 0 "List the clips, and halve them"; then
  mkdir -p data
  list_clips "$corpus" clips
  run_now helper "$here/local/clips.py" classes clips.csv data/classes.txt
fi

if stage 1 "Train the three methods"; then
  [[ -f data/classes.txt ]] || die "$exp/data/classes.txt: no such file; run stage 0 first"
  # Every subset of more than six classes is too much for method B, and no test mixture has over three.
  most=$(($(wc -l <data/classes.txt) > 6 ? 3 : 0))
  for method in "${methods[@]}"; do
    add_jobs 1 "train/$method" birdhmm train-sources clips.csv --where split=train --config conf/train.yaml \
      --method "$method" --set "sources.max_subset=$most" -o "models/$method.h5"
  done
  run_queue
fi

if stage 2 "Mix the test clips"; then
  queue_mixing equal --mixtures "$mixtures" --seed 1
  queue_mixing random-level --mixtures "$mixtures" --seed 2 "${random_level[@]}"
  queue_mixing unequal --mixtures "$mixtures" --seed 3 --spread-db 18
  queue_mixing scenes --mixtures $(((mixtures + 4) / 5)) --seed 4 --parts 4
  queue_mixing figure --mixtures 1 --seed 5 --sequence "$(head -n 3 data/classes.txt | paste -sd,)"
  run_queue
fi

if stage 3 "Enumerate"; then
  answers=()
  for method in "${methods[@]}"; do
    for condition in equal random-level unequal; do queue_enumeration "$method" "$condition" --per-file; done
    for condition in scenes figure; do queue_enumeration "$method" "$condition"; done
  done
  finish_enumeration
fi

if stage 4 "Score"; then
  for method in "${methods[@]}"; do
    for condition in equal random-level unequal; do
      queue_score "$method" "$condition" "mixtures/$condition.csv" "$condition"
    done
    for count in 1 2 3; do queue_score "$method" equal mixtures/equal.csv "equal-$count" --where "count=$count"; done
    queue_score "$method" scenes mixtures/scenes/activity.csv scenes
    queue_score "$method" scenes mixtures/scenes/activity.csv scenes-frames --segment 0.05
  done
  run_queue_here
fi

if [[ $more_classes ]] && stage 5 "More classes: as unknown sounds, and then learnt"; then
  list_clips "$more_classes" more-clips
  run_now cp more-clips.csv mixtures/unknown.csv
  add_jobs 1 train/all-classes birdhmm train-sources clips.csv more-clips.csv --where split=train \
    --config conf/train.yaml --method network -o models/all-classes.h5
  queue_mixing all-classes more-clips.csv --mixtures "$mixtures" --seed 6 "${random_level[@]}"
  run_queue
  answers=()
  queue_enumeration network unknown --per-file --where split=test
  queue_enumeration all-classes all-classes --per-file
  finish_enumeration
  run_now helper "$here/local/clips.py" other results/network/unknown.csv data/unknown.csv
  queue_score all-classes all-classes mixtures/all-classes.csv random-level
  queue_score network unknown data/unknown.csv unknown
  run_queue_here
fi

if [[ $soundscapes ]] && stage 6 "Soundscapes, without and with a background"; then
  mkdir -p data mixtures
  run_now helper "$here/local/soundscapes.py" windows "$soundscapes" data/windows.csv
  run_now helper "$here/local/soundscapes.py" recordings data/windows.csv mixtures/soundscapes.csv
  run_now helper "$here/local/soundscapes.py" background data/windows.csv "$background" data/background.csv
  run_jobs 1 train/background birdhmm train-sources clips.csv --where split=train --background data/background.csv \
    --config conf/train.yaml --method network -o models/background.h5
  answers=()
  for model in network background; do queue_enumeration "$model" soundscapes; done
  finish_enumeration
fi

if stage 7 "Tables and the figure"; then
  writing "results.csv tables.md" helper "$here/local/mixture_tables.py" ${more_classes:+--more-classes} \
    ${soundscapes:+--soundscapes}
  mkdir -p figures/tables
  save figures/tables/truth.csv sed 's|^mixture-|../../mixtures/figure/&|' mixtures/figure/activity.csv
  for method in "${methods[@]}"; do run_now cp "results/$method/figure.csv" "figures/tables/$method.csv"; done
  run_now birdhmm plot mixtures/figure/mixture-0001.wav figures/tables/{truth,signature,gmm,network}.csv \
    --kind sources -o figures/scene.png
  cat tables.md
  if $publish; then cp tables.md "$checkout/docs/results/mixtures.md"; fi
fi
