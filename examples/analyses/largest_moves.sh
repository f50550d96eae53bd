#!/usr/bin/env bash
# The ten largest daily moves, up or down.
# Needs quern on the PATH. It prints largest_moves.out.
set -euo pipefail
folder=$(mktemp -d)
trap 'rm -rf "$folder"' EXIT
cd "$folder"
quern generate prices --symbols 50 --days 2600 -o prices.csv --quiet

quern changes prices.csv --quiet |
  quern query - --select 'symbol, date, close, round(100 * return, 2) as percent' \
    --order-by 'abs(percent) desc' --limit 10 --output-format pretty --quiet
