#!/usr/bin/env bash
# Each symbol's beta over the last 252 days, against an index that weighs all symbols equally.
# Needs quern on the PATH. It prints rolling_beta.out.
set -euo pipefail
folder=$(mktemp -d)
trap 'rm -rf "$folder"' EXIT
cd "$folder"
quern generate prices --symbols 50 --days 2600 -o prices.csv --quiet

quern changes prices.csv -o changes.csv --quiet
quern query changes.csv --group-by date --select 'mean(return) as market' -o index.csv --quiet
quern query changes.csv --join index.csv --on date --over symbol --along date \
  --select 'symbol, date, round(moving_beta(return, market, 252), 3) as beta' \
  --order-by 'date desc, beta desc' --limit 10 --output-format pretty --quiet
