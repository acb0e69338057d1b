#!/usr/bin/env bash
# Programs print the same on arc:: as on std::. The sanitizer lane of this name has more builds.
# shellcheck source=tests/package/common.sh
source "$(dirname "$0")/common.sh"

export LD_LIBRARY_PATH=$libdir
for compiler in "${compilers[@]}"; do
    build=('g++ -std=c++20' -O2)
    [[ $compiler == gcc ]] || build=('clang++ -std=c++17 -stdlib=libc++' -O0)
    "$ARCRT_SOURCE/tests/cxx/renamed/compare" "$compiler" "${build[@]}"
done
