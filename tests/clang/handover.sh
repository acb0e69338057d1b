#!/usr/bin/env bash
# usage: handover.sh CLANG
# A program under ThreadSanitizer, with the uninstrumented libraries that users install.
# shellcheck source=tests/clang/common.sh
source "$(dirname "$0")/common.sh"

managed "$1" -fsanitize=thread -c "$here/handover.m"
for profile in arcrt arcrt-debug; do
    "$1" -fsanitize=thread handover.o "$ARCRT_ADAPTER" "${search[@]}" -l$profile -o handover
    for way in store copy move literal; do
        echo "lib$profile, $way"
        ./handover $way
    done
    ! ./handover race 2>errors || fail "a real race went unnoticed"
    grep -q 'data race' errors || fail "the real race gave: $(cat errors)"
done
