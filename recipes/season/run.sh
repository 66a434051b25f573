#!/usr/bin/env bash
# Decode a season of your own recordings in shards, locally or on Slurm.
usage="Usage: recipes/season/run.sh --model FILE --exp DIR [options] INPUT...
  --model FILE         from birdhmm train
  --events             a row for each song, in place of one species a recording
  INPUT                audio files, folders, manifests or Kaldi data directories"
model=""
events=false
# shellcheck source=../utils/recipe.sh
source "$(dirname "${BASH_SOURCE[0]}")/../utils/recipe.sh"
parse_options "model events" "$@"
[[ -f $model ]] || die "--model must name a model file; try --help" 2
((${#arguments[@]})) || die "no recordings were given; try --help" 2
model=$(absolute "$model")
for input in "${arguments[@]}"; do
  for output in "$exp"/results{,.partial}.csv "$exp"/results/*.csv; do
    [[ ! $input -ef $output ]] || die "$input: this input would be replaced by the results; choose another --exp" 2
  done
done
caller=$PWD
enter_experiment
status=0
listing=season-list.csv # not recordings.csv, which is a likely name for the user's own manifest

# A run that listed into recordings.csv kept no checksums. Its results are left to birdhmm's own rule for -o.
if grep -qs ' recordings.csv --shard ' .tasks/decode.1.task; then
  checksums results results{,.partial}.csv >>.tasks/written
fi

# shellcheck disable=SC2329  # called through `writing`
list_recordings() {
  (cd "$caller" && birdhmm list "${arguments[@]}" -o "$exp/$listing")
}

if stage 1 "List the recordings"; then
  earlier=$(ls -i "$listing" 2>/dev/null || true) # a new list has a new inode
  writing "$listing" list_recordings || status=$?
  [[ $(ls -i "$listing" 2>/dev/null) != "$earlier" ]] || exit "$status"
fi

if stage 2 "Decode"; then
  decode=(birdhmm decode)
  if $events; then decode+=(--events); fi
  add_jobs "$nj" decode "${decode[@]}" "$model" "$listing" --shard "{JOB}/$nj" -j1 -o "results/{JOB}.csv"
  # One unreadable file fails its task, which the next run tries again. The others' rows are kept meanwhile.
  try_queue || status=1
  written=()
  for ((job = 1; job <= nj; job++)); do
    if [[ -f .tasks/decode.$job.wrote ]]; then written+=("results/$job.csv"); fi
  done
  if ((${#written[@]} == nj)); then
    run_now birdhmm merge "${written[@]}" -o results.csv
    echo "Results: $exp/results.csv"
  elif ((${#written[@]})); then
    run_now birdhmm merge "${written[@]}" --partial -o results.partial.csv
    echo "Results of ${#written[@]} of the $nj shards: $exp/results.partial.csv"
  fi
fi
exit "$status"
