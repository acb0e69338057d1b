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
    container: debian:12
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
      - uses: actions/checkout@v4
      - if: matrix.step == 'ports'
        run: apt-get install -qq -y --no-install-recommends bzip2 curl
      - if: matrix.step == 'ports'
        uses: mamba-org/setup-micromamba@v2
        with:
          micromamba-binary-path: /usr/local/bin/micromamba
      - run: bash .ci/run ${{ matrix.step }}
