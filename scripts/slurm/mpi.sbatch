#!/bin/bash
# One sweep over many MPI ranks. It saves before the time limit, requeues itself and continues.
#
#     sbatch mpi.sbatch CONFIG OUT.h5 [OPTION OF axonal run]...
#
# For GPUs, ask for one task a GPU: --ntasks-per-node=4 --gpus-per-node=4.
#SBATCH --job-name=axonal
#SBATCH --ntasks=4
#SBATCH --cpus-per-task=1
#SBATCH --time=12:00:00
#SBATCH --requeue
#SBATCH --signal=B:USR1@120
#SBATCH --open-mode=append

config=${1:?give a config} output=${2:?give an output}
shift 2

srun --mpi="${SLURM_MPI_TYPE:-pmix}" --cpus-per-task="${SLURM_CPUS_PER_TASK:-1}" \
    "${AXONAL:-axonal}" run "$config" -o "$output" --resume "$@" &
step=$!
trap 'is_out_of_time=1; kill -USR1 "$step"' USR1

# A trapped signal ends a wait early, so wait again.
wait "$step"
status=$?
if [[ $is_out_of_time ]]; then
    wait "$step"
    status=$?
    ((status == 0 || status == 2 || status == 3)) || scontrol requeue "$SLURM_JOB_ID"
fi
exit "$status"
