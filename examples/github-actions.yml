# Fails a pull request that adds sectors or bank conflicts to a kernel, or makes it wrong. It needs no GPU, so it
# is safe for forks. Copy it to .github/workflows/, keep gate.sh beside your kernels, and point CONFIG at them.
name: gpumem counts
on: pull_request
permissions:
  contents: read

env:
  CONFIG: configs/own_kernel/row_sums.json

jobs:
  counts:
    runs-on: ubuntu-latest
    container: nvidia/cuda:13.0.0-devel-ubuntu24.04
    steps:
      - run: apt-get update && apt-get install -y git && git config --global --add safe.directory "$PWD"
      - uses: actions/checkout@v4
        with: { fetch-depth: 2, persist-credentials: false } # the merge and its parents

      # Ubuntu 24.04 has neither of these. Its own g++ stays, for nvcc.
      - uses: mamba-org/setup-micromamba@v2
        with: { environment-name: tools, create-args: "gxx_impl_linux-64=16 cmake=4.4" }

      # In another project, check gpumem out too and build it there.
      - run: scripts/build -DGPUMEM_TESTS=OFF
        shell: bash -el {0}
        env: { CXX: "x86_64-conda-linux-gnu-g++ --sysroot=/" }
      - run: examples/gate.sh "$CONFIG" build/gpumem trace --blocks all >> "$GITHUB_STEP_SUMMARY"

      - uses: actions/upload-artifact@v4
        if: always()
        with: { name: gpumem-counts, path: gpumem-results }
