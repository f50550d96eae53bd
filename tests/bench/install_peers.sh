#!/usr/bin/env bash
# usage: tests/bench/install_peers.sh [--clusters] [FOLDER]
# Installs or updates Polars, DuckDB and pandas from conda-forge, in a folder outside the project, and
# prints the path of the Python that has them. With --clusters it adds Spark and Dask.
set -euo pipefail

packages=(python polars python-duckdb pandas)
name=peers
if [[ ${1:-} == --clusters ]]; then
  packages+=(pyspark openjdk=17 dask pyarrow) name=cluster-peers
  shift
fi
folder=${1:-${XDG_CACHE_HOME:-$HOME/.cache}/quern/$name}
if ! command -v micromamba >/dev/null; then
  echo "install_peers.sh: micromamba is not on the PATH" >&2
  echo "  install it, or give run.py --python with a Python that has polars, duckdb and pandas" >&2
  exit 1
fi

action=create
if [[ -d $folder/conda-meta ]]; then action=update; fi
micromamba "$action" --yes --quiet --prefix "$folder" --override-channels --channel conda-forge \
  "${packages[@]}" >&2
echo "$folder/bin/python"
