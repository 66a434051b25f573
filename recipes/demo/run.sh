#!/usr/bin/env bash
# Every stage, on synthetic song.
usage="Usage: recipes/demo/run.sh [options]
  --config NAME|FILE   settings (default: default)"
exp=exp/demo
config=default
# shellcheck source=../utils/recipe.sh
source "$(dirname "${BASH_SOURCE[0]}")/../utils/recipe.sh"
parse_options config "$@"
no_arguments
config=$(config_path "$config")
enter_experiment
split_config default "$config"

if stage 0 "Simulate six species, with six birds each"; then
  [[ -f song/manifest.csv ]] || run_now "$utils/simulate.sh" -o song.csv
  run_now birdhmm list song/manifest.csv -o recordings.csv
fi

if stage 1 "Detect peaks"; then
  run_jobs "$nj" detect birdhmm detect recordings.csv --config "$preset" --config conf/detect.yaml \
    --shard "{JOB}/$nj" -j1 -o "peaks/{JOB}.h5"
fi

if stage 2 "Link peaks into frequency tracks"; then
  run_jobs "$nj" track birdhmm track "peaks/{JOB}.h5" --config conf/track.yaml -j1 -o "tracks/{JOB}.h5"
  merge_shards tracks .h5
fi

if stage 3 "Discover the syllables of four birds a species"; then
  run_jobs "$nj" cluster birdhmm cluster tracks.h5 --where fold=1,2 --config conf/cluster.yaml \
    --shard "{JOB}/$nj" -j1 -o "clusters/{JOB}.h5"
  merge_shards clusters .h5
fi

if stage 4 "Train HMMs, and calibrate them"; then
  run_jobs "$nj" train birdhmm train-hmm tracks.h5 --where fold=1,2 --clusters clusters.h5 --config conf/train.yaml \
    --shard "{JOB}/$nj" -j1 -o "hmms/{JOB}.h5"
  merge_shards hmms .h5
  run_jobs 1 calibrate birdhmm calibrate hmms.h5 tracks.h5 --where fold=1,2 --config conf/calibrate.yaml -o model.h5
fi

if stage 5 "Name the other two birds of each species"; then
  run_jobs "$nj" decode birdhmm decode model.h5 recordings.csv --where fold=3 --config conf/decode.yaml \
    --shard "{JOB}/$nj" -j1 -o "results/{JOB}.csv"
  merge_shards results .csv
fi

if stage 6 "Count and name the sources in mixtures of synthetic sounds"; then
  run_jobs 1 simulate/sounds "$utils/simulate.sh" --sounds -o sounds.csv
  run_jobs 1 simulate/scene "$utils/simulate.sh" sounds.csv --where split=test --sequence bird,dog,cricket \
    --mixtures 1 -o scene.csv
  run_jobs 1 train-sources birdhmm train-sources sounds.csv --where split=train --set sources.mixtures=1000 \
    -o sources.h5
  run_jobs 1 enumerate birdhmm enumerate sources.h5 scene.csv -o enumerated.csv
  cut -d, -f2-5 enumerated.csv
  run_now birdhmm plot scene/mixture-0001.wav scene/activity.csv enumerated.csv --kind sources -o sources.png
  echo "The truth is bird, then bird + dog, then bird + dog + cricket. The picture is $exp/sources.png"
  echo
fi

if stage 7 "Draw the tracks, and score the species"; then
  run_now birdhmm export tracks.h5 --where fold=3 -o tracks.csv
  run_now birdhmm plot tracks.h5 -o tracks.png
  birdhmm score recordings.csv results.csv --where fold=3
  echo "That score is on synthetic song. The picture is $exp/tracks.png"
fi

if stage 8 "Find each song of the new birds, and show why"; then
  run_jobs 1 events birdhmm decode model.h5 recordings.csv --where fold=3 --events -o events.csv
  add_jobs 1 report birdhmm report model.h5 events.csv -j1 -o report.html
  add_jobs 1 why birdhmm plot model.h5 events.csv -o why.png
  run_queue_here
  echo "The songs are in $exp/events.csv. Open $exp/report.html to look and listen."
  echo "To check the songs by ear in the review app, run:"
  printf '  %q review %q %q -o %q\n' "$(command -v birdhmm)" "$exp/model.h5" "$exp/events.csv" "$exp/verdicts.csv"
fi
