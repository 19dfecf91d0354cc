name: Nightly

on:
  schedule:
    - cron: "17 3 * * *"
  workflow_dispatch:

permissions: {}

env:
  SHARDS: 2

jobs:
  build:
    runs-on: ubuntu-24.04
    timeout-minutes: 30
    permissions:
      contents: read
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - run: rustup toolchain install 1.95.0 --profile minimal && cargo +1.95.0 install --locked --path harness --root .
      # An artifact loses its files' modes, and an archive does not.
      - run: gunzip reports/atlas-*.json.gz && tar -cf kit.tar bin/tfprobe reports/*.json
      - uses: actions/upload-artifact@v6
        with:
          name: kit
          path: kit.tar
          retention-days: 1

  pinned:
    needs: build
    runs-on: ubuntu-24.04
    timeout-minutes: 45
    strategy:
      fail-fast: false
      matrix:
        shard: [1, 2]
        engine:
          - tofu@1.9.1
          - tofu@1.11.5
          - terraform@1.3.9
          - terraform@1.5.7
          - terraform@1.7.5
          - terraform@1.8.5
          - terraform@1.9.8
          - terraform@1.10.3
          - terraform@1.11.2
          - terraform@1.13.5
          - terraform@1.14.9
          - terraform@1.15.5
    env:
      ENGINE: ${{ matrix.engine }}
      SHARD: ${{ matrix.shard }}
    steps:
      - uses: actions/download-artifact@v7
        with:
          name: kit
      - run: tar -xf kit.tar
      - run: bin/tfprobe run adr-016 failed-applies kubernetes-provider reported --cluster k3s --engine "$ENGINE" --shard "$SHARD/$SHARDS" --out "shards/$ENGINE-$SHARD"
      - if: ${{ !cancelled() }}
        uses: actions/upload-artifact@v6
        with:
          name: shard-${{ matrix.engine }}-${{ matrix.shard }}
          path: shards
          retention-days: 1
      - if: ${{ !cancelled() }}
        run: bin/tfprobe atlas --set propagation --engine "$ENGINE" --shard "$SHARD/$SHARDS" --verify 25 --out "atlas/propagation/$ENGINE-$SHARD"
      - if: ${{ !cancelled() }}
        run: bin/tfprobe atlas --set refactoring --engine "$ENGINE" --shard "$SHARD/$SHARDS" --verify 25 --out "atlas/refactoring/$ENGINE-$SHARD"
      - if: ${{ !cancelled() }}
        uses: actions/upload-artifact@v6
        with:
          name: atlas-${{ matrix.engine }}-${{ matrix.shard }}
          path: atlas
          retention-days: 1

  report:
    needs: pinned
    if: ${{ !cancelled() }}
    runs-on: ubuntu-24.04
    timeout-minutes: 15
    steps:
      - uses: actions/download-artifact@v7
        with:
          name: kit
      - run: tar -xf kit.tar
      - uses: actions/download-artifact@v7
        with:
          pattern: shard-*
          path: shards
          merge-multiple: true
      - run: bin/tfprobe report shards/*/results.json
      - if: ${{ !cancelled() }}
        uses: actions/upload-artifact@v6
        with:
          name: report
          path: tfprobe-report
      - if: ${{ !cancelled() }}
        run: bin/tfprobe diff reports/baseline.json tfprobe-report

  atlas:
    needs: pinned
    if: ${{ !cancelled() }}
    runs-on: ubuntu-24.04
    timeout-minutes: 15
    strategy:
      fail-fast: false
      matrix:
        set: [propagation, refactoring]
    env:
      SET: ${{ matrix.set }}
    steps:
      - uses: actions/download-artifact@v7
        with:
          name: kit
      - run: tar -xf kit.tar
      - uses: actions/download-artifact@v7
        with:
          pattern: atlas-*
          path: atlas
          merge-multiple: true
      - run: bin/tfprobe atlas report "atlas/$SET"/*/atlas.json
      - uses: actions/upload-artifact@v6
        with:
          name: report-${{ matrix.set }}
          path: tfprobe-report
      - run: bin/tfprobe atlas diff "reports/atlas-$SET.json" tfprobe-report

  newest-atlas:
    needs: build
    runs-on: ubuntu-24.04
    timeout-minutes: 30
    strategy:
      fail-fast: false
      matrix:
        set: [propagation, refactoring]
    env:
      SET: ${{ matrix.set }}
    steps:
      - uses: actions/download-artifact@v7
        with:
          name: kit
      - run: tar -xf kit.tar
      - run: bin/tfprobe atlas --set "$SET" --engine tofu@latest --engine terraform@latest
      - uses: actions/upload-artifact@v6
        with:
          name: report-newest-${{ matrix.set }}
          path: tfprobe-report
      - run: bin/tfprobe atlas diff "reports/atlas-$SET.json" tfprobe-report

  # Reported apart, because the newest release may also be a pinned one.
  newest:
    needs: build
    runs-on: ubuntu-24.04
    timeout-minutes: 45
    strategy:
      fail-fast: false
      matrix:
        engine: [tofu, terraform]
    env:
      ENGINE: ${{ matrix.engine }}@latest
    steps:
      - uses: actions/download-artifact@v7
        with:
          name: kit
      - run: tar -xf kit.tar
      - run: bin/tfprobe run adr-016 failed-applies kubernetes-provider reported --cluster k3s --engine "$ENGINE"
      - if: ${{ !cancelled() }}
        uses: actions/upload-artifact@v6
        with:
          name: report-newest-${{ matrix.engine }}
          path: tfprobe-report
      - if: ${{ !cancelled() }}
        run: bin/tfprobe diff reports/baseline.json tfprobe-report

  long-tests:
    runs-on: ubuntu-24.04
    timeout-minutes: 90
    permissions:
      contents: read
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - run: rustup toolchain install 1.95.0 --profile minimal && rustup default 1.95.0
      - uses: mamba-org/setup-micromamba@v3
        with:
          micromamba-binary-path: ${{ runner.temp }}/bin/micromamba
          init-shell: none
      - run: echo "$RUNNER_TEMP/bin" >> "$GITHUB_PATH"
      # Ubuntu forbids unprivileged user namespaces, in which the tests confine real cloud providers.
      - run: sudo sysctl -w kernel.apparmor_restrict_unprivileged_userns=0
      - run: .ci/long
