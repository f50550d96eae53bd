#!/usr/bin/env bash
# usage: sbatch --ntasks=N --cpus-per-task=C hpc/requeue.sbatch COMMAND [INPUT...] [options]
# For a job that outlasts the time limit. Three minutes before that, the job
# saves its progress and goes back into the queue. See it with: quern status checkpoint-JOB_ID
#SBATCH --job-name=quern
#SBATCH --time=4:00:00
#SBATCH --signal=B:USR1@180
#SBATCH --requeue
#SBATCH --open-mode=append
set -euo pipefail

most_restarts=20
checkpoint=${QUERN_CHECKPOINT:-checkpoint-$SLURM_JOB_ID}

srun --mpi=pmix --kill-on-bad-exit --cpus-per-task="${SLURM_CPUS_PER_TASK:-1}" \
  quern "$@" --checkpoint "$checkpoint" &
step=$!
is_out_of_time=false
trap 'is_out_of_time=true; kill -USR1 "$step" || true' USR1

# A signal ends the first wait, and srun passes it on to the ranks.
status=0
wait "$step" || status=$?
if $is_out_of_time; then
  status=0
  wait "$step" || status=$?
  if ((status != 0 && ${SLURM_RESTART_COUNT:-0} < most_restarts)); then
    scontrol requeue "$SLURM_JOB_ID"
  fi
fi
exit "$status"
