#!/usr/bin/env bash
# usage: sbatch --nodes=N hpc/many-nodes.sbatch COMMAND [INPUT...] [options]
# A rank on each socket, with a thread on each of its CPUs, so that its memory stays near.
#SBATCH --job-name=quern
#SBATCH --exclusive
#SBATCH --mem=0
#SBATCH --time=1:00:00
set -euo pipefail

# The nodes are taken to be like this one.
sockets=${QUERN_RANKS_PER_NODE:-$(lscpu --parse=socket | grep -v '^#' | sort -u | wc -l)}
exec srun --mpi=pmix --kill-on-bad-exit --ntasks=$((SLURM_JOB_NUM_NODES * sockets)) \
  --ntasks-per-node="$sockets" --cpus-per-task=$((SLURM_CPUS_ON_NODE / sockets)) \
  --distribution=block:block quern "$@"
