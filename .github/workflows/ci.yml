name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  check:
    name: ${{ matrix.step }}
    runs-on: ubuntu-latest
    timeout-minutes: 60
    # The tests trace processes, make namespaces, use io_uring and read core files. .ci/run fails
    # if one of them cannot run.
    container:
      image: debian:12
      options: --privileged --init --ulimit core=-1
    strategy:
      fail-fast: false
      matrix:
        step: [test, sanitize, ports, coverage, viewers, glibc, bench, lint]
    steps:
      - name: Install git, so that the checkout is a repository
        run: |
          apt-get update -qq
          apt-get install -qq -y --no-install-recommends ca-certificates git
          git config --global --add safe.directory "$GITHUB_WORKSPACE"
      - name: Have core files written in place, and addresses that Debian 12's sanitizers can map
        run: |
          echo core >/proc/sys/kernel/core_pattern
          echo 28 >/proc/sys/vm/mmap_rnd_bits
      - uses: actions/checkout@v4
      - if: matrix.step == 'ports'
        run: apt-get install -qq -y --no-install-recommends bzip2 curl
      - if: matrix.step == 'ports'
        uses: mamba-org/setup-micromamba@v2
        with:
          micromamba-binary-path: /usr/local/bin/micromamba
      - run: bash .ci/run ${{ matrix.step }}
