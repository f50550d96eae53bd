#!/usr/bin/env bash
# usage: tests/bench/install_peers.sh [FOLDER]
# Installs or updates Polars and DuckDB from conda-forge, in a folder outside the project, and
# prints the path of the Python that has them.
set -euo pipefail

folder=${1:-${XDG_CACHE_HOME:-$HOME/.cache}/quern/peers}
if ! command -v micromamba >/dev/null; then
  echo "install_peers.sh: micromamba is not on the PATH" >&2
  echo "  install it, or give run.py --python with a Python that has polars and duckdb" >&2
  exit 1
fi

action=create
if [[ -d $folder/conda-meta ]]; then action=update; fi
micromamba "$action" --yes --quiet --prefix "$folder" --override-channels --channel conda-forge \
  python polars python-duckdb >&2
echo "$folder/bin/python"
