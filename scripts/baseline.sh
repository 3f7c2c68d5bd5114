#!/usr/bin/env bash
# `make baseline`: runs the whole catalogue once, or takes the run in FROM, and
# keeps its run.json as the nightly's baseline. See docs/guides/nightly.md.

# shellcheck source=scripts/common.sh
source "$(dirname "$0")/common.sh"

baseline=${BASELINE:-results/baseline}
from=${FROM:-}
if [ -z "$from" ]; then
	choose_out "results/baseline-$(date -u +%Y%m%d-%H%M%S)"
	from=$out
	"$kafkalab" run --suite all --backend auto ${args[@]+"${args[@]}"} --out "$from" || true
fi

# A baseline that holds a failure would teach the gate to expect it.
status=0
"$kafkalab" verify "$from" >/dev/null || status=$?
if ((status != 0)); then
	echo "baseline.sh: $baseline is unchanged, as $from is no finished run that passed; see \`bin/kafkalab verify $from\`" >&2
	exit "$status"
fi

if [ -f "$baseline/run.json" ]; then
	printf '\nWhat the new baseline changes:\n'
	"$kafkalab" compare "$baseline" "$from" --gate behaviour || true
fi
mkdir -p "$baseline"
cp "${from%/run.json}/run.json" "$baseline/run.json"
echo "Baseline: $baseline/run.json"
