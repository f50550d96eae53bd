#!/usr/bin/env bash
# usage: momentum.sh [PLOT]
# A momentum study, from a vendor's raw files to its plot: do last year's winners go on winning?
# Needs quern on the PATH. It prints momentum.out. These made-up prices have no memory, so they do not.
set -euo pipefail
folder=$(mktemp -d)
trap 'rm -rf "$folder"' EXIT
plot=$(realpath "${1:-$folder/momentum.png}")
cd "$folder"

# What a vendor might send: files such as ABEX_2003.csv, of which some split 2:1 in 2003, and the actions.
quern generate prices --symbols 200 --days 1560 -o made-up.csv --quiet
quern query made-up.csv --file-per name -o vendor --quiet --select "
  symbol || '_' || year(date) as name, format_time(date, 'd MMM yyyy') as \"Date\",
  close * if(symbol < 'F' and date < '2003-06-02', 2, 1) as \"Close\", volume as \"Volume\""
quern query made-up.csv -o actions.csv --quiet --where "date = '2003-06-02'" --select "
  symbol as \"Ticker\", date as \"Ex-Date\", if(symbol < 'F', '2:1', '') as \"Split\",
  round(close / 50, 2) as \"Dividend\""

echo "Jumps in the raw closes, and in the adjusted ones:"
count_jumps() { quern query - --select 'sum(jumps) as jumps' --output-format pretty --quiet; }
quern check vendor --symbol-from '{symbol}_*.csv' --fail duplicates,not_positive --quiet | count_jumps
quern adjust vendor --symbol-from '{symbol}_*.csv' --actions actions.csv -o adjusted.parquet --quiet
quern check adjusted.parquet --quiet | count_jumps

echo "Fifths by the return of the last year but its last month, among stocks that cost over 5:"
quern portfolios adjusted.parquet --signal "lag(close, '1mo') / lag(close, '12mo')" --groups 5 \
  --among 'close / factor > 5' --lost-return -0.3 -o groups.csv --plot "$plot" --quiet
quern risk groups.csv --role symbol=group --periods 12 --output-format pretty --quiet
