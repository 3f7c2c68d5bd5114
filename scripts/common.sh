# shellcheck shell=bash
# shellcheck disable=SC2034 # The scripts that source this use its variables.
# What the scripts behind `make lab`, `make nightly`, `make baseline` and `make test-dist` share.
# They run in the project's root, once bin/kafkalab is built.

set -euo pipefail
# A pattern such as *kill* is for kafkalab to expand.
set -o noglob
# kafkalab cleans up after Ctrl-C and exits by itself, so bash would carry on.
trap 'exit 3' INT TERM HUP

kafkalab=$PWD/bin/kafkalab

die() {
	echo "${0##*/}: $*" >&2
	exit 2
}

# ARGS is split as the shell of a Make recipe would split it, quotes included.
args=()
eval "args=(${ARGS:-})"

# choose_out DEFAULT sets $out to a folder that holds nothing yet.
choose_out() {
	out=${OUT:-$1}
	[[ " ${ARGS:-}" != *" --out"[\ =]* ]] || die "give the folder as OUT=DIR, not as --out in ARGS"
	[ ! -e "$out" ] || [ -z "$(ls -A -- "$out")" ] || die "$out is not empty, and a run never overwrites anything; choose another OUT"
}

# broke RUN prints 2 if the lab broke anywhere in a run, and else 0. The run's exit
# status cannot tell, as a failure outranks that. The patterns match the indents too,
# so that a fact called error or outcome does not count.
broke() {
	if grep -qE '^( "error": |   "outcome": "error")' "$1/run.json"; then echo 2; else echo 0; fi
}

# gravest STATUS... prints the exit status that sums them up: a failure outranks
# a broken lab, which outranks an inconclusive result.
gravest() {
	local status worst=0
	for status in "$@"; do
		case $status in
		0) ;;
		1) worst=1 ;;
		3) ((worst != 0)) || worst=3 ;;
		*) ((worst == 1)) || worst=2 ;;
		esac
	done
	echo "$worst"
}
