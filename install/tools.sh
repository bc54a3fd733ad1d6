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
