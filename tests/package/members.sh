#!/usr/bin/env bash
# A macro compiles with each right kind of member, and with no wrong one, in C and in C++.
# shellcheck source=tests/package/common.sh
source "$(dirname "$0")/common.sh"

cat >prelude.h <<'END'
#include <arcrt.h>
#ifdef __cplusplus
#include <array>
#include <atomic>
#include <vector>
struct Handle : arc_weak {};
enum class Count : unsigned {};
#endif
typedef struct Leaf Leaf;
typedef Leaf *Four[4], **Many;
typedef union Word { Leaf *leaf; uintptr_t bits; } Word;
typedef struct Point { double x, y, value; } Point;
END

# unit NAME MEMBERS USE: a struct T with those members, and the use as a table entry or a statement.
unit() {
    local text="typedef struct T { arc_header arc; $2 } T;"
    if [[ $3 == ARC_* ]]; then
        text+=" static ARC_TYPE(T, ARC_FIELDS($3));"
    else
        text+=" static ARC_TYPE(T); void use_T(T *t) { (void)t; (void)$3; }"
    fi
    sed -E "s/(\\b|_)T\\b/\\1$1/g" <<<"$text"
}

# Each row is the languages, the use, members that suit it, and members that do not.
rows() {
    cat <<'END'
c c++|ARC_STRONG(T, m)|Leaf *m;|double m;
c c++|ARC_STRONG(T, m)|const Leaf *const m;|const double m;
c c++|ARC_STRONG(T, m)|uintptr_t m;|int m;
c c++|ARC_STRONG(T, m)|Leaf *m[1];|char m[8];
c c++|ARC_STRONG(T, m)|void *volatile m;|Leaf *m[2];
c c++|ARC_STRONG(T, m)|intptr_t m;|arc_weak m;
c c++|ARC_STRONG(T, m[1].leaf)|Word m[2];|struct { int leaf[2]; } m[2];
c c++|ARC_STRONG_ARRAY(T, m, n)|size_t n; Leaf *m[];|size_t n; Leaf **m;
c c++|ARC_STRONG_ARRAY(T, m, n)|const int n; Leaf *m[0];|int n; Many m;
c c++|ARC_STRONG_ARRAY(T, m, n)|uint8_t n; Leaf *m[1];|uint8_t n; Leaf **const m;
c c++|ARC_STRONG_ARRAY(T, m, n)|short n; const Four m;|short n; double m[4];
c c++|ARC_STRONG_ARRAY(T, m, n)|bool n; uintptr_t m[];|bool n; arc_weak m[];
c c++|ARC_STRONG_ARRAY(T, m, n)|int n; Word m[];|int n; arc_unowned m[];
c c++|ARC_STRONG_ARRAY(T, m, n)|enum { NONE } n; Four m;|double n; Four m;
c c++|ARC_STRONG_ARRAY(T, m, n)|volatile long n; Four m;|float n; Four m;
c c++|ARC_STRONG_ARRAY(T, m, n)|char n; Four m;|size_t *n; Four m;
c c++|ARC_STRONG_ARRAY(T, m, n)|unsigned n; Four m;|char n[4]; Four m;
c c++|ARC_STRONG_ARRAY(T, m, n)|uint64_t n; Four m;|__int128 n; Four m;
c c++|ARC_STRONG_BUFFER(T, m, n)|int n; Leaf **m;|int n; Leaf *m[4];
c c++|ARC_STRONG_BUFFER(T, m, n)|int n; Many m;|int n; Leaf *m[1];
c c++|ARC_STRONG_BUFFER(T, m, n)|int n; Leaf *const *const m;|int n; Leaf *m[];
c c++|ARC_STRONG_BUFFER(T, m, n)|int n; uintptr_t *m;|int n; double *m;
c c++|ARC_STRONG_BUFFER(T, m, n)|int n; Word *m;|Leaf *n; Word *m;
c c++|ARC_WEAK(T, m)|const arc_weak m;|arc_unowned m;
c c++|ARC_UNOWNED(T, m)|arc_unowned m;|Word m;
c c++|ARC_ATOMIC(T, m)|arc_atomic m;|Point m;
c c++|arc_new_flex(T, m, 2)|Point m[];|Point *m;
c c++|arc_new_flex(T, m, 2)|double m[1][3];|double (*m)[3];
c c++|arc_try_new_flex(T, m, 2)|const char m[0];|const char *m;
c c++|arc_resize_move(t, m, 2)|Leaf *m[];|Leaf **m;
c c++|arc_resize_move(t, in.m, 2)|struct { Point m[1]; } in;|struct { Point *m; } in;
c c++|arc_weak_store(t, m, t)|arc_weak m;|Leaf *m;
c c++|arc_unowned_store(t, m, t)|arc_unowned m;|arc_weak m;
c|ARC_STRONG(T, m)|_Atomic(Leaf *) m;|float m[2];
c|ARC_STRONG_BUFFER(T, m, n)|_Atomic int n; Leaf **restrict m;|int n; Four m;
c++|ARC_STRONG(T, m)|std::atomic<Leaf *> m;|arc_atomic m;
c++|ARC_STRONG_ARRAY(T, m, n)|Count n; std::array<Leaf *, 2> m;|int n; std::vector<Leaf *> m;
c++|ARC_STRONG_BUFFER(T, m, n)|std::atomic<int> n; Many m;|int n; std::vector<Leaf *> m;
c++|ARC_WEAK(T, m)|Handle m;|Handle *m;
END
}

for language in c c++; do
    echo '#include "prelude.h"' | tee right >wrong
    line=1
    while IFS='|' read -r languages use suited unsuited; do
        [[ " $languages " == *" $language "* ]] || continue
        line=$((line + 1))
        unit "T$line" "$suited" "$use" >>right
        unit "T$line" "$unsuited" "$use" >>wrong
    done < <(rows)

    for compiler in "${compilers[@]}"; do
        echo "$compiler, $language"
        compile=("$compiler" -I "$prefix/include")
        [[ $language == c ]] || compile+=(-std=c++17)
        quietly "${compile[@]}" "${strict[@]}" -fsyntax-only -x "$language" right

        # Each wrong use must fail by itself. Precompiling the prelude keeps that quick.
        "${compile[@]}" -x "$language-header" prelude.h -o prelude.h.gch
        for ((row = 2; row <= line; row++)); do
            sed -n "${row}p" wrong >one
            exits 1 "${compile[@]}" -w -fsyntax-only -include prelude.h -x "$language" one
            holds err '^one:1:'
        done
        rm prelude.h.gch
    done
done
