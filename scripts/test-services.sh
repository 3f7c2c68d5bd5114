#!/usr/bin/env bash
# Runs each service under examples/chaos that is written with a framework, and its broken twin, REPEAT times (default 1).
# Every verdict must be true, and each fail must name its cause.
set -euo pipefail
cd "$(dirname "$0")/.."

PATH=$(scripts/python-env.sh):$PATH
repeat=${REPEAT:-1}
out=$(mktemp -d)

# expect SERVICE/TWIN OUTCOME REASON
expect() {
	local folder=$out/${1/\//-} true_ones
	"${KAFKALAB:-bin/kafkalab}" chaos "examples/chaos/$1.yaml" --repeat "$repeat" --out "$folder" >"$folder.log" 2>&1 || true
	true_ones=$(python3 -c '
import json, sys
results = json.load(sys.stdin)["results"]
print(sum(r["outcome"] == sys.argv[1] and sys.argv[2] in r.get("reason", "") for r in results))' "$2" "$3" <"$folder/run.json")
	echo "$1: $true_ones of $repeat verdicts are true"
	((true_ones == repeat)) || { tail -n 40 "$folder.log"; status=1; }
}

status=0
expect http/careful pass ""
expect http/careless fail "before their output was written"
expect spring/careful pass ""
expect spring/careless fail "before their output was written"
expect streams/careful pass ""
expect streams/careless fail "the app lost its state"
if ((status == 0)); then rm -r "$out"; else echo "the run folders are in $out"; fi
exit "$status"
