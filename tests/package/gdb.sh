#!/usr/bin/env bash
# The installed pretty-printers, in batch gdb, with each library.
# shellcheck source=tests/package/common.sh
source "$(dirname "$0")/common.sh"

export LD_LIBRARY_PATH=$libdir

# inspect [GDB OPTION...]
inspect() {
    exits 0 gdb -nx -batch -iex 'set debuginfod enabled off' \
        -ex "source $prefix/share/arcrt/arcrt_gdb.py" "$@" -x "$here/gdb/commands" ./app
    grep '^\$' out | sed -E 's/0x[0-9a-f]+/ADDRESS/g' | diff -u "$here/gdb/expected.txt" - ||
        fail "gdb printed something else"$'\n'"$(cat err)"
}

echo "the printers' constants are the headers'"
sed -nE '1,/^CHUNK_BITS/s/^([A-Z_]+) = (.*)/_Static_assert(ARC_IMPL_\1 == \2, "\1");/p' \
    "$prefix/share/arcrt/arcrt_gdb.py" >constants.c
holds constants.c CHUNK_BITS
cc -I "$prefix/include" -include arcrt.h -c constants.c

cc -g -I "$prefix/include" -c "$here/gdb/objects.c"
for kind in static shared; do
    for profile in debug release; do
        echo "$profile, $kind"
        link_with_pkg_config cc objects.o $profile $kind
        inspect
    done
done

echo "Debug preloaded"
inspect -ex "set exec-wrapper env LD_PRELOAD=$libdir/libarcrt-debug.so"

echo "a stripped library"
mkdir stripped
strip -o stripped/libarcrt.so.1 "$libdir/libarcrt.so"
LD_LIBRARY_PATH=$work/stripped inspect

echo "a core file"
exits 0 gdb -nx -batch -ex 'break stop' -ex run -ex 'generate-core-file core' ./app
exits 0 gdb -nx -batch -ex "source $prefix/share/arcrt/arcrt_gdb.py" -ex up -ex 'print *child' \
    ./app core
holds out '= \{arc = Node, count 1, private, parent = weak -> Node at 0x'
