#!/usr/bin/env bash
# Installs, on Debian or Ubuntu, the servers, drivers and programs that the tests use. Run it as root.
set -euo pipefail

packages=(
	build-essential
	chromium
	default-jre-headless
	fonts-dejavu-core
	libsqliteodbc
	mariadb-server
	maven
	odbc-mariadb
	odbc-postgresql
	postgresql
	python3-venv
	r-base-core
	shellcheck
	unixodbc
	unixodbc-dev
)

missing=()
for package in "${packages[@]}"; do
	dpkg-query -W -f '${Status}' "$package" 2>/dev/null | grep -q 'ok installed' || missing+=("$package")
done
if [ ${#missing[@]} -gt 0 ]; then
	apt-get update -qq
	DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "${missing[@]}"
fi
