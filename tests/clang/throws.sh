#!/usr/bin/env bash
# usage: throws.sh CLANG
# C++ copy constructors that throw inside Block_copy. Debug's report catches a leaked block or cell.
# shellcheck source=tests/clang/common.sh
source "$(dirname "$0")/common.sh"

for level in -O0 -O2; do
    "$1" "${common[@]}" $level -fblocks -c -x c++ "$here/throws.blocks" -o throws.o
    for adapter in "$ARCRT_ADAPTER" "${ARCRT_ADAPTER%/*}/libarcrt-clang.a"; do
        for profile in arcrt arcrt-debug; do
            echo "$level, ${adapter##*/}, lib$profile"
            "$1" --driver-mode=g++ throws.o "$adapter" "${search[@]}" -l$profile -o throws
            ARC_OPTIONS=exitcode=23 ./throws
        done
    done
done
