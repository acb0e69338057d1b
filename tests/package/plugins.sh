#!/usr/bin/env bash
# The default installation inside plugins, made as docs/install.md says, and under Python.
# shellcheck source=tests/package/common.sh
source "$(dirname "$0")/common.sh"

export LD_LIBRARY_PATH=$libdir
cc "${strict[@]}" "$here/user/host.c" -o host
cc "${strict[@]}" "$here/user/unloader.c" -o unloader
pkg-config --cflags arcrt | xargs cc "${strict[@]}" -fPIC -c "$here/user/app.c" -o app.o

# several COUNT: loads that many copies of plugin.so at once.
several() {
    local copies=() scope
    while ((${#copies[@]} < $1)); do
        copies+=("./copy${#copies[@]}.so")
        cp plugin.so "${copies[-1]}"
    done
    for scope in local global; do
        runs_as "$profile" ./host $scope "${copies[@]}"
        (($(grep -c '^profile: ' out) == $1)) || fail "not all $1 plugins ran"
    done
}

for profile in release debug; do
    name=arcrt
    [[ $profile == release ]] || name=arcrt-debug
    with_flags $name cc -shared app.o -o plugin.so
    links shared plugin.so
    several 8
    runs_as $profile python3 "$here/user/binding.py" "lib$name.so.2" ./plugin.so

    pkg-config --variable=plugin_libs $name | xargs cc -shared app.o -Wl,-z,defs -o plugin.so
    links static plugin.so
    lacks dynamic jemalloc
    nm --dynamic --defined-only plugin.so >exported
    lacks exported ' arc_'
    if [[ $profile == release ]]; then
        several 30
        exits 0 ./unloader ./plugin.so
    else
        holds dynamic NODELETE
        several 2
    fi
done

echo "a plugin that exports its copy of the archive"
profile=release
cc -shared app.o "$libdir/libarcrt.a" -o plugin.so
several 30
exits 0 ./unloader ./plugin.so

echo "a plugin that holds the two files"
single=$prefix/share/arcrt/single
cc -fPIC -shared -I "$single" "$here/user/app.c" "$single/arcrt.c" -o plugin.so
several 30
exits 0 ./unloader ./plugin.so

echo "C++ plugins that each have a class of one name"
cxx=(g++ -std=c++17 -fPIC -I "$prefix/include" -c "$here/user/cxx/plugin.cpp")
"${cxx[@]}" -O0 -o short.o
"${cxx[@]}" -O2 -DLONGER -o long.o
for size in short long; do
    g++ -shared $size.o "$libdir/libarcrt.a" -o $size.so
    g++ -shared $size.o -L "$libdir" -larcrt -o $size-shared.so
    nm --dynamic --demangle $size.so >exported
    lacks exported ' u .*arc::'
done
exits 0 ./host local ./short.so ./long.so ./short-shared.so ./long-shared.so
# The C++ library stays loaded, and would keep a plugin from which it had taken a definition.
exits 0 env LD_PRELOAD="$(g++ -print-file-name=libstdc++.so)" ./unloader ./long.so

echo "arc-leaks owns up to a plugin that it cannot check"
exits 0 "$prefix/bin/arc-leaks" -- ./host local ./short-shared.so
g++ -shared short.o "$libdir/libarcrt.a" -Wl,--exclude-libs,ALL -o apart.so
exits 24 "$prefix/bin/arc-leaks" -- ./host local ./short-shared.so ./apart.so
holds err 'a plugin, is linked to it statically'

echo "a program gets only what it uses of the archive"
cc "${strict[@]}" -I "$prefix/include" "$here/user/one_object.c" "$libdir/libarcrt.a" \
    -Wl,--gc-sections -o small
./small
nm small >kept
holds kept ' arc_impl_destroy$'
lacks kept ' (arc_collect|arc_registry_invalidate|arc_region_end|arc_type_lint|arc_diag_snapshot|arc_dbg_capture\w*|arc_os_\w*tracer\w*)$'

# The limit is for the default build.
if [[ $(uname -m) == x86_64 && $(cc --version) != *clang* ]] &&
    grep -qx CMAKE_BUILD_TYPE:STRING=RelWithDebInfo "$ARCRT_BUILD/CMakeCache.txt"; then
    text=$(size small | awk 'NR == 2 { print $1 }')
    ((text <= 96 * 1024)) || fail "it has $text bytes of text, which is over 96 KiB"
else
    echo "its size has no limit in this build"
fi
