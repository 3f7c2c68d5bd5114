#!/usr/bin/env bash
# Measures the speed gate on real runs; docs/measurements.md has the figures.
#
#   scripts/measure-gate.sh DIR [BOOT...]
#
# Each boot, from 1 to $BOOTS (default 5), makes six pairs of runs in DIR. Name
# some to work in pieces. Once all are there, the comparisons are counted.
# Keep the machine idle: to the gate, a busy neighbour is a real slowdown.
set -euo pipefail

dir=${1:?use: scripts/measure-gate.sh DIR [BOOT...]}
shift
read -ra boots <<<"$(seq -s " " "${BOOTS:-5}")"
pairs=(1 2 3 4 5 6) clients=(franz-go librdkafka)
[ $# -gt 0 ] || set -- "${boots[@]}"
mkdir -p "$dir"
dir=$(cd "$dir" && pwd)
lab=$dir/gatelab
[ -x "$lab" ] || (cd "$(dirname "$0")" && go build -o "$lab" ./gatelab)

# A home of its own, so that no other command finds this cluster.
export KAFKALAB_HOME=$dir/home

slowed() { (($1 % 3 == 0)); }

record() (
	partial=$dir/partial
	rm -rf "$partial"
	"$lab" up --no-proxy
	trap '"$lab" down' EXIT
	# New brokers get faster for a while, which would hide a slowdown.
	"$lab" run --repeat 5 --out "$partial/warm-up" >/dev/null
	for pair in "${pairs[@]}"; do
		run=("$lab" run --repeat 10 --client "${clients[pair % 2]}") linger=5ms
		if slowed "$pair"; then linger=10ms; fi
		GATELAB_LINGER=5ms "${run[@]}" --out "$partial/$pair-base" >/dev/null
		GATELAB_LINGER=$linger "${run[@]}" --out "$partial/$pair-new" >/dev/null
	done
	mv "$partial" "$dir/boot-$1"
)

# count TITLE N compares each base with its partner of N boots later.
count() {
	local false_alarms=0 caught=0 inconclusive_unchanged=0 inconclusive_slowed=0 boot pair status log
	for boot in "${boots[@]}"; do
		for pair in "${pairs[@]}"; do
			status=0 log=$dir/boot-$boot/$pair-after-$2.txt
			"$lab" compare --gate speed "$dir/boot-$boot/$pair-base" "$dir/boot-$(((boot - 1 + $2) % ${#boots[@]} + 1))/$pair-new" >"$log" || status=$?
			if ((status == 2 || status > 3)); then
				echo "no verdict: see $log" >&2
				exit 2
			elif slowed "$pair"; then
				caught=$((caught + (status == 1))) inconclusive_slowed=$((inconclusive_slowed + (status == 3)))
			else
				false_alarms=$((false_alarms + (status == 1))) inconclusive_unchanged=$((inconclusive_unchanged + (status == 3)))
			fi
		done
	done
	echo "$1: false alarms $false_alarms of $((4 * ${#boots[@]})) ($inconclusive_unchanged inconclusive);" \
		"slowdowns caught $caught of $((2 * ${#boots[@]})) ($inconclusive_slowed inconclusive)"
}

for boot in "$@"; do
	[ -d "$dir/boot-$boot" ] || record "$boot"
done
for boot in "${boots[@]}"; do
	[ -d "$dir/boot-$boot" ] || exit 0
done
count "back to back" 0
count "across boots" 1
