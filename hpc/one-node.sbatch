#!/usr/bin/env bash
# usage: sbatch hpc/one-node.sbatch COMMAND [INPUT...] [options]
# One process with a thread on each CPU. It needs no MPI. Options of sbatch override these.
#SBATCH --job-name=quern
#SBATCH --nodes=1
#SBATCH --ntasks=1
#SBATCH --exclusive
#SBATCH --mem=0
#SBATCH --time=1:00:00
set -euo pipefail

exec quern "$@"
