#!/usr/bin/env bash
# Trains with a rank on each GPU of this machine, or with RANKS of them. Arguments go to the training script.
set -euo pipefail
# <script>
script=train.py
# </script>
python=${PYTHON:-python3}
ranks=${RANKS:-$("$python" -c 'import torch; print(max(torch.cuda.device_count(), 1))')}

# slurm.sh sets RENDEZVOUS, to the HOST:PORT where NODES machines meet.
if [ -n "${RENDEZVOUS:-}" ]; then
  meeting=(--nnodes "${NODES:-1}" --rdzv-backend c10d --rdzv-endpoint "$RENDEZVOUS" --rdzv-id "${SLURM_JOB_ID:-0}")
else
  meeting=(--nnodes 1 --master-addr 127.0.0.1 --master-port "${PORT:-$((20000 + $$ % 10000))}")
fi
exec "$python" -m torch.distributed.run "${meeting[@]}" --nproc-per-node "$ranks" \
  -- "$(dirname -- "$0")/$script" "$@"
