#!/usr/bin/env bash
# `make test-dist`: installs this machine's archive from OUT (default dist) as a stranger
# would, and runs the core suite with it, or what ARGS names. See docs/contributing/releasing.md.

# shellcheck source=scripts/common.sh
source "$(dirname "$0")/common.sh"

dist=${OUT:-dist}
[ -f "$dist/SHA256SUMS" ] || die "there is no $dist/SHA256SUMS; run \`make dist\` first"
sum=(sha256sum)
command -v sha256sum >/dev/null || sum=(shasum -a 256)
(cd "$dist" && "${sum[@]}" -c SHA256SUMS) || die "the archives in $dist do not match their checksums; run \`make dist\` again"

platform=$(go env GOHOSTOS)-$(go env GOHOSTARCH)
name=$(sed -n "s/^.* \(kafkalab-.*-$platform\)\.tar\.gz\$/\1/p" "$dist/SHA256SUMS")
[ -n "$name" ] || die "$dist has no archive for $platform; run \`make dist PLATFORMS=host\`"
version=${name#kafkalab-}
version=${version%"-$platform"}

# Not in TMPDIR, which another user may be unable to enter.
room=$(mktemp -d /tmp/kafkalab-dist.XXXXXX)
trap 'rm -rf "$room"' EXIT
cp "$dist/$name.tar.gz" "$room"
mkdir "$room/home"
stranger=(env "KAFKALAB_HOME=$room/home")
if ((EUID == 0)); then
	# Maven's settings may name the only repository that this machine reaches.
	mkdir "$room/.m2"
	[ ! -f ~/.m2/settings.xml ] || cp ~/.m2/settings.xml "$room/.m2"
	chown -R nobody "$room"
	stranger=(setpriv --reuid nobody --regid "$(id -g nobody)" --clear-groups "${stranger[@]}"
		"HOME=$room" TMPDIR=/tmp "MAVEN_OPTS=${MAVEN_OPTS:-} -Duser.home=$room")
fi

cd "$room"
"${stranger[@]}" tar -xzf "$name.tar.gz"
for file in README.md docs/reference/install.md examples/bench/workload.yaml cluster/compose.yml; do
	[ -s "$name/$file" ] || die "the archive lacks $file"
done
grep -q librdkafka_vendor/LICENSES "$name/THIRD-PARTY-NOTICES.txt" || die "the archive lacks librdkafka's licences"
versions=$("${stranger[@]}" "$name/kafkalab" version)
echo "$versions"
grep -qxF "kafkalab $version" <<<"$versions" || die "the program does not call itself $version"
grep -q '^librdkafka [0-9]' <<<"$versions" || die "the program has no librdkafka"

"${stranger[@]}" "$name/kafkalab" run ${args[@]+"${args[@]}"} --out run
"${stranger[@]}" "$name/kafkalab" verify run >/dev/null
echo "$name works for $("${stranger[@]}" id -un)"
