#!/usr/bin/env bash
# Installs the build and moves the installation, which the other tests then use.
# shellcheck source=tests/package/common.sh
source "$(dirname "$0")/common.sh"

quietly cmake --install "$ARCRT_BUILD" --prefix "$work/first"
mv first "$prefix"

for name in arcrt arcrt-debug; do
    readelf --dynamic "$libdir/lib$name.so" >dynamic
    holds dynamic "SONAME.*\[lib$name\.so\.$(pkg-config --modversion $name | cut -d. -f1)\]"
    holds dynamic 'Flags:.*NODELETE'
done
[[ -f $prefix/share/man/man1/arc-leaks.1 ]] || fail "the man page is not installed"
for name in release debug; do
    [[ -x $(echo "$libdir"/arcrt-[0-9]*/arc-leaks-$name) ]] || fail "a helper is not installed"
done

# Nothing may lead back to where it came from: neither a text file nor a library search path.
if grep -rIF -e "$work/first" -e "$ARCRT_BUILD/" -e "$ARCRT_SOURCE/" "$prefix"; then
    fail "an installed file names the source, the build or the first prefix"
fi
readelf --dynamic "$prefix"/bin/* "$libdir"/*.so >dynamic
lacks dynamic 'R(UN)?PATH.*[:[]/'

# Only the suites' own build of the runtime asserts its invariants.
for library in libarcrt{,-debug}.{so,a}; do
    nm "$ARCRT_BUILD/asserting/$library" >names 2>/dev/null
    holds names ' arc_invariant_broken$'
    nm "$libdir/$library" >names
    holds names ' arc_alloc$'
    lacks names arc_invariant_broken
done
