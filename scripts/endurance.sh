#!/usr/bin/env bash
# `make endurance`: looks for false alarms, and for anything that a run leaves behind. Linux only.
#
#   IDLE, BUSY   runs of the core suite: as the machine is, and with one core kept busy (default 10 each)
#   ALL          runs of the whole catalogue (default 3)
#   CLIENTS      as --client takes them (default franz-go,librdkafka,java)
#   LAB, OUT     the program (default bin/kafkalab), and the folder for the runs
#
# It fails on any fail, error or leftover, or if 2% of the attempts were inconclusive, retried ones included.
set -euo pipefail
cd "$(dirname "$0")/.."

lab=$(realpath "${LAB:-bin/kafkalab}")
out=${OUT:-results/endurance-$(date -u +%Y%m%d-%H%M%S)}
work=$(mktemp -d)
spinner='' leftovers=0 unfinished=0
trap '[[ -z $spinner ]] || kill "$spinner"; rm -rf "$work"' EXIT

# A home and a temporary folder of its own, so that whatever is in them is this run's. Only the jars are shared.
cache=${KAFKALAB_HOME:-${XDG_CACHE_HOME:-$HOME/.cache}/kafkalab}
mkdir -p "$out" "$work"/{home,tmp} "$cache"/{kafka,archives,clients}
ln -s "$cache"/{kafka,archives,clients} "$work/home"

# once NAME SUITE runs the lab in a session of its own, which all its children stay in. A port ends with its process.
once() {
  local status=0 left began=$SECONDS
  # shellcheck disable=SC2016 # The inner shell expands these.
  KAFKALAB_HOME=$work/home TMPDIR=$work/tmp setsid --wait sh -c 'echo $$ >"$0"; exec "$@"' "$work/session" \
    "$lab" run --suite "$2" --client "${CLIENTS:-franz-go,librdkafka,java}" --out "$out/$1" >"$out/$1.log" 2>&1 || status=$?
  left=$(
    ps -o pid=,args= --sid "$(<"$work/session")" || true
    find "$work/tmp" "$work"/home/{clusters,manifests} -mindepth 1 -maxdepth 1 2>/dev/null || true
  )
  echo "$1: exit status $status after $((SECONDS - began)) s; $(grep -E '^[0-9]+ passed' "$out/$1.log" || echo 'no results')"
  ((status == 0 || status == 3)) || unfinished=$((unfinished + 1))
  if [[ -n $left ]]; then
    echo "left behind: $left"
    leftovers=$((leftovers + 1))
  fi
}

# The busy runs go first, because a false alarm is likeliest in them.
if ((${BUSY:-10} > 0)); then
  while :; do :; done &
  spinner=$!
  for ((i = 1; i <= ${BUSY:-10}; i++)); do once "busy-$i" core; done
  kill "$spinner"
  spinner=''
fi
for ((i = 1; i <= ${IDLE:-10}; i++)); do once "idle-$i" core; done
for ((i = 1; i <= ${ALL:-3}; i++)); do once "all-$i" all; done

count() { cat "$out"/*/run.json | grep -cE "^ +\"outcome\": \"($1)\"" || true; }
attempts=$(count 'pass|fail|error|inconclusive') inconclusive=$(count inconclusive)
echo "$attempts attempts: $(count fail) failed, $(count error) in error, $inconclusive inconclusive; $leftovers runs left something behind. See $out"
((unfinished == 0 && leftovers == 0 && 50 * inconclusive < attempts))
