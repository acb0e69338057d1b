#!/usr/bin/env bash
# With -DARCRT_JEMALLOC=OFF nothing needs jemalloc, or takes pages from one that is there.
# shellcheck source=tests/package/common.sh
source "$(dirname "$0")/common.sh"
unset ARCRT_WERROR # a user would not have it

quietly cmake -S "$ARCRT_SOURCE" -B build -DBUILD_TESTING=OFF -DARCRT_JEMALLOC=OFF \
    -DCMAKE_BUILD_TYPE=Debug
quietly cmake --build build --target arcrt_release arcrt_release_static
lacks build/CMakeCache.txt 'libjemalloc'
lacks build/arcrt.pc jemalloc
lacks build/CPackConfig.cmake libjemalloc
[[ ! -e build/arcrt-jemalloc.pc ]] || fail "there is an arcrt-jemalloc package"

for library in libarcrt.so libarcrt.a; do
    cc "${strict[@]}" -I "$ARCRT_SOURCE/include" "$here/user/page_source.c" -o app \
        -L build -l:$library -Wl,-rpath,"$work/build"
    takes_pages libc kernel ./app
    if [[ -n $ARCRT_JEMALLOC_LIBRARY ]]; then
        takes_pages jemalloc kernel env LD_PRELOAD="$ARCRT_JEMALLOC_LIBRARY" ./app
    fi
done
