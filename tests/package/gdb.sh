#!/usr/bin/env bash
# The installed pretty-printers, in batch gdb, with each library.
# shellcheck source=tests/package/common.sh
source "$(dirname "$0")/common.sh"

export LD_LIBRARY_PATH=$libdir

by_hand=(-ex "source $prefix/share/arcrt/arcrt_gdb.py")
trusting=(-iex "add-auto-load-safe-path $prefix")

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
        inspect "${by_hand[@]}"
        if [[ $kind == shared ]]; then inspect "${trusting[@]}"; else lacks err auto-load; fi
    done
done

echo "Debug preloaded"
inspect "${trusting[@]}" -ex "set exec-wrapper env LD_PRELOAD=$libdir/libarcrt-debug.so"

echo "a stripped library"
mkdir stripped
strip -o stripped/libarcrt.so.2 "$libdir/libarcrt.so"
LD_LIBRARY_PATH=$work/stripped inspect "${by_hand[@]}"

echo "a core file"
exits 0 gdb -nx -batch -ex 'break stop' -ex run -ex 'generate-core-file core' ./app
exits 0 gdb -nx -batch "${trusting[@]}" -ex up -ex 'print *child' ./app core
holds out '= \{arc = Node, count 1, private, parent = weak -> Node at 0x'
