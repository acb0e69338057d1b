#!/usr/bin/env bash
# Whatever flags arcrt is built with, its archive keeps its internal names to itself.
# shellcheck source=tests/package/common.sh
source "$(dirname "$0")/common.sh"
unset ARCRT_WERROR # a user would not have it

# try COMPILER GENERATOR FLAGS...
try() {
    echo "$*"
    rm -rf build
    quietly cmake -S "$ARCRT_SOURCE" -B build -G "$2" -DBUILD_TESTING=OFF -DARCRT_JEMALLOC=OFF \
        -DCMAKE_BUILD_TYPE=None -DCMAKE_C_COMPILER="$1" -DCMAKE_C_FLAGS="${*:3}"
    quietly cmake --build build --target arcrt_release_static
    globals_of build/libarcrt.a | diff <(cut -d ' ' -f 1 "$here/abi/symbols.txt") - ||
        fail "the archive defines other names than the recorded ones"

    # The program defines every name that the runtime uses inside.
    nm --defined-only build/libarcrt.a |
        sed -nE '/ arc_impl_/d; s/^[0-9a-f]+ [a-z] (arc_\w+)$/int \1 = 1;/p' | sort -u >names.c
    holds names.c '^int arc_'
    "$1" "${@:3}" -I "$ARCRT_SOURCE/include" "$here/user/app.c" names.c build/libarcrt.a -pthread \
        -Wl,--gc-sections -o app
    runs_as release ./app
    nm app >kept
    holds kept ' T arc_impl_destroy$'
    lacks kept ' arc_type_lint$'
}

# -fexceptions puts a hidden symbol in a section group, which the program has too.
generator=Ninja
for compiler in "${compilers[@]}"; do
    try "$compiler" "$generator" -flto -fexceptions -fcommon
    generator='Unix Makefiles'
done
try "${compilers[0]}" Ninja --coverage
