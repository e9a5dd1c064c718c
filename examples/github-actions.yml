# Fails a pull request that makes a kernel slower. Copy it to .github/workflows/ and point CONFIG at your kernels.
# Base and head are measured in one job on one machine, so there is no stored baseline to go stale.
name: gpumem
on: pull_request
permissions:
  contents: read

env:
  CONFIG: configs/own_kernel/row_sums.json

jobs:
  gate:
    # Code from a fork never reaches the self-hosted runner.
    if: github.event.pull_request.head.repo.full_name == github.repository
    strategy:
      fail-fast: false
      matrix:
        include:
          # Exact counts of sectors and bank conflicts, with no GPU.
          - { name: counts, runner: ubuntu-latest, command: trace --blocks all, docker: --init }
          # Times, on a runner that does one job at a time.
          - { name: times, runner: [self-hosted, gpu], command: run, docker: --gpus all }
    name: ${{ matrix.name }}
    runs-on: ${{ matrix.runner }}
    container:
      image: nvidia/cuda:13.0.0-devel-ubuntu24.04
      options: ${{ matrix.docker }}
    steps:
      - uses: actions/checkout@v4
        with: { path: head }
      - uses: actions/checkout@v4
        with: { path: base, ref: "${{ github.event.pull_request.base.sha }}" }

      # In another project, check gpumem out too and build it there.
      - name: Build
        run: head/scripts/build -DGPUMEM_TESTS=OFF

      # Status 1 means that a row is wrong. That may be what the pull request fixes, so the base may have it.
      - name: Measure
        run: |
          rm -f base.json head.json
          head/build/gpumem ${{ matrix.command }} --config "base/$CONFIG" --json base.json || [ $? -eq 1 ]
          head/build/gpumem ${{ matrix.command }} --config "head/$CONFIG" --json head.json --html head.html

      - name: Compare
        if: ${{ !cancelled() }}
        run: head/build/gpumem compare base.json head.json --markdown - >> "$GITHUB_STEP_SUMMARY"

      - uses: actions/upload-artifact@v4
        if: always()
        with:
          name: gpumem-${{ matrix.name }}
          path: |
            *.json
            *.html
