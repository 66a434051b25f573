#!/usr/bin/env bash
# Start a one-node Slurm on loopback, and check that the demo gives there what it gave locally. Needs root.
#   slurm.sh DEMO   DEMO is the folder of a finished `make demo`
set -euo pipefail
demo=$(cd "${1:?give the folder of a finished demo}" && pwd)
cd "$(dirname "$0")/.."
export PATH=$PWD/.venv/bin:$PATH:/usr/sbin

if [[ $EUID != 0 && -z ${CI:-} ]]; then
  echo "Skipped the Slurm check, which starts its own daemons and so needs root."
  exit
fi

dir=$(mktemp -d)
stop() {
  local file
  for file in "$dir"/*.pid; do kill "$(<"$file")" 2>/dev/null || true; done
  sleep 1
  rm -rf "$dir"
}
trap stop EXIT
chmod 755 "$dir"
mkdir "$dir/state" "$dir/spool"
mungekey --create --keyfile "$dir/munge.key"
munged --key-file "$dir/munge.key" --socket "$dir/munge.sock" --pid-file "$dir/munged.pid" \
  --log-file "$dir/munged.log" --seed-file "$dir/munged.seed"

host=$(hostname -s)
export SLURM_CONF=$dir/slurm.conf
cat >"$SLURM_CONF" <<CONF
ClusterName=local
SlurmctldHost=$host(127.0.0.1)
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
SlurmUser=root
AuthType=auth/munge
AuthInfo=socket=$dir/munge.sock
StateSaveLocation=$dir/state
SlurmdSpoolDir=$dir/spool
SlurmctldPidFile=$dir/slurmctld.pid
SlurmdPidFile=$dir/slurmd.pid
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
MpiDefault=none
MailProg=/bin/true
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SlurmdParameters=config_overrides
ReturnToService=2
NodeName=$host NodeAddr=127.0.0.1 CPUs=2 RealMemory=8000
PartitionName=debug Nodes=ALL Default=YES MaxTime=INFINITE State=UP
CONF
slurmctld -c
slurmd -c
for _ in {1..60}; do
  [[ $(sinfo -h -o %t 2>/dev/null) != idle ]] || break
  sleep 1
done
[[ $(sinfo -h -o %t) == idle ]]

# Both runs read the same files, so that their tables can be compared row for row.
mkdir "$dir/on slurm"
ln -s "$demo/song" "$dir/on slurm/song"
timeout 600 recipes/demo/run.sh --exp "$dir/on slurm" --nj 2 --cmd slurm --stop-stage 5 >/dev/null
grep -q 'as Slurm job' "$dir/on slurm/log/decode.2.log"
cmp <(sort "$demo/results.csv") <(sort "$dir/on slurm/results.csv")

mkdir "$dir/season"
cp "$demo/song/synthetic-01/bird-01.wav" "$dir/season/good.wav"
echo "not audio" >"$dir/season/bad.wav"
if timeout 120 recipes/season/run.sh --model "$demo/model.h5" --exp "$dir/failing" --nj 1 --cmd slurm \
  "$dir/season" 2>"$dir/messages"; then
  echo "error: a failed Slurm task went unnoticed" >&2
  exit 1
fi
grep -q "its log is $dir/failing/log/decode.1.log" "$dir/messages"
grep -q good.wav "$dir/failing/results.csv"

# With the node drained, the job waits in the queue until the recipe is stopped.
scontrol update NodeName="$host" State=DRAIN Reason=test
recipes/season/run.sh --model "$demo/model.h5" --exp "$dir/stopped" --nj 2 --cmd slurm "$demo/song" \
  2>"$dir/messages" &
recipe=$!
for _ in {1..300}; do
  [[ -z $(squeue -h) ]] || break
  sleep 0.2
done
[[ -n $(squeue -h) ]]
kill "$recipe"
wait "$recipe" || true
grep -q "the Slurm job is cancelled" "$dir/messages"
[[ -z $(squeue -h) ]]
echo "Slurm gives the same results as local jobs, reports a failed task, and drops the jobs of a stopped recipe."
