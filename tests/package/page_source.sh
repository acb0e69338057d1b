#!/usr/bin/env bash
# Where pages come from with each way of linking, and that fork is safe with each.
# shellcheck source=tests/package/common.sh
source "$(dirname "$0")/common.sh"

export LD_LIBRARY_PATH=$libdir
pkg-config --cflags arcrt | xargs cc "${strict[@]}" -c "$here"/user/{page_source,forks}.c

# try ALLOCATOR PAGES LINK-FLAGS
try() {
    echo "$3"
    xargs cc page_source.o -o app <<<"$3"
    takes_pages "$1" "$2" ./app
    xargs cc forks.o -o forks <<<"$3"
    exits 0 ./forks
    holds out '^every fork returned$'
}

try libc kernel "$(pkg-config --libs arcrt)"
if [[ -z $ARCRT_JEMALLOC_LIBRARY ]]; then
    skip "the rest: this build has no jemalloc"
    exit
fi
takes_pages jemalloc jemalloc env LD_PRELOAD="$ARCRT_JEMALLOC_LIBRARY" ./app

for needed in --as-needed --no-as-needed; do
    try jemalloc jemalloc "-Wl,$needed $(pkg-config --libs arcrt-jemalloc)"
    links shared app
done
pkg-config --libs arcrt-jemalloc | xargs cc "$here/user/malloc_owner.c" -Wl,--as-needed -o app
exits 0 ./app
holds out /libjemalloc

try jemalloc jemalloc "-l:libarcrt.a -Wl,--as-needed $(pkg-config --static --libs arcrt)"
links static app
try jemalloc jemalloc "-L$libdir -l:libarcrt.a -l:libjemalloc.a -lm -pthread"
try jemalloc jemalloc "-static $(pkg-config --static --libs arcrt)"
try libc kernel "$libdir/libarcrt.a -pthread"
