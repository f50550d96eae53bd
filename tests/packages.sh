#!/usr/bin/env bash
# usage: tests/packages.sh [wheel] [git] [conda]
# Builds the committed tree in each of those ways, by default in all, installs it in a fresh
# environment outside the checkout, and runs a job there. It needs micromamba.
set -euo pipefail
root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"
git clone --quiet "$root" source

create() {
  micromamba create --quiet --yes --prefix "$work/$1" "${@:2}" --channel conda-forge
}

try_out() {
  "$1/bin/quern" generate prices -o prices.csv --quiet
  "$1/bin/quern" yearly prices.csv -o by_command.csv --quiet
  "$1/bin/python" -c "import quern; print(quern.stocks.yearly('prices.csv').write('by_python.csv'))"
  cmp by_command.csv by_python.csv
  rm by_*.csv
  echo "$1 works"
}

ways=("$@")
(($# > 0)) || ways=(wheel git conda)
for way in "${ways[@]}"; do
  case $way in
    wheel)
      create builder python pip pybind11 scikit-build-core
      builder/bin/pip wheel --quiet --no-build-isolation --no-index ./source
      create wheel python pip
      wheel/bin/pip install --quiet --no-index quern-*.whl
      ;;
    git)
      create git python pip pybind11 scikit-build-core
      git/bin/pip install --quiet --no-build-isolation --no-index "git+file://$work/source"
      ;;
    conda)
      create rattler rattler-build patchelf
      PATH=$work/rattler/bin:$PATH rattler-build build --recipe source/hpc/conda --output-dir channel
      create conda quern --channel "$work/channel"
      ;;
    *) echo "there is no way called $way" >&2 && exit 2 ;;
  esac
  try_out "$way"
done
