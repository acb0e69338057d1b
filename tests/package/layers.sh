#!/usr/bin/env bash
# tools/check-layers finds each fault that is planted in a copy of the tree, and passes the tree.
# shellcheck source=tests/package/common.sh
source "$(dirname "$0")/common.sh"

check=("$ARCRT_SOURCE/tools/check-layers" tree release debug)
copy_source tree
for profile in release debug; do
    cp -R "$ARCRT_BUILD/CMakeFiles/arcrt_${profile}_objects.dir" $profile
done

# Each row is a file, the profile that it is compiled into, its text, and the complaint.
while IFS='|' read -r file profile text complaint; do
    mkdir -p "tree/${file%/*}"
    echo "$text" >"tree/$file"
    [[ -z $profile ]] || cc -w -I tree -I tree/include -c "tree/$file" -o "$profile/$file.o"
    echo "^$file:.*$complaint"
done >expected <<'END'
arc/heap/a.c|release|void arc_teardown(void *); void f(void) { arc_teardown(0); }|may not use arc_teardown
arc/region/b.c|debug|void arc_weak_load(); void (*p)() = arc_weak_load;|may not use arc_weak_load
diag/support/c.c|debug|int arc_diag_check(); int f(void) { return arc_diag_check(); }|may not use arc_diag_check
arc/heap/d.h||#include "arc/type/edges.h"|may not include
arc/heap/e.h||#include <tests/support/support.h>|may not include
weak/f.h||#include "../arc/base/core.h"|by a path with
include/arcrt/g.h||#include "arc/base/core.h"|may not include
clang/h.c||#include "arc/base/core.h"|not public API
clang/i.c||#include <arcrt/inline/layout.h>|not public API
weak/j.c|release|int f(void) { return pthread_create(); }|arc/os and diag/os may use pthread_create
weak/k.c|release|int f(void) { return pthread_rwlock_rdlock(); }|arc/os and diag/os may use pthread_rwlock
weak/l.c|debug|int f(void) { return fork(); }|arc/os and diag/os may use fork
arc/heap/m.c|release|int f(void) { return mmap64(); }|arc/os and diag/os may use mmap
diag/run/n.c|debug|int f(void) { return sigaction(); }|arc/os and diag/os may use sigaction
diag/run/o.c|debug|int f(void) { return syscall(); }|arc/os and diag/os may use syscall
arc/death/p.c|release|int f(void) { return __tsan_acquire(); }|arc/os and diag/os may use __tsan_acquire
arc/death/q.h||void f(void) { __asm__ volatile("syscall"); }|arc/os and diag/os may make a system call
arc/planted/r.c||int r;|the folder arc/planted is not in the table
diag/s.c||int s;|the folder diag is not in the table
diag/track/t.h||enum { KIND = ARC_FIELD_WEAK };|may name ARC_FIELD_WEAK
END
exits 1 "${check[@]}"
while read -r complaint; do
    holds err "$complaint"
done <expected

echo "a source that was not compiled is never clean"
touch tree/weak/unbuilt.c
exits 2 "${check[@]}"
holds err 'no object file .* weak/unbuilt\.c'

echo "the tree itself, with and without its assertions"
exits 0 "${check[0]}" "$ARCRT_SOURCE" \
    "$ARCRT_BUILD"/CMakeFiles/arcrt_{,asserting_}{release,debug}_objects.dir
