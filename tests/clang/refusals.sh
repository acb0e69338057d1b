#!/usr/bin/env bash
# usage: refusals.sh CLANG
# The wrong compiler, flags or descriptor gives a compile error that says what is wanted.
# shellcheck source=tests/clang/common.sh
source "$(dirname "$0")/common.sh"

clang=$1

# refused TEXT COMMAND...: the command fails, and its first error has the text.
refused() {
    ! "${@:2}" -fsyntax-only program.c 2>errors || fail "accepted: ${*:2}"
    grep -m 1 'error' errors | grep -qF -- "$1" || fail "no '$1' from ${*:2}: $(cat errors)"
}

echo '#include <arcrt/clang.h>' >program.c
managed "$clang" -fsyntax-only program.c
refused 'needs clang 14 or later' gcc "${common[@]}"
refused 'is for C' "$clang" "${common[@]}" "${arc_flags[@]:1}" -x objective-c++
refused "$ARCRT_CLANG_FLAGS" "$clang" "${common[@]}"
refused "$ARCRT_CLANG_FLAGS" "$clang" "${common[@]}" -fblocks
refused "$ARCRT_CLANG_FLAGS" "$clang" "${common[@]}" -ObjC -fblocks
for flag in -fno-objc-arc -fno-blocks \
    -fobjc-runtime={macosx-10.15,gnustep-1.9,gnustep-2.0,objfw,ios-13}; do
    refused "$ARCRT_CLANG_FLAGS" managed "$clang" "$flag"
done

# describe ENTRIES: a program with these entries in its descriptor.
describe() {
    cat >program.c <<END
#include <arcrt/clang.h>
ARC_STRUCT(T, long number; void *raw; __unsafe_unretained T *borrowed; T *many[300]; T *one[1];);
ARC_STRUCT_TYPE(T, $1);
END
}

for member in number raw borrowed many one; do
    describe "ARC_FIELD(T, $member)"
    refused "T.$member is not one strong or __weak managed pointer" managed "$clang"
done
describe 'ARC_FIELD(T, many[1]), ARC_FIELD(T, many[1])'
refused 'duplicate case' managed "$clang"
describe "$(seq -f 'ARC_FIELD(T, many[%g])' -s , 256)"
managed "$clang" -fsyntax-only program.c

# Newer clangs refuse __COUNTER__ under -pedantic. Descriptors need neither it nor a line each.
cat >program.c <<'END'
#include <arcrt/clang.h>
enum { before = __COUNTER__ };
ARC_STRUCT(A, A *one; id two;);
ARC_STRUCT(B, id one;);
ARC_STRUCT(C, int none;);
ARC_STRUCT_TYPE(C);
ARC_STRUCT_TYPE(A, ARC_FIELD(A, one), ARC_FIELD(A, two)); ARC_STRUCT_TYPE(B, ARC_FIELD(B, one),);
_Static_assert(__COUNTER__ == before + 1, "a descriptor uses __COUNTER__");
END
managed "$clang" -std=c99 -pedantic -fsyntax-only program.c

printf '#include <arcrt/clang.h>\nARC_STRUCT(T, _Alignas(32) char wide;);\n' >program.c
refused '16-byte alignment' managed "$clang"
