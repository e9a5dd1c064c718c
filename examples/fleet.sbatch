#!/usr/bin/env bash
# Measures every card of every node, then names those that fall short. The job fails if any does.
#
#   sbatch --nodes=16 --gpus-per-node=8 examples/fleet.sbatch
#   sbatch --nodes=2 examples/fleet.sbatch trace --suite transpose      (a rehearsal without cards)
#
# Arguments replace "run --device all --config configs/ci.json". Submit from a folder that all nodes share.
#
#   GPUMEM     the program (build/gpumem)
#   REFERENCE  results of a good card, which catch a fleet that is slow throughout
#   PATIENCE   seconds to wait for the slowest node (480); keep --time two minutes longer
#
#SBATCH --job-name=gpumem
#SBATCH --ntasks-per-node=1
#SBATCH --exclusive
#SBATCH --time=10
#SBATCH --no-kill
set -euo pipefail
shopt -s nullglob

gpumem=${GPUMEM:-build/gpumem}
results=gpumem-$SLURM_JOB_ID
cards_per_node=${SLURM_GPUS_ON_NODE:-1}
(($# > 0)) || set -- run --device all --config configs/ci.json
[[ $1 == run ]] || cards_per_node=1

# A node that fails, dies or hangs must not stop the others, or hide the verdict: outliers finds what it left, or
# did not. srun's own time limit would go on waiting for a task that is stuck in a driver.
timeout --kill-after=30 "${PATIENCE:-480}" srun --no-kill --kill-on-bad-exit=0 --wait=0 \
  "$gpumem" "$@" --json "$results/{host}-{gpu}.json" >/dev/null || true

files=("$results"/*.json)
if ((${#files[@]} == 0)); then
  echo "No node wrote results." >&2
  exit 1
fi
"$gpumem" outliers "${files[@]}" --expect $((SLURM_JOB_NUM_NODES * cards_per_node)) \
  ${REFERENCE:+--reference "$REFERENCE"} --markdown "$results/outliers.md"
