#!/usr/bin/env bash
# One object file of each compiler and language, linked with each of the four libraries.
# shellcheck source=tests/package/common.sh
source "$(dirname "$0")/common.sh"

export LD_LIBRARY_PATH=$libdir

for compiler in "${compilers[@]}"; do
    for driver in "$compiler" "$(cxx_of "$compiler")"; do
        try_pkg_config "$driver"
        runs_as debug env LD_PRELOAD="$libdir/libarcrt-debug.so" ./app
    done
done

echo "arc-leaks finds the Debug library beside itself"
exits 23 "$prefix/bin/arc-leaks" -- ./app
reported

echo "Release can be part of a wholly static program"
pkg-config --static --libs arcrt | xargs "${compilers[0]}" -static "${compilers[0]}.o" -o app
runs_as release ./app

echo "the shared libraries leave malloc alone"
for name in arcrt arcrt-debug; do
    pkg-config --libs $name | xargs cc "$here/user/malloc_owner.c" -o app -Wl,--no-as-needed
    links shared app
    exits 0 ./app
    holds out '/libc\.so'
done
