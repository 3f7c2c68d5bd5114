#!/usr/bin/env bash
# `make lab`: the core suite on the bundled Kafka. With TARGET or CONFIG, the compat
# suite on both, and then the comparison. See docs/reference/compare.md.

# shellcheck source=scripts/common.sh
source "$(dirname "$0")/common.sh"

# The odd expansions are for macOS's bash 3.2, to which an empty array is unset.
if [ -z "${TARGET:-}${CONFIG:-}" ]; then
	exec "$kafkalab" run ${OUT:+--out "$OUT"} ${args[@]+"${args[@]}"}
fi

bundled=(--backend auto) target=()
case ${TARGET:-} in
"") ;;
kfake) target+=(--backend kfake) ;;
*) target+=(--bootstrap "$TARGET") ;;
esac
[ -z "${CONFIG:-}" ] || target+=(--config "$CONFIG")
eval "bundled+=(${BUNDLED_ARGS:-}) target+=(${TARGET_ARGS:-})"
run() { "$kafkalab" run --suite compat ${args[@]+"${args[@]}"} "$@"; }
choose_out "results/lab-$(date -u +%Y%m%d-%H%M%S)"

# Mistakes are found now, not after the minutes of the bundled run.
{ run "${bundled[@]}" --dry-run && run "${target[@]}" --dry-run; } >/dev/null ||
	die "nothing was run. ARGS goes to both runs; BUNDLED_ARGS and TARGET_ARGS go to one"
"$kafkalab" probe "${target[@]}" >/dev/null || die "nothing was run, as the target could not be probed"

on_bundled=0 on_target=0 compared=0
run "${bundled[@]}" --out "$out/bundled" || on_bundled=$?
[ -f "$out/bundled/run.json" ] || exit 2
run "${target[@]}" --out "$out/target" || on_target=$?
[ -f "$out/target/run.json" ] || exit 2

compare() { "$kafkalab" compare "$out/bundled" "$out/target" ${KNOWN:+--known "$KNOWN"} "$@"; }
echo
compare || compared=$?
compare --format html >"$out/comparison.html" || true
compare --format markdown >"$out/comparison.md" || true
[ -s "$out/comparison.html" ] || die "the runs in $out could not be compared"
((compared != 1)) || echo "These differences are findings about the target, and do not fail the lab."
echo "Comparison: $out/comparison.html"

# What the target fails, or leaves inconclusive, is a finding. Only a broken lab counts.
only_broken() { case $1 in 0 | 1 | 3) echo 0 ;; *) echo 2 ;; esac }
exit "$(gravest "$on_bundled" "$(only_broken "$on_target")" "$(broke "$out/target")" "$(only_broken "$compared")")"
