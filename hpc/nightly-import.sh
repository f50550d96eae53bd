#!/usr/bin/env bash
# usage: hpc/nightly-import.sh JOB.toml
# Runs a saved import from its own folder, such as a copy of hpc/nightly-import.toml. It prints
# only errors, so that cron mails only those. For 02:30 on the day after each weekday:
#
#   scrontab -e   #SCRON --cpus-per-task=8 --time=1:00:00 --open-mode=append
#                 30 2 * * 2-6 /PATH/nightly-import.sh /PATH/prices.toml
#   crontab -e    the second line alone
#
# Neither reads your profile, so load quern's module here, or set PATH.
set -euo pipefail

job=$(realpath -- "${1:?name the file of a saved import}")
cd "$(dirname "$job")"
exec quern import --config "$job" --quiet
