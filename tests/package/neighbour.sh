#!/usr/bin/env bash
# The shared libraries change nothing for the rest of a process, but for the few functions that
# Debug stands in front of.
# shellcheck source=tests/package/common.sh
source "$(dirname "$0")/common.sh"

export LD_LIBRARY_PATH=$libdir:$work
sources=$here/user/neighbour

for library in libc.so.6 libm.so.6 libgcc_s.so.1 libstdc++.so.6; do
    nm --dynamic --defined-only --format=just-symbols "$(c++ -print-file-name=$library)"
done | sed 's/@.*//' | sort -u >names
cc "${strict[@]}" -fPIC -c "$sources/resolve.c"
cc resolve.o -o alone
./alone <names >expected
holds expected '^_Znwm libstdc\+\+'
holds expected '^_Unwind_Resume libgcc_s'

# resolves_alike COMMAND...
resolves_alike() {
    "$@" <names | diff expected - || fail "with $*, those names resolve elsewhere"
}

c++ "${strict[@]}" -std=c++17 -shared -fPIC "$sources/library.cpp" -o libcxx.so
for name in arcrt arcrt-debug; do
    if [[ $name == arcrt-debug ]]; then
        without_libc <names >fewer
        mv fewer names
        ./alone <names >expected
    fi
    echo "$name leaves each name of the C and C++ libraries where it was"
    with_flags $name cc resolve.o -Wl,--no-as-needed -o linked
    links shared linked
    resolves_alike ./linked
    resolves_alike ./alone "lib$name.so"
    resolves_alike env LD_PRELOAD="lib$name.so" ./alone

    echo "$name beside a C++ library"
    with_flags $name cc "${strict[@]}" "$sources/uses_library.c" -o loads
    with_flags $name cc "${strict[@]}" -DLINKED "$sources/uses_library.c" -L. -lcxx -o links
    for program in ./loads ./links; do
        exits 0 $program libcxx.so
        holds out '^3 calls$'
        exits 0 "$prefix/bin/arc-leaks" -- $program libcxx.so
        holds out '^3 calls$'
    done
done

if [[ -n $ARCRT_JEMALLOC_LIBRARY ]]; then
    echo "the comparison does notice a jemalloc behind libc"
    cc resolve.o -Wl,--no-as-needed -lc "$ARCRT_JEMALLOC_LIBRARY" -o spoiled
    ./spoiled <names >found
    holds found '^_Znwm libjemalloc'
fi
