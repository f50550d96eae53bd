#!/usr/bin/env bash
# usage: hpc/simulate.sh ["RANKS..."] [aggregation] [sort]
# Runs quern itself on simulated ranks, under SimGrid's SMPI, and prints how it scales when each rank
# has the same work. The default, "16 1024", needs 20 GiB of memory.
#
# Each rank is a node with one core of this machine, which computes for real, one rank after another.
# The nodes hang on one switch that never blocks. Each reads at the speed of the page cache here, and
# writes 2 GB a second. The output is compressed, to fit this machine. MPI's start is left out.
# As this machine's speed may move, the first count runs over and over on a second core beside each
# later one, whose efficiency is against those runs.
# AGGREGATION_MB and SORT_MB set the input of a rank.
set -euo pipefail

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
build=${QUERN_BUILD:-$root/build}
read -ra counts <<<"${1:-16 1024}"
jobs=("${@:2}")
((${#jobs[@]} > 0)) || jobs=(aggregation sort)
bandwidth=12.5GBps latency=1us seconds_per_message=2e-6
symbols=1000

((${#counts[@]} > 1)) || { echo "simulate.sh: give two counts of ranks or more" >&2 && exit 2; }
type -P smpirun >/dev/null || { echo "simulate.sh: run hpc/setup.sh --tests, for SimGrid" >&2 && exit 1; }
cmake "$build" >/dev/null && cmake --build "$build" --target quern quern_simulated >/dev/null
folder=$(mktemp --directory)
many= # the process group of a run in the background
trap '[[ -z $many ]] || kill -- "-$many" 2>/dev/null || true; wait; rm -r "$folder"' EXIT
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
    { grep -v -e "/INFO] " -e "The heap is warm" log | head -n 20 >&2; exit 1; }
  sed -n 's/^The ranks took \([0-9.]*\) seconds$/\1/p' log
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

# A folder with a file for each rank.
prepare() {
  rm -rf "$1" && mkdir -p "$1/parts"
  seq --format "$1/parts/%04.0f.csv" "$2" | xargs --max-args=1 ln part.csv
}

run_in() (
  cd "$1"
  simulate "$2" query parts "${steps[@]}" -o result.csv.zst >>seconds
  zstdcat result.csv.zst | cksum >>sums
)

# The last run's bytes, and that all runs had the same.
check_in() (
  cd "$1"
  cmp <(uniq sums) <(tail -n 1 sums)
  "expected_$job" "$2" | cmp - <(zstdcat result.csv.zst)
)

report() {
  sort --general-numeric-sort few/seconds |
    awk -v job="$job" -v few="${counts[0]}" -v many="$1" -v seconds="$(<many/seconds)" \
      -v bytes="$(stat --format %s part.csv)" '{ all[NR] = $1; sum += $1 } END {
        median = (all[int((NR + 1) / 2)] + all[int(NR / 2) + 1]) / 2
        printf "%s of %.0f MB a rank: %d ranks %.3f to %.3f s in %d runs; %d ranks %.3f s\n",
          job, bytes / 1e6, few, all[1], all[NR], NR, many, seconds
        printf "  %.1f%% efficient against their mean, %.1f%% against their median\n",
          100 * sum / NR / seconds, 100 * median / seconds }'
}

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
  for ranks in "${counts[@]:1}"; do
    prepare few "${counts[0]}"
    prepare many "$ranks"
    set -m
    run_in many "$ranks" </dev/null &
    many=$!
    set +m
    while kill -0 "$many" 2>/dev/null && ! grep -qs "The heap is warm" many/log; do sleep 0.1; done
    run_in few "${counts[0]}"
    while kill -0 "$many" 2>/dev/null; do run_in few "${counts[0]}"; done
    wait "$many"
    many=
    check_in few "${counts[0]}"
    check_in many "$ranks"
    report "$ranks"
  done
done
