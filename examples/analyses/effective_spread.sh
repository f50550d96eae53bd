#!/usr/bin/env bash
# What trading cost: twice a trade's distance from the middle of the quote before it, in basis
# points and weighted by size, beside the quoted spread.
# Needs quern on the PATH. It prints effective_spread.out.
set -euo pipefail
folder=$(mktemp -d)
trap 'rm -rf "$folder"' EXIT
cd "$folder"
quern generate trades --symbols 50 --days 1 -o trades.csv --quiet
quern generate quotes --symbols 50 --days 1 -o quotes.csv --quiet

quern asof trades.csv --quotes quotes.csv --strict --tolerance 1m --quiet |
  quern query - --group-by symbol --select 'count(bid) as trades,
      round(weighted_mean(4e4 * abs(price / (bid + ask) - 0.5), size), 1) as effective,
      round(weighted_mean(2e4 * (ask - bid) / (bid + ask), size), 1) as quoted' \
    --order-by 'trades desc' --limit 5 --output-format pretty --quiet
