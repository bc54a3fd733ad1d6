#!/usr/bin/env bash
# Builds the release archives and their checksums in dist/: dist.sh VERSION [OS/ARCH]...
set -euo pipefail

cd "$(dirname "$0")/.."
version=$1
shift
[ $# -gt 0 ] || set -- linux/amd64 linux/arm64 darwin/amd64 darwin/arm64 windows/amd64 windows/arm64
rm -rf dist
mkdir dist

# notices prints the licence files of Go and of every module in the program.
notices() {
	{
		echo "Go $(go env GOROOT)"
		go list -deps -f '{{with .Module}}{{if not .Main}}{{.Path}}@{{.Version}} {{.Dir}}{{end}}{{end}}' ./cmd/rowmill | sort -u
	} | while read -r module folder; do
		found=$(find "$folder" -maxdepth 1 -type f \( -iname 'licen[cs]e*' -o -iname 'copying*' -o -iname 'notice*' \) | sort)
		[ -n "$found" ] || echo "dist: $module has no licence file" >&2
		printf '==== %s ====\n\n' "$module"
		while read -r file; do [ -z "$file" ] || cat "$file"; done <<<"$found"
		echo
	done
}

for target; do
	export GOOS=${target%/*} GOARCH=${target#*/} CGO_ENABLED=0
	# Only a cgo host can load compiled cells, and cgo needs this machine's own C compiler.
	if [ "$target" = linux/amd64 ] && [ "$(go env GOHOSTOS)/$(go env GOHOSTARCH)" = linux/amd64 ]; then CGO_ENABLED=1; fi
	name=rowmill-$version-$GOOS-$GOARCH
	mkdir -p "dist/$name/notebooks"
	go build -trimpath -ldflags "-w -X main.version=$version" -o "dist/$name/" ./cmd/rowmill
	cp -R README.md CHANGELOG.md docs "dist/$name/"
	cp -R notebooks/*.ipynb notebooks/data "dist/$name/notebooks/"
	notices >"dist/$name/THIRD-PARTY-NOTICES.txt"
	if [ "$GOOS" = windows ]; then
		(cd dist && python3 -m zipfile -c "$name.zip" "$name")
	else
		tar -C dist -czf "dist/$name.tar.gz" "$name"
	fi
	rm -r "dist/${name:?}"
done
cd dist
if command -v sha256sum >/dev/null; then sha256sum rowmill-*; else shasum -a 256 rowmill-*; fi | tee SHA256SUMS
