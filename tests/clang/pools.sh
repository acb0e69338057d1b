#!/usr/bin/env bash
# usage: pools.sh CLANG
# Debug names the line that fills an autorelease pool, once, and says nothing of other loops.
# shellcheck source=tests/clang/common.sh
source "$(dirname "$0")/common.sh"

# names LOOP COMMENT...: the one message starts its stack with the lines that have these comments.
names() {
    ./release "$1" >expected 2>errors
    [[ ! -s errors ]] || fail "Release said of $1: $(cat errors)"
    ./debug "$1" 2>errors | diff expected -
    [[ $(grep -c '^arcrt:' errors) == 1 ]] || fail "not one message for $1: $(cat errors)"
    grep -q '@autoreleasepool' errors || fail "no advice for $1: $(cat errors)"
    for comment in "${@:2}"; do
        echo "pools.m:$(grep -nF "/* $comment */" "$here/pools.m" | cut -d: -f1)"
    done >expected
    grep -E '^ +(added in|from) ' errors | awk -v n=$(($# - 1)) 'NR <= n { print $NF }' |
        diff expected - || fail "other lines for $1: $(cat errors)"
}

# quiet LOOP ALIVE: there is no message, and the loop leaves so many objects alive.
quiet() {
    [[ $(./debug "$1" 2>&1) == "$2" ]] || fail "$1 gave: $(./debug "$1" 2>&1)"
}

for level in -O0 -O2; do
    for adapter in "$ARCRT_ADAPTER" "${ARCRT_ADAPTER%/*}/libarcrt-clang.a"; do
        echo "$level, ${adapter##*/}"
        managed "$1" $level -c "$here/pools.m"
        "$1" pools.o "$adapter" "${search[@]}" -larcrt -o release
        "$1" pools.o "$adapter" "${search[@]}" -larcrt-debug -o debug
        names out gives loops
        names same gives repeats
        names unclaimed ignores
        quiet pooled 0
        quiet strong 0
        quiet short 10000
        quiet kept 300000
    done
done
