#!/usr/bin/env bash
# usage: hpc/restart.sh LAUNCHER... quern COMMAND [INPUT...] -o PATH --checkpoint DIR [options]
# Starts a job again after a rank or a node has died, so that it goes on from its last save. It does
# so up to QUERN_RESTARTS times (5), after QUERN_RESTART_WAIT seconds (10). An error that quern
# reports would only come again, and ends it. Example:
#   hpc/restart.sh srun --mpi=pmix --kill-on-bad-exit quern yearly prices/ -o y.csv --checkpoint saved
set -euo pipefail

most_restarts=${QUERN_RESTARTS:-5}
pause=${QUERN_RESTART_WAIT:-10}

fail() {
  echo "restart.sh: $1" >&2
  exit "$2"
}

[[ $most_restarts$pause =~ ^[0-9]+$ ]] || fail "QUERN_RESTARTS and QUERN_RESTART_WAIT are whole numbers" 2
[[ " $* " == *" --checkpoint"[\ =]* || " $* " == *" --config"[\ =]* ]] ||
  fail "the job needs --checkpoint DIR, or it would start over" 2

# A job that resumes writes all its rows, so only what the last try prints is passed on.
folder=$(mktemp --directory)
trap 'rm -r "$folder"' EXIT
mkfifo "$folder/messages"

job=
is_cancelled=false
trap 'is_cancelled=true; [[ -z $job ]] || kill -TERM "$job" 2>/dev/null' TERM INT
trap 'is_cancelled=true; [[ -z $job ]] || kill -USR1 "$job" 2>/dev/null' USR1

for ((restarts = 0; ; ++restarts)); do
  tee "$folder/log" <"$folder/messages" >&2 &
  printer=$!
  "$@" >"$folder/output" 2>"$folder/messages" &
  job=$!
  # A signal ends a wait early.
  while status=0 && { wait "$job" || status=$?; } && kill -0 "$job" 2>/dev/null; do :; done
  job=
  # A rank that has outlived its launcher may hold the pipe open.
  timeout 5 tail --pid="$printer" --sleep-interval=0.05 --follow /dev/null || kill "$printer" || true

  if ((status == 0)); then
    cat "$folder/output"
    exit 0
  elif $is_cancelled || ((status == 126 || status == 127)); then
    exit "$status"
  elif ((status == 1 || status == 2)) && grep -v 'has not answered' "$folder/log" | grep '^quern: ' >/dev/null; then
    exit "$status"
  elif ((restarts >= most_restarts)); then
    fail "the job has died $((restarts + 1)) times, and is not started again" "$status"
  fi
  echo "restart.sh: the job died with status $status; restart $((restarts + 1)) of $most_restarts follows" >&2
  sleep "$pause"
  ! $is_cancelled || exit "$status"
done
