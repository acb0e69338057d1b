#!/usr/bin/env bash
# The default installation inside plugins, made as docs/install.md says, and under Python.
# shellcheck source=tests/package/common.sh
source "$(dirname "$0")/common.sh"

export LD_LIBRARY_PATH=$libdir
cc "${strict[@]}" "$here/user/host.c" -o host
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
    holds dynamic NODELETE
    nm --dynamic --defined-only plugin.so >exported
    lacks exported ' arc_'
    if [[ $profile == release ]]; then several 3; else several 2; fi
done

echo "a plugin that exports its copy of the archive"
profile=release
cc -shared app.o "$libdir/libarcrt.a" -Wl,-z,nodelete -o plugin.so
several 3
