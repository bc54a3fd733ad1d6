#!/usr/bin/env bash
# Fills a private cache with what the tests and benchmarks use, as far as that needs no root.
# The cache is $ROWMILL_TOOLS, or else ~/.cache/rowmill-dev.
set -euo pipefail

here=$(cd "$(dirname "$0")" && pwd)
cache=${ROWMILL_TOOLS:-$HOME/.cache/rowmill-dev}
mkdir -p "$cache"

if ! cmp -s "$here/requirements.txt" "$cache/requirements.txt"; then
	[ -x "$cache/venv/bin/pip" ] || python3 -m venv "$cache/venv"
	"$cache/venv/bin/pip" install --quiet --disable-pip-version-check -r "$here/requirements.txt"
	cp "$here/requirements.txt" "$cache/requirements.txt"
fi

# Apache Hive's server. The jars that are left out would take the place of classes in the others.
if ! cmp -s "$here/hive/pom.xml" "$cache/hive/pom.xml"; then
	rm -rf "$cache/hive"
	mvn --batch-mode --quiet --file "$here/hive/pom.xml" dependency:copy-dependencies -DoutputDirectory="$cache/hive/lib" \
		-DincludeScope=runtime -DexcludeArtifactIds=hadoop-client-api,slf4j-reload4j
	cp "$here/hive/pom.xml" "$cache/hive/pom.xml"
fi
