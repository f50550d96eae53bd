#!/usr/bin/env bash
# The latest days on which a 50-day mean crossed the 200-day mean.
# Needs quern on the PATH. It prints crossover.out.
set -euo pipefail
folder=$(mktemp -d)
trap 'rm -rf "$folder"' EXIT
cd "$folder"
quern generate prices --symbols 50 --days 2600 -o prices.csv --quiet

quern query prices.csv --over symbol --along date --quiet \
  --select 'symbol, date, adj_close,
            moving_mean(adj_close, 50) > moving_mean(adj_close, 200) as is_above' |
  quern query - --over symbol --along date --quiet \
    --select "symbol, date, adj_close, case when is_above = lag(is_above) then null
              when is_above then 'buy' when lag(is_above) then 'sell' end as signal" \
    --having 'signal is not null' --order-by 'date desc' --limit 10 --output-format pretty
