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
    strategy:
      fail-fast: false
      matrix:
        # counts: exact sectors and bank conflicts, with no GPU. times: on a runner that does one job at a time,
        # which code from a fork must never reach.
        name: ${{ fromJSON(github.event.pull_request.head.repo.full_name != github.repository && '["counts"]' || '["counts", "times"]') }}
    name: ${{ matrix.name }}
    runs-on: ${{ matrix.name == 'times' && fromJSON('["self-hosted", "gpu"]') || 'ubuntu-latest' }}
    env:
      COMMAND: ${{ matrix.name == 'times' && 'run' || 'trace --blocks all' }}
    container:
      image: nvidia/cuda:13.0.0-devel-ubuntu24.04
      options: ${{ matrix.name == 'times' && '--gpus all' || '--init' }}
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
          head/build/gpumem ${{ env.COMMAND }} --config "base/$CONFIG" --json base.json || [ $? -eq 1 ]
          head/build/gpumem ${{ env.COMMAND }} --config "head/$CONFIG" --json head.json --html head.html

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
