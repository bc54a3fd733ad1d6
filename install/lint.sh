#!/usr/bin/env bash
# Runs every linter over the whole tree.
set -euo pipefail

cd "$(dirname "$0")/.."
install/tools.sh
cache=${ROWMILL_TOOLS:-$HOME/.cache/rowmill-dev}
golangci_version=v2.15.0
golangci=$cache/golangci-lint-$golangci_version
[ -x "$golangci/golangci-lint" ] ||
	GOBIN=$golangci go install "github.com/golangci/golangci-lint/v2/cmd/golangci-lint@$golangci_version"

unformatted=$(gofmt -l .)
if [ -n "$unformatted" ]; then
	echo "gofmt would change: $unformatted"
	exit 1
fi
go vet ./...
"$golangci/golangci-lint" run ./...

"$cache/venv/bin/ruff" check --quiet --no-cache .
# Each folder is checked by itself, because its scripts are top-level modules.
git ls-files '*.py' | grep -v /testdata/ | xargs -n1 dirname | sort -u | while read -r folder; do
	MYPYPATH=bench/internal/harness "$cache/venv/bin/mypy" --cache-dir "$cache/mypy" --no-error-summary "$folder"/*.py
done
git ls-files -z '*.sh' .ci/run | xargs -0 shellcheck
