#!/usr/bin/env bash
# usage: programs.sh CLANG
# Whole programs, and what Debug says when they exit.
# shellcheck source=tests/clang/common.sh
source "$(dirname "$0")/common.sh"

clang=$1
example=$ARCRT_SOURCE/examples/clang/event_loop.m

# run SOURCE FLAGS...: builds it and runs it with each profile, into `output` and `report.json`.
run() {
    managed "$clang" "${@:2}" -c "$1" -o program.o
    "$clang" program.o "$adapter" "${search[@]}" -larcrt -o release
    "$clang" program.o "$adapter" "${search[@]}" -larcrt-debug -o debug
    rm -f report.json
    ./release >output
    ARC_OPTIONS=format=json:log_path=report.json ./debug | diff output - ||
        fail "$1 prints something else with Debug"
}

# expect FILTER [JQ_ARGUMENTS...]: the filter holds for the report.
expect() {
    jq -e "${@:2}" "$1" report.json >/dev/null || fail "not $1 in $(cat report.json)"
}

# expect_copied SOURCE TEXT: the one finding's block was made on the line that has the text.
expect_copied() {
    # shellcheck disable=SC2016
    expect '[.findings[].path[] | select(.type == "block") | .made_at[0]] |
            length == 1 and (.[0].file | endswith($file)) and .[0].line == $line' \
        --arg file "${1##*/}" --argjson line "$(grep -nF "$2" "$1" | cut -d: -f1)"
}

managed "$clang" "$here/misuse.m" "$ARCRT_ADAPTER" "${search[@]}" -larcrt -o misuse
for mistake in pool noescape immediate; do
    ! (ulimit -c 0 && ./misuse $mistake) 2>errors || fail "the $mistake mistake went unnoticed"
    grep -q "^arcrt: .*$mistake" errors || fail "the $mistake mistake gave: $(cat errors)"
done

cp "$here/sample.c.in" sample.c
for level in -O0 -O2; do
    for adapter in "$ARCRT_ADAPTER" "${ARCRT_ADAPTER%/*}/libarcrt-clang.a"; do
        echo "$level, ${adapter##*/}"
        run sample.c $level -Wno-arc-retain-cycles
        expect '.findings | map(.signature) == ["Node.on_click,block.capture"]'
        expect '.objects | .live == 3 and .cycle == 2 and .held_by_cycle == 1'
        expect_copied sample.c 'root->on_click = ^'

        run "$here/exit.m" $level -fexceptions -fobjc-exceptions
        [[ $(xargs <output) == "destructor handler main" ]] || fail "exit printed $(cat output)"
        expect '.objects.live == 0'
    done

    run "$example" $level
    expect '.findings | map([.signature, .instances]) == [["Connection.on_data,block.capture", 2]]'
    expect_copied "$example" 'connection->on_data = ^'
    ! grep closed output || fail "the leaking example closed a connection"

    run "$example" $level -DFIXED
    expect '.objects.live == 0'
    diff output - <<'END'
alice: message 1, "hello"
bob: message 1, "hi"
alice: message 2, "bye"
alice: closed
bob: closed
END
done
