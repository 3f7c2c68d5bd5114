#!/usr/bin/env bash
# Checks the Java source's format, and compiles it with Error Prone and every warning as an error. --fix formats it first.
set -euo pipefail
cd "$(dirname "$0")/.."

driver=harness/internal/kafka/driver/java
built=bin/tools/java

# fetch POM FOLDER. The copy of the pom is made last, and so marks a finished fetch.
fetch() {
	cmp -s "$1" "$2/pom.xml" && return
	rm -rf "$2"
	mvn --batch-mode --quiet --file "$1" dependency:copy-dependencies -DoutputDirectory="$PWD/$2"
	cp "$1" "$2/"
}
fetch scripts/java-tools/pom.xml $built/tools
fetch $driver/pom.xml $built/libs

# Both tools work on javac's own classes.
opens=()
for package in api code comp file main model parser processing tree util; do
	opens+=("--add-opens=jdk.compiler/com.sun.tools.javac.$package=ALL-UNNAMED")
done
sources=("$driver"/src/*.java scripts/oracles/java/*.java)
format() {
	java "${opens[@]}" -cp "$built/tools/*" com.palantir.javaformat.java.Main --palantir --skip-reflowing-long-strings "$@" \
		"${sources[@]}" examples/chaos/*/src/main/java/example/*.java
}

[ "${1:-}" != --fix ] || format --replace
format --dry-run --set-exit-if-changed || { echo "those files are not formatted; run $0 --fix" >&2; exit 1; }

tools=$(printf '%s:' "$built"/tools/*.jar)
# The oracle is a single file, which Java runs without a package.
javac "${opens[@]/#/-J}" -Xlint:all -Werror -XDcompilePolicy=simple --should-stop=ifError=FLOW -processorpath "${tools%:}" \
	'-Xplugin:ErrorProne -Xep:DefaultPackage:OFF' -cp "$built/libs/*" -d $built/classes "${sources[@]}"
