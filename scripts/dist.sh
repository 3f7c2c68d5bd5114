#!/usr/bin/env bash
# `make dist`: builds an archive for each of PLATFORMS, and their checksums, in OUT
# (default dist). VERSION defaults to what git says. See docs/contributing/releasing.md.
set -euo pipefail
cd "$(dirname "$0")/.."

die() {
	echo "dist.sh: $*" >&2
	exit 2
}

host=$(go env GOHOSTOS)/$(go env GOHOSTARCH)
read -ra platforms <<<"$(tr , ' ' <<<"${PLATFORMS:-linux/amd64 linux/arm64 darwin/amd64 darwin/arm64}")"
for platform in "${platforms[@]}"; do
	[[ $platform =~ ^(host|(linux|darwin)/[a-z0-9]+)$ ]] || die "PLATFORMS takes host, linux/ARCH and darwin/ARCH, and not $platform"
done
git rev-parse --git-dir >/dev/null || die "a release is built from a git checkout"
version=${VERSION:-$(git describe --tags --always --dirty)}
[[ $version =~ ^[0-9A-Za-z][0-9A-Za-z.+-]*$ ]] || die "VERSION takes letters, digits, dots, + and -, as in v1.2.0, and not $version"

out=${OUT:-dist}
mkdir -p "$out"
stage=$(mktemp -d)
trap 'rm -rf "$stage"' EXIT

# notice TITLE FILE
notice() {
	printf '\n======== %s ========\n\n' "$1"
	cat "$2"
}

# notices prints the licences of all that is linked for the platform in the environment.
notices() {
	local goroot linked module dir files file
	echo "kafkalab contains the following software, under these terms."
	goroot=$(go env GOROOT)
	# Some distributions move Go's licence, and golang.org/x has the same one.
	[ -f "$goroot/LICENSE" ] || goroot=$(go list -m -f '{{.Dir}}' golang.org/x/sys)
	notice "Go $(go env GOVERSION)" "$goroot/LICENSE"
	notice Chart.js harness/internal/report/chart/third_party/chart.js/LICENSE.md
	linked=$(go list -deps -f '{{with .Module}}{{if not .Main}}{{.Path}}@{{.Version}} {{.Dir}}{{end}}{{end}}' ./cmd/kafkalab | sort -u)
	while read -r module dir; do
		# A module may carry others' code, as confluent-kafka-go does librdkafka.
		files=$(cd "$dir" && find . -type f \( -iname '*licen[cs]e*' -o -iname 'copying*' -o -iname 'notice*' -o -name PATENTS \) \
			! -name '*.go' ! -path '*/testdata/*' ! -path '*/.*' | sort)
		[ -n "$files" ] || die "$module has no licence file; find out its terms before shipping it"
		while read -r file; do
			notice "$module: ${file#./}" "$dir/$file"
		done <<<"$files"
	done <<<"$linked"
}

archives=()
for platform in "${platforms[@]}"; do
	[ "$platform" != host ] || platform=$host
	export GOOS=${platform%/*} GOARCH=${platform#*/} CGO_ENABLED=1
	name=kafkalab-$version-$GOOS-$GOARCH
	# librdkafka needs a C compiler for the platform.
	[ "$platform" = "$host" ] || CGO_ENABLED=0 name=$name-no-librdkafka
	echo "building $name" >&2
	mkdir "$stage/$name"
	notices >"$stage/$name/THIRD-PARTY-NOTICES.txt"
	go build -trimpath -ldflags "-s -w -X kafkalab/harness/internal/setup.release=$version" -o "$stage/$name/kafkalab" ./cmd/kafkalab
	# Only what git tracks: a user's own files may lie among the examples.
	git ls-files -z README.md 'LICEN[CS]E*' docs examples cluster | tar -c --null -T - | tar -x -C "$stage/$name"
	chmod -R u+w,go-w,a+rX "$stage/$name"
	# bsdtar, which macOS has, got --owner only in 3.6.
	owner=(--owner=0 --group=0)
	[[ $(tar --version) != *bsdtar* ]] || owner=(--uid 0 --gid 0)
	tar -c -z "${owner[@]}" --numeric-owner -f "$out/$name.tar.gz" -C "$stage" "$name"
	archives+=("$name.tar.gz")
done

sum=(sha256sum)
command -v sha256sum >/dev/null || sum=(shasum -a 256)
(cd "$out" && "${sum[@]}" "${archives[@]}" | tee SHA256SUMS)
