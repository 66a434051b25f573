#!/usr/bin/env bash
# Transcription: train on each bird's first songs, with their marks and without, and score the rest.
usage="Usage: recipes/finches/run.sh --exp DIR [options]
  --corpus DIR         holds manifest.csv, with path, bird and labels, a table of onset_s, offset_s and label
                       (default: synthetic song)
  --not-birds DIR      other sounds, in which no syllable should be found
  --songs N            of each bird, to train on (default: 5)
  --strays A,B         labels that are left out of the scores (default: -,x,0,z)
  --minutes N          also time annotate on so much song, and on a tenth of it
  --ablations          also measure what each part is worth
  --publish            copy the tables into docs/results/"
corpus=""
not_birds=""
songs=5
strays=-,x,0,z
minutes=0
ablations=false
publish=false
# shellcheck source=../utils/recipe.sh
source "$(dirname "${BASH_SOURCE[0]}")/../utils/recipe.sh"
here=$checkout/recipes/finches
parse_options "corpus not_birds songs strays minutes ablations publish" "$@"
no_arguments
[[ -z $corpus || -f $corpus/manifest.csv ]] || die "--corpus must name a folder with a manifest.csv; try --help" 2
[[ -z $not_birds || -d $not_birds ]] || die "--not-birds must name a folder" 2
[[ $songs =~ ^[1-9][0-9]{0,2}$ ]] || die "--songs takes a number from 1 to 999" 2
[[ $minutes =~ ^(0|[1-9][0-9]{0,2})$ ]] || die "--minutes takes a number from 0 to 999" 2
[[ $corpus ]] || ! $publish || die "--publish needs --corpus" 2
corpus=${corpus:+$(absolute "$corpus")}
not_birds=${not_birds:+$(absolute "$not_birds")}
enter_experiment

systems=(marked unmarked)
if $ablations; then systems+=(no-grammar no-reestimation one-song); fi

# Each bird's tables are data/N.train.csv, data/N.first.csv and data/N.test.csv, with N from 1.
count_birds() {
  [[ -f data/birds.csv ]] || die "$exp/data/birds.csv: no such file; run stage 0 first"
  birds=$(($(wc -l <data/birds.csv) - 1))
}

if stage 0 "Divide each bird's songs into training and test"; then
  marks=$corpus/manifest.csv
  if [[ -z $corpus ]]; then
    run_jobs 1 simulate "$utils/simulate.sh" --species 1 --recordings $((songs + 2)) --variation 0.01 -o synthetic.csv
    marks=synthetic/syllables.csv
  fi
  writing data helper "$here/local/split_songs.py" "$marks" "$songs" data
fi

if stage 1 "Train the annotators"; then
  count_birds
  for system in "${systems[@]}"; do
    case $system in
      marked) options=("data/{JOB}.train.csv") ;;
      unmarked) options=("data/{JOB}.train.csv" --no-labels) ;;
      no-grammar) options=("data/{JOB}.train.csv" --set annotator.grammar_weight=0) ;;
      no-reestimation) options=("data/{JOB}.train.csv" --set annotator.iterations=0) ;;
      one-song) options=("data/{JOB}.first.csv") ;;
    esac
    add_jobs "$birds" "train/$system" birdhmm train-annotator "${options[@]}" -j1 -o "models/$system/{JOB}.h5"
  done
  run_queue
fi

if stage 2 "Transcribe the other songs"; then
  count_birds
  for system in "${systems[@]}"; do
    add_jobs "$birds" "annotate/$system" birdhmm annotate "models/$system/{JOB}.h5" "data/{JOB}.test.csv" -j1 \
      -o "results/$system/{JOB}.csv"
  done
  if [[ $not_birds ]]; then
    run_now birdhmm list "$not_birds" -o not-birds.csv
    add_jobs "$birds" annotate/not-birds birdhmm annotate "models/marked/{JOB}.h5" not-birds.csv -j1 \
      -o "results/not-birds/{JOB}.csv"
  fi
  run_queue
fi

if stage 3 "Score and draw"; then
  count_birds
  for system in "${systems[@]}"; do
    add_jobs "$birds" "score/$system" birdhmm score "data/{JOB}.test.csv" "results/$system/{JOB}.csv" \
      --where "label!=$strays" --count-missing --json -o "scores/$system/{JOB}.json"
  done
  add_jobs "$birds" plot birdhmm plot "data/{JOB}.test.csv" results/{marked,unmarked}/"{JOB}.csv" -o "figures/{JOB}.png"
  run_queue_here
fi

if ((minutes)) && stage 4 "Time annotate on the first bird's songs, joined into one file"; then
  run_now "${script[@]}" "$here/local/annotate_speed.py" models/marked/1.h5 data/1.test.csv "$minutes" speed.csv
fi

if stage 5 "Tables"; then
  shown=("${systems[@]}" ${not_birds:+not-birds})
  ((minutes == 0)) || shown+=(speed)
  [[ $corpus ]] || shown+=(synthetic)
  writing "results.csv tables.md" helper "$here/local/finch_tables.py" "$songs" "$strays" "${shown[@]}"
  cat tables.md
  if $publish; then cp tables.md "$checkout/docs/results/finches.md"; fi
fi
