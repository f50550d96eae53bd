#!/usr/bin/env bash
# Installs what is missing, builds quern, runs one job with threads and with MPI ranks, and draws.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."

hpc/setup.sh
hpc/build.sh -DBUILD_TESTING=OFF

folder=build/quickstart
mkdir -p "$folder"

show() {
  printf '\n$ %s\n' "$*"
  "$@"
}

# Open MPI refuses to run as root, as in a container, unless it is told twice.
if ((EUID == 0)); then
  export OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1
fi

show build/quern generate prices --symbols 500 --days 2500 -o "$folder/prices.csv"
show build/quern yearly "$folder/prices.csv" --threads 2 -o "$folder/threads.csv"
show head -n 6 "$folder/threads.csv"

# --oversubscribe allows more ranks than cores, and --bind-to none leaves their threads free.
show mpirun -n 3 --oversubscribe --bind-to none \
  build/quern yearly "$folder/prices.csv" -o "$folder/ranks.csv"
show cmp "$folder/threads.csv" "$folder/ranks.csv"
echo "Two threads and three ranks wrote the same bytes."

show build/quern moving "$folder/prices.csv" --window 60 --symbols ABEX --from 2005-01-01 \
  -o "$folder/moving.csv" --plot "$folder/moving.png"
