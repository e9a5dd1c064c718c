#!/usr/bin/env bash
# Installs the build in $2 with the CMake of $1, moves the result, and uses it there.
set -euo pipefail

folder=$(mktemp -d)
trap 'rm -r "$folder"' EXIT
"$1" --install "$2" --prefix "$folder/first" >/dev/null
mv "$folder/first" "$folder/moved here"
cd "$folder/moved here"

bin/gpumem --version | grep '^gpumem [0-9]'
bin/gpumem run --dry-run --config share/gpumem/configs/own_kernel/row_sums.json | grep padded
bin/gpumem trace --suite copy --variant tuned --csv - | grep ',ok,'
bin/gpumem schema | cmp - share/gpumem/config.schema.json
bin/gpumem completion | cmp - share/bash-completion/completions/gpumem
test -s share/doc/gpumem/LICENSE
