#!/usr/bin/env bash
# usage: hpc/simulate.sh ["RANKS..."] [aggregation] [sort]
# Runs quern itself on simulated ranks, under SimGrid's SMPI, and prints how it scales when each rank
# has the same work. The default, "16 1024", needs 20 GiB of memory.
#
# Each rank is a node with one core of this machine, which computes for real, one rank after another.
# The nodes hang on one switch that never blocks. Each reads at the speed of the page cache here, and
# writes 2 GB a second. The output is compressed, to fit this machine. MPI's start is left out.
# The last column, this machine's time for a rank, shows whether its speed has moved between rows.
# AGGREGATION_MB and SORT_MB set the input of a rank.
set -euo pipefail

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
build=${QUERN_BUILD:-$root/build}
read -ra counts <<<"${1:-16 1024}"
jobs=("${@:2}")
((${#jobs[@]} > 0)) || jobs=(aggregation sort)
bandwidth=12.5GBps latency=1us seconds_per_message=2e-6
symbols=1000

type -P smpirun >/dev/null || { echo "simulate.sh: run hpc/setup.sh --tests, for SimGrid" >&2 && exit 1; }
cmake "$build" >/dev/null && cmake --build "$build" --target quern quern_simulated >/dev/null
folder=$(mktemp --directory)
trap 'rm -r "$folder"' EXIT
cd "$folder"

# The ranks share the globals of one process, as quern keeps nothing of a job there.
simulate() {
  local ranks=$1
  cat >platform.xml <<END
<?xml version="1.0"?>
<!DOCTYPE platform SYSTEM "https://simgrid.org/simgrid.dtd">
<platform version="4.1">
  <cluster id="all" prefix="node" suffix="" radical="0-$((ranks - 1))" speed="1Gf"
           bw="$bandwidth" lat="$latency" sharing_policy="SPLITDUPLEX"/>
</platform>
END
  seq --format node%.0f 0 $((ranks - 1)) >hosts
  local setting settings=()
  for setting in contexts/stack-size:1024 smpi/privatization:no \
    smpi/host-speed:1Gf smpi/cpu-threshold:1e-5 smpi/test:0 smpi/wtime:0 \
    smpi/bw-factor:0:1 smpi/lat-factor:0:1 "smpi/ois:0:$seconds_per_message:0" \
    smpi/send-is-detached-thresh:0 network/crosstraffic:0; do
    settings+=("--cfg=$setting")
  done
  # They share a heap too. glibc's would slow down with their number, and give pages back.
  LD_PRELOAD=libjemalloc.so.2 \
    MALLOC_CONF=narenas:1,dirty_decay_ms:-1,oversize_threshold:0,lg_extent_max_active_fit:40 \
    QUERN_SIMULATED_HEAP_MB=$((heap_mb * ranks)) PMI_RANK=0 QUERN_RANK_TIMEOUT=0 \
    smpirun -np "$ranks" \
    -platform platform.xml -hostfile hosts "${settings[@]}" \
    "$build/quern_simulated.so" "${@:2}" --threads 1 --quiet 2>log >&2 ||
    { grep -v "/INFO] " log | head -n 20 >&2; exit 1; }
  sed -n 's/^The ranks took \([0-9.]*\) seconds, and \([0-9.]*\) real ones$/\1 \2/p' log
}

# The ranks have equal inputs, and a float times a power of two is exact.
expected_aggregation() {
  local factor=$(($1 & -$1)) parts=(parts/*) each select=
  for each in "count(*)" "sum(open)" "sum(close)"; do select+=",$each * $factor as \"$each\""; done
  "$build/quern" query "${parts[@]::$1/factor}" "${steps[@]::2}" --select "${select#,}" --quiet
}

expected_sort() {
  "$build/quern" query parts "${steps[@]::4}" --quiet
}

printf '%-12s %6s %9s %18s %11s %20s\n' job ranks "input GB" "simulated seconds" efficiency \
  "real seconds a rank"
for job in "${jobs[@]}"; do
  # smpirun would split a word at its spaces.
  case $job in
    aggregation)
      megabytes=${AGGREGATION_MB:-768} heap_mb=6
      steps=(--group-by "symbol,year(date)" --select "count(*),sum(open),sum(close)" --memory 256M)
      ;;
    sort)
      megabytes=${SORT_MB:-14} heap_mb=16
      # The ranks' files are copies. A file's number keeps their keys apart, as repeats cost less.
      key="close*volume*(1+file_stem()::int64/1e6)"
      steps=(--select "symbol,$key" --order-by "$key" --memory 256M)
      ;;
    *) echo "simulate.sh: the jobs are aggregation and sort, not $job" >&2 && exit 2 ;;
  esac
  "$build/quern" generate prices --symbols "$symbols" --days $((megabytes * 17500 / symbols)) \
    --order date -o part.csv --quiet
  first=
  for ranks in "${counts[@]}"; do
    rm -rf parts result.csv.zst && mkdir parts
    seq --format parts/%04.0f.csv "$ranks" | xargs --max-args=1 ln part.csv
    times=$(simulate "$ranks" query parts "${steps[@]}" -o result.csv.zst)
    "expected_$job" "$ranks" | cmp - <(zstdcat result.csv.zst)
    read -r seconds real <<<"$times"
    first=${first:-$seconds}
    awk -v job="$job" -v ranks="$ranks" -v bytes="$(stat --format %s part.csv)" -v first="$first" \
      -v seconds="$seconds" -v real="$real" 'BEGIN {
        printf "%-12s %6d %9.1f %18.3f %10.0f%% %20.3f\n", job, ranks, ranks * bytes / 1e9, seconds,
          100 * first / seconds, real / ranks }'
  done
done
