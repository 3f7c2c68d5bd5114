#!/usr/bin/env bash
# `make nightly`: the whole catalogue, with its behaviour gated against the
# baseline, and its speed against PREVIOUS if that is given. See docs/guides/nightly.md.

# shellcheck source=scripts/common.sh
source "$(dirname "$0")/common.sh"

baseline=${BASELINE:-results/baseline}
# Ten a side can show a change in one metric of up to 4,618.
repeat=${REPEAT:-10}
choose_out "results/nightly-$(date -u +%Y%m%d-%H%M%S)"

compare=("$kafkalab" compare)
if [ -n "${KNOWN:-}" ] || [ -f "$baseline/known.yaml" ]; then
	compare+=(--known "${KNOWN:-$baseline/known.yaml}")
fi

# Mistakes are found now, not after hours.
"${compare[@]}" "$baseline" "$baseline" --gate behaviour >/dev/null ||
	die "nothing was run: $baseline cannot serve as a baseline. \`make baseline\` makes one"
# The baseline stands in for tonight's run. Any verdict will do, so long as there is one.
[ -z "${PREVIOUS:-}" ] || [ -n "$("${compare[@]}" "$PREVIOUS" "$baseline" --gate speed)" ] ||
	die "nothing was run: PREVIOUS=$PREVIOUS cannot be compared with"

# Patterns at the start of ARGS narrow the gate too, or all else would count as missing.
for word in ${args[@]+"${args[@]}"}; do
	[[ $word != -* ]] || break
	compare+=(--only "$word")
done

ran=0 behaviour=0 speed=0
"$kafkalab" run --suite all --repeat "$repeat" ${args[@]+"${args[@]}"} --out "$out" || ran=$?
[ -f "$out/run.json" ] || exit 2

# gate behaviour|speed BASE TITLE prints a comparison, saves it, and returns its status.
gate() {
	local command=("${compare[@]}" "$2" "$out" --gate "$1")
	printf '\n# %s\n\n' "$3" | tee -a "$out/summary.md"
	"${command[@]}" --format markdown >>"$out/summary.md" 2>&1
	"${command[@]}" --format html >"$out/$1.html" 2>/dev/null
	"${command[@]}"
}

gate behaviour "$baseline" "Behaviour against the baseline" || behaviour=$?
# The run knows nothing of known differences, so its failures stand only if one is not accepted.
if ((ran == 1)) && [[ $("${compare[@]}" "$baseline" "$out" --gate behaviour --format json) == *'"unaccepted_failures": 0'* ]]; then
	ran=$(broke "$out")
fi
if [ -n "${PREVIOUS:-}" ]; then
	gate speed "$PREVIOUS" "Speed against the previous run" || speed=$?
	# Unless the CPU was stolen, inconclusive means no metric to compare, or an unfinished run, which $ran tells.
	((speed != 3)) || grep -q 'CPU stolen' "$out/summary.md" || speed=0
else
	printf '\nSpeed was not gated: no PREVIOUS run was given.\n' | tee -a "$out/summary.md"
fi
echo "Summary: $out/summary.md"
exit "$(gravest "$ran" "$behaviour" "$speed")"
