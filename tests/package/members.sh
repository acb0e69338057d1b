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
typedef struct Value { int tag; void *object; } Value;
static ARC_LAYOUT(Value, ARC_STRONG_WHEN(Value, object, tag, -1, 1));
typedef uint64_t Box;
static ARC_BOXED_LAYOUT(Box, 50, 0x3FFF, 0x3FFF);
enum Kind { PLAIN, TEXT, TABLE };
#ifdef __cplusplus
struct Wider : Value { long more; };
#endif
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
c c++|ARC_STRONG_WHEN(T, m, n, TEXT, TABLE)|enum Kind n; Leaf *m;|enum Kind n; double m;
c c++|ARC_STRONG_WHEN(T, m, n, 0, 0)|Leaf *m; bool n;|Leaf *m; float n;
c c++|ARC_STRONG_WHEN(T, m, n, 1, 2)|Leaf *m; const uint64_t n;|Leaf *m; Leaf *n;
c c++|ARC_STRONG_WHEN(T, m, n, 1, 300)|Leaf *m; short n;|Leaf *m; uint8_t n;
c c++|ARC_STRONG_WHEN(T, m, n, -11, -1)|Leaf *m; int64_t n;|Leaf *m; unsigned n;
c c++|ARC_STRONG_WHEN(T, m, n, 0, 0x80000000)|Leaf *m; uint32_t n;|Leaf *m; uint64_t n;
c c++|ARC_STRONG_WHEN(T, m, n, sizeof(((T *)0)->n), 2)|Leaf *m; char n;|Leaf *m; int n;
c c++|ARC_STRONG_WHEN(T, u.m, u.n, 1, 2)|struct { Leaf *m; int n; } u;|union { Leaf *m; int n; } u;
c c++|ARC_STRONG_BOXED(T, m, 48, 0xFFFC, 0xFFFF)|double m;|uint32_t m;
c c++|ARC_STRONG_BOXED(T, m, 47, 0, 0x1FFFF)|Word m;|arc_weak m;
c c++|ARC_STRONG_BOXED(T, m, sizeof(((T *)0)->n), 0, 0xFFFF)|Box m; char n[48];|Box m; char n[49];
c c++|ARC_EMBEDDED(T, m, Value)|const Value m;|Value *m;
c c++|ARC_EMBEDDED(T, m, Box)|Box m;|double m;
c c++|ARC_EMBEDDED_ARRAY(T, m, n, Value)|int n; Value m[];|int n; Value *m;
c c++|ARC_EMBEDDED_ARRAY(T, m, n, Value)|int n; Value m[2];|int n; Value *m[2];
c c++|ARC_EMBEDDED_BUFFER(T, m, n, Value)|int n; Value *m;|int n; Value m[1];
c c++|ARC_EMBEDDED_BUFFER(T, m, n, Box)|int n; const Box *m;|double n; Box *m;
c c++|arc_value_copy(Value, &t->m, &t->n)|Value m; const Value n;|Value m; Point n;
c c++|arc_value_store(Value, t, t->m, t->n)|Value m[1], *n;|Value *m[1], *n;
c c++|arc_value_store_move(Box, t, &t->m, &t->n)|Box m, n;|Box m; Leaf *n;
c c++|arc_value_drop(Value, NULL, &t->m)|Value m;|Word m;
c++|ARC_STRONG_WHEN(T, m, n, Count{1}, Count{2})|Count n; Leaf *m;|Count n; int m;
c++|ARC_EMBEDDED_ARRAY(T, m, n, Value)|int n; std::array<Value, 2> m;|int n; Wider m[2];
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

echo "a descriptor that is thread-local, or a member of a class, is refused"
printf '%s\n' '#include <arcrt.h>' 'typedef struct T { arc_header arc; } T;' >type.h
for compiler in "${compilers[@]}"; do
    for language in c c++; do
        compile=("$compiler" -x "$language" -fsyntax-only -I "$prefix/include" -include type.h)
        [[ $language == c ]] || compile+=(-std=c++17)
        echo 'static ARC_TYPE(T);' >type.c
        exits 0 "${compile[@]}" type.c
        echo 'static __thread ARC_TYPE(T);' >type.c
        exits 1 "${compile[@]}" type.c
    done
    echo 'struct Holder { static inline ARC_TYPE(T); };' >type.c
    exits 1 "${compile[@]}" type.c
    holds err 'an_ARC_TYPE_cannot_be_a_member'
done
