# Fails a pull request that makes a kernel slower on your own card. Copy it as you would github-actions.yml.
#
# Code from a fork must never reach that machine, and a fork can rewrite any workflow that runs on pull_request.
# So this one runs on pull_request_target, which takes it from your default branch. Put the runner, which should do
# one job at a time, in a runner group named gpu, and under the group's "Workflow access" allow only
#
#   OWNER/REPOSITORY/.github/workflows/github-actions-gpu.yml@refs/heads/main
#
# Without that setting, a fork can add a workflow of its own that asks for the runner.
name: gpumem times
on: pull_request_target
permissions:
  contents: read

env:
  CONFIG: configs/own_kernel/row_sums.json

jobs:
  times:
    if: github.event.pull_request.head.repo.full_name == github.repository
    runs-on: { group: gpu }
    container: { image: "nvidia/cuda:13.0.0-devel-ubuntu24.04", options: --gpus all }
    steps:
      - run: apt-get update && apt-get install -y git && git config --global --add safe.directory "$PWD"
      - uses: actions/checkout@v4
        with: { ref: "${{ github.base_ref }}", fetch-depth: 0, persist-credentials: false }

      # GitHub's own merge may not be ready when this event fires.
      - run: git -c user.name=gate -c user.email=gate@localhost merge --no-ff --no-edit "$COMMIT"
        env:
          COMMIT: ${{ github.event.pull_request.head.sha }}

      # Ubuntu 24.04 has neither of these. Its own g++ stays, for nvcc.
      - uses: mamba-org/setup-micromamba@v2
        with: { environment-name: tools, create-args: "gxx_impl_linux-64=16 cmake=4.4" }

      - run: scripts/build -DGPUMEM_TESTS=OFF
        shell: bash -el {0}
        env: { CXX: "x86_64-conda-linux-gnu-g++ --sysroot=/" }
      - run: examples/gate.sh "$CONFIG" build/gpumem run >> "$GITHUB_STEP_SUMMARY"

      - uses: actions/upload-artifact@v4
        if: always()
        with: { name: gpumem-times, path: gpumem-results }
