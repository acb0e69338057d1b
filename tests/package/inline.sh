#!/usr/bin/env bash
# The macros work in a non-static inline function of C, and leave no symbol of their own behind.
# shellcheck source=tests/package/common.sh
source "$(dirname "$0")/common.sh"

export LD_LIBRARY_PATH=$libdir

for compiler in "${compilers[@]}"; do
    compile=("$compiler" -std=c11 "${strict[@]}" -Wpedantic -I "$prefix/include" -c)
    "${compile[@]}" -DONLY_INLINE "$here/user/inline.c" -o app.o
    for flags in -O0 -O2 '-O1 -fno-inline' '-O0 -finstrument-functions'; do
        echo "$compiler $flags"
        xargs "${compile[@]}" "$here/user/inline.c" -o app.o <<<"$flags"
        globals_of app.o >globals
        lacks globals '^arc_'
        link_with_pkg_config "$compiler" app.o debug shared
        exits 0 env ARC_OPTIONS=exitcode=23 ./app
    done
done

echo "no warning in a caller of setjmp"
cat >jumps.c <<'END'
#include <arcrt.h>
#include <setjmp.h>
typedef struct Text { arc_header arc; char bytes[]; } Text;
ARC_DECLARE(Text);
void attempt(jmp_buf escape, void (*use)(void *), size_t size) {
    Text *empty = arc_new(Text), *sized = arc_new_flex(Text, bytes, size);
    Text *any = arc_alloc(&Text_arc_type, size), *raw = arc_alloc_unzeroed(&Text_arc_type, size);
    if (!setjmp(escape))
        use(arc_new(Text));
    use(any);
    use(raw);
    use(empty);
    use(sized);
}
END
for compiler in "${compilers[@]}"; do
    quietly "$compiler" -O2 "${strict[@]}" -I "$prefix/include" -c jumps.c
done
