#!/usr/bin/env bash
# The two files compile as one unit, define only arcrt's names, and can be looked into. This is the
# quick part: ports/single has the other compilers, flags and targets, and the suites.
# shellcheck source=tests/package/common.sh
source "$(dirname "$0")/common.sh"

cp "$prefix"/share/arcrt/single/* .

echo "another tree, in another place, gives the same files"
copy_source elsewhere
quietly cmake -DOUTPUT=again -P elsewhere/cmake/Amalgamate.cmake
diff -r again "$prefix/share/arcrt/single" || fail "the two files depend on where they were made"

# Two files' static variables of one name and type would become one, and only this warning says so.
gcc -std=c99 -Wall -Wextra -Wredundant-decls -Werror -c arcrt.c ||
    fail "arcrt.c does not compile. If two files of Release use one name, rename either."
if [[ ${compilers[*]} == *clang* ]]; then
    quietly clang -std=c99 -pedantic -Wall -Wextra -Werror -fsyntax-only arcrt.c
fi

# Assembly needs a few more to be global, which are hidden and have the reserved prefix.
readelf --syms --wide arcrt.o |
    awk '$1 ~ /^[0-9]+:$/ && $5 != "LOCAL" && $7 != "UND" &&
         !($6 == "HIDDEN" && $8 ~ /^arc_impl_/) { print $8 }' | sort >globals
cut -d ' ' -f 1 "$here/abi/symbols.txt" | diff - globals ||
    fail "arcrt.o defines other names than the library. Is a variable declared without ARC_HIDDEN?"

echo "one object file of a program, with arcrt.o and with Debug"
sed 's/<arcrt.h>/"arcrt.h"/' "$here/user/app.c" >app.c
quietly gcc "${strict[@]}" -c app.c
quietly gcc app.o arcrt.o -o app
runs_as release ./app
link_with_pkg_config gcc app.o debug shared
runs_as debug env LD_LIBRARY_PATH="$libdir" ./app

echo "arc-leaks --pid and arc_diag_snapshot"
service=$ARCRT_SOURCE/examples/service
quietly gcc "${strict[@]}" -I . "$service/service.c" arcrt.o -o service
quietly "$service/hunt.py" service "$prefix/bin/arc-leaks"
quietly "$service/hunt.py" service "$prefix/bin/arc-leaks" --inside

echo "a header of another version, and a wish for Debug, are refused"
exits 1 gcc -DARC_DEBUG -E arcrt.c
holds err 'link libarcrt-debug'
sed -i 's/define ARC_VERSION_MINOR /&1/' arcrt.h
exits 1 gcc -E arcrt.c
holds err 'from different versions'
