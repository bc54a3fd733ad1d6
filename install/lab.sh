#!/usr/bin/env bash
# Registers the kernel and opens JupyterLab on a folder: lab.sh ROWMILL FOLDER [JUPYTER OPTION]...
# Without a JupyterLab on the PATH, it installs one in a private environment.
set -euo pipefail

rowmill=$1
folder=$2
shift 2

if command -v jupyter-lab >/dev/null; then
	"$rowmill" install
	exec jupyter-lab --notebook-dir "$folder" "$@"
fi

private=${ROWMILL_TOOLS:-$HOME/.cache/rowmill-dev}/lab
if [ ! -x "$private/bin/jupyter-lab" ]; then
	echo "Installing JupyterLab in $private"
	python3 -m venv "$private"
	"$private/bin/pip" install --quiet --disable-pip-version-check jupyterlab jupyterlab_widgets
fi
"$rowmill" install --prefix "$private"
exec "$private/bin/jupyter-lab" --notebook-dir "$folder" "$@"
