#!/usr/bin/env bash
# `make fuzz`: runs each fuzz target for FUZZTIME (default 15s), with WORKERS (default 1).
# ONLY is a pattern for the targets' names. Go saves an input that fails under the
# package's testdata/fuzz, where `go test` replays it; commit it with the fix.
set -euo pipefail
cd "$(dirname "$0")/.."

ran=0 failed=0
while IFS=: read -r file declaration; do
	target=${declaration#func }
	[[ $target =~ ${ONLY:-.} ]] || continue
	echo "=== $target, in ${file%/*}"
	# By default Go would spend up to a minute on shrinking each input that reaches new code.
	go test "./${file%/*}" -run '^$' -fuzz "^$target\$" -fuzztime "${FUZZTIME:-15s}" -fuzzminimizetime 10x -parallel "${WORKERS:-1}" </dev/null ||
		failed=$((failed + 1))
	ran=$((ran + 1))
done < <(grep -rEo --include='*_test.go' '^func Fuzz[A-Za-z0-9_]*' cmd experiments harness | sort)

if ((ran == 0)); then
	echo "fuzz.sh: no fuzz target matches ONLY=${ONLY:-}" >&2
	exit 2
fi
echo "$((ran - failed)) passed, $failed failed"
((failed == 0))
