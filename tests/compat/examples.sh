#!/usr/bin/env bash
# 1.0's examples print what they did and leak what they did, on both of today's libraries, when they
# are compiled with today's headers and with 1.0's.
# shellcheck source=tests/compat/common.sh
source "$(dirname "$0")/common.sh"

# check EXAMPLE [ARGUMENT...]: each program reads the example's input.txt, if it has one.
check() {
    local folder=$here/examples/$1 input=/dev/null profile
    [[ ! -f $folder/input.txt ]] || input=$folder/input.txt
    for profile in release debug; do
        printf '#!/bin/sh\nexec %q "$@" <%q\n' "$work/$profile" "$input" >run_$profile
        chmod +x run_$profile
    done
    (cd "$folder" && "$root/examples/check" expected.txt "$work"/run_{release,debug} "${@:2}")
}

for headers in today 1.0; do
    for example in demo config packages interpreter; do
        echo "$example, with $headers's headers"
        rm -f ./*.o
        gcc -O2 -Wall -Wextra -Werror -I "$(includes $headers)" -c "$here/examples/$example"/*.c
        link_both gcc ./*.o
        if [[ $example == interpreter ]]; then check $example program.lisp; else check $example; fi
    done
done

if [[ ${compilers[*]} == *clang* ]]; then
    echo "llvm, which has 1.0's layouts written out"
    clang -O2 -fPIC -Wno-override-module -c "$here/examples/llvm/cycle.ll"
    link_both gcc cycle.o
    check llvm
fi
