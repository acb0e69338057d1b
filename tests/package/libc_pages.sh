#!/usr/bin/env bash
# With -DARCRT_JEMALLOC=OFF nothing needs jemalloc, and a plugin can use Release.
# shellcheck source=tests/package/common.sh
source "$(dirname "$0")/common.sh"

quietly cmake -S "$ARCRT_SOURCE" -B build -DBUILD_TESTING=OFF -DARCRT_JEMALLOC=OFF \
    -DCMAKE_BUILD_TYPE=Debug
quietly cmake --build build --target arcrt_release arcrt_release_static
lacks build/CMakeCache.txt 'libjemalloc'
lacks build/arcrt.pc jemalloc
lacks build/CPackConfig.cmake jemalloc

cc "$here/user/host.c" -o host
for library in libarcrt.so libarcrt.a; do
    cc "${strict[@]}" -shared -fPIC -I "$ARCRT_SOURCE/include" "$here/user/app.c" -o plugin.so \
        -L build -l:$library -Wl,-z,nodelete,-z,defs,-rpath,"$work/build"
    runs_as release ./host ./plugin.so
done
