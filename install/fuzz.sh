#!/usr/bin/env bash
# Runs every fuzz target in turn, each for the given time: fuzz.sh 10m
set -euo pipefail

cd "$(dirname "$0")/.."
git grep -o '^func Fuzz[A-Za-z]*' -- '*_test.go' | while IFS=': ' read -r file _ target; do
	go test "./$(dirname "$file")" -run '^$' -fuzz "^$target\$" -fuzztime "$1"
done
