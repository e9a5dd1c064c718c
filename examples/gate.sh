#!/usr/bin/env bash
# Fails if the merge that is checked out makes a kernel slower or wrong. Both sides are measured now, on this
# machine, so there is no stored baseline to go stale. Prints Markdown, and leaves its results in gpumem-results/.
#
#   examples/gate.sh CONFIG build/gpumem trace --blocks all
#   examples/gate.sh CONFIG build/gpumem run
set -euo pipefail
config=$1
gpumem=$2
shift 2

results="gpumem-results"
mkdir -p "$results"
rm -f "$results"/{base.json,head.json,head.html}

# The first parent is what was really merged into. The base that a pull request names can be older.
top=$(git rev-parse --show-toplevel)
in_repository=$(realpath --relative-to="$top" "$config")
base=$(mktemp -d)
trap 'rm -rf "$base"' EXIT
git -C "$top" archive HEAD^1 | tar -x -C "$base"

status=0
"$gpumem" "$@" --config "$config" --json "$results/head.json" --html "$results/head.html" >&2 || status=$?
if [[ ! -e $base/$in_repository ]]; then
  echo "The base has no \`$in_repository\`, so there is nothing to compare with."
  exit "$status"
fi

# Status 1 means that a row is wrong. That may be what the merge fixes, so the base may have it.
"$gpumem" "$@" --config "$base/$in_repository" --json "$results/base.json" >&2 || (($? == 1))
"$gpumem" compare "$results/base.json" "$results/head.json" --markdown -
exit "$status"
