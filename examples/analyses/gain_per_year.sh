#!/usr/bin/env bash
# One symbol's gain in each year.
# Needs quern on the PATH. It prints gain_per_year.out.
set -euo pipefail
folder=$(mktemp -d)
trap 'rm -rf "$folder"' EXIT
cd "$folder"
quern generate prices --symbols 50 --days 2600 -o prices.csv --quiet

symbol=$(quern query prices.csv --select 'min(symbol)' --quiet | tail -n 1)
quern yearly prices.csv --symbols "$symbol" --output-format pretty --quiet
