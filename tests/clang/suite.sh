#!/usr/bin/env bash
# usage: suite.sh CLANG none|address|thread
# Builds the Check program at -O0 and -O2, and runs each with both profiles. Under a sanitizer the
# adapter is instrumented too.
# shellcheck source=tests/clang/common.sh
source "$(dirname "$0")/common.sh"

clang=$1
adapter=("$ARCRT_ADAPTER")
if [[ $2 != none ]]; then
    common+=("-fsanitize=$2")
    adapter=(block.o cell.o pool.o strong.o weak.o)
    "$clang" "${common[@]}" -O1 -fexceptions -c "$ARCRT_SOURCE"/clang/*.c
fi
read -ra check <<<"$(pkg-config --libs check)"
"$clang" "${common[@]}" -c "$here"/{main.c,entry_points.c,../support/support.c}

# A Check suite runs on the runtime that asserts its invariants.
search=(-L"$ARCRT_LIBRARIES/asserting" "-Wl,-rpath,$ARCRT_LIBRARIES/asserting" "${search[@]}")

for level in -O0 -O2; do
    managed "$clang" $level -c "$here"/{model,objects,blocks,threads}.m
    "$clang" "${common[@]}" $level -fblocks -c -x c "$here/no_arc.blocks" -o c.o
    "$clang" "${common[@]}" $level -fblocks -fno-exceptions -c -x c++ "$here/no_arc.blocks" -o cxx.o
    for profile in arcrt arcrt-debug; do
        echo "$level, lib$profile"
        "$clang" "${common[@]}" {main,entry_points,support,model,objects,blocks,threads,c,cxx}.o \
            "${adapter[@]}" "${search[@]}" -l$profile "${check[@]}" -o suite
        # A test that leaks fails, through Debug's report.
        ARC_OPTIONS=exitcode=23 ./suite
    done
done
