#!/usr/bin/env bash
# Holds the installed libraries and headers against the records in abi/.
# shellcheck source=tests/package/common.sh
source "$(dirname "$0")/common.sh"

# Names, and the sizes of variables, which a program's copy relocations depend on.
symbols_of() {
    readelf --dyn-syms --wide "$libdir/$1" |
        awk '$1 ~ /^[0-9]+:$/ && $5 != "LOCAL" && $7 != "UND" {
                 print $8, tolower($4) ($4 == "FUNC" ? "" : " " $3) }' | sort
}

symbols_of libarcrt.so >symbols.txt
symbols_of libarcrt-debug.so | without_libc | diff symbols.txt - ||
    fail "the profiles export different symbols"

echo '#include <arcrt.h>' >all.c
gcc -I "$prefix/include" -g -fno-eliminate-unused-debug-types -aux-info declared -c all.c
{
    gcc -I "$prefix/include" -dM -E all.c | grep -v ARC_VERSION_ |
        sed -nE 's/^#define (ARC_[A-Z_]+ \(*([0-9A]|__SIZEOF).*)/\1/p' | sort
    gdb -nx -batch -ex "source $here/abi/layouts.py" all.o
} >layouts.txt
# :NC marks a declaration, and leaves out the inline definitions.
sed -nE 's|^/\* .*/arcrt/.*:NC \*/ extern ||p' declared | sort >prototypes.txt

changed=false
for record in symbols layouts prototypes; do
    diff -u "$here/abi/$record.txt" $record.txt || changed=true
done
if $changed; then
    fail "the ABI changed. All but an addition needs a new major version. To record it:" \
        "cp $work/{symbols,layouts,prototypes}.txt $here/abi/"
fi

while read -r symbol _; do
    [[ $symbol == arc_impl_* ]] || grep -qw "$symbol" prototypes.txt ||
        fail "no public header declares $symbol"
done <symbols.txt

# Even a hidden global of an archive can collide with a name of the program's.
for name in arcrt arcrt-debug; do
    globals_of "$libdir/lib$name.a" | without_libc | diff <(cut -d ' ' -f 1 symbols.txt) - ||
        fail "lib$name.a defines other names than the shared library"
done
globals_of "$libdir/libarcrt-clang.a" | diff "$ARCRT_SOURCE/tests/clang/exports" - ||
    fail "libarcrt-clang.a defines other names than the shared library"
