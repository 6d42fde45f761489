#!/usr/bin/env bash
# <name>
#SBATCH --job-name=headrace
# </name>
#SBATCH --nodes=1
#SBATCH --ntasks-per-node=1
#SBATCH --cpus-per-task=8
#SBATCH --time=01:00:00
#
# Submit it from this folder, with what your cluster needs: sbatch --nodes=4 --gpus-per-node=8 slurm.sh
# Arguments after its name go to the training script. Each node runs one torchrun, which starts that node's ranks.
set -euo pipefail

# Slurm runs a copy of this script, so $0 does not lead to the bundle.
bundle=${BUNDLE:-$SLURM_SUBMIT_DIR}
if [ ! -f "$bundle/torchrun.sh" ]; then
  echo "slurm.sh: there is no bundle in $bundle. Submit from its folder, or set BUNDLE to that." >&2
  exit 2
fi

hosts=$(scontrol show hostnames "$SLURM_JOB_NODELIST")
export RENDEZVOUS="${hosts%%$'\n'*}:${PORT:-$((20000 + SLURM_JOB_ID % 10000))}"
export NODES=$SLURM_JOB_NUM_NODES
srun --cpus-per-task="${SLURM_CPUS_PER_TASK:-1}" bash "$bundle/torchrun.sh" "$@"
