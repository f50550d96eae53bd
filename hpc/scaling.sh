#!/usr/bin/env bash
# usage: hpc/scaling.sh "RANKS..." COMMAND [INPUT...] [options]
# Runs a job that takes -o on each number of ranks, checks that all give the same bytes, and prints what each
# cost. Run it inside an allocation, from a folder that all nodes share. LAUNCHER is what comes
# before the number of ranks. Example: hpc/scaling.sh "1 2 4 8" yearly prices/ --threads 16
set -euo pipefail

read -ra counts <<<"${1:?name the numbers of ranks, as in \"1 2 4\"}"
shift
usual="mpirun --bind-to none -n"
if [[ -n ${SLURM_JOB_ID:-} ]]; then
  usual="srun --mpi=pmix --kill-on-bad-exit --cpus-per-task=${SLURM_CPUS_PER_TASK:-1} -n"
fi
read -ra launcher <<<"${LAUNCHER:-$usual}"
folder=$(mktemp --directory ./scaling-XXXXXX)
trap 'rm -r "$folder"' EXIT

printf '%6s %9s %9s %14s %14s %14s\n' ranks seconds speed-up "MB sent/rank" messages/rank "peak MB"
for ranks in "${counts[@]}"; do
  "${launcher[@]}" "$ranks" quern "$@" -o "$folder/last.csv" --stats 2>"$folder/$ranks" ||
    { cat "$folder/$ranks" >&2 && exit 1; }
  grep ^warning "$folder/$ranks" >&2 || true
  if [[ -e $folder/first.csv ]]; then
    cmp "$folder/first.csv" "$folder/last.csv"
  else
    mv "$folder/last.csv" "$folder/first.csv"
  fi
  # A phase's name may have spaces, so the columns of --stats are counted from the right.
  awk -v ranks="$ranks" -v first="$folder/${counts[0]}" '
    function mb(value, unit) { return value * 1024 ^ (index("BKMGT", substr(unit, 1, 1)) - 1) / 1e6 }
    FNR == 1 { ++file; in_table = 0 }
    in_table && NF >= 13 {
      if (file == 1) { base += $(NF - 11); next }
      gsub(",", "", $NF)
      seconds += $(NF - 11); sent += mb($(NF - 7), $(NF - 6)); messages += $NF
      peak = mb($(NF - 3), $(NF - 2))
    }
    $1 == "phase" { in_table = 1 }
    END {
      printf "%6d %9.2f %9.2f %14.2f %14d %14d\n", ranks, seconds, (seconds > 0 ? base / seconds : 1),
        sent / ranks, messages / ranks, peak
    }' "$folder/${counts[0]}" "$folder/$ranks"
done
