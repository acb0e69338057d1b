#!/usr/bin/env bash
# Each header alone, and a use of every macro, compile with -pedantic -Werror in each standard.
# shellcheck source=tests/package/common.sh
source "$(dirname "$0")/common.sh"

program=$here/user/every_macro.c
headers=()
for header in "$ARCRT_SOURCE"/include/arcrt.h "$ARCRT_SOURCE"/include/arcrt/*.h; do
    header=${header#"$ARCRT_SOURCE/include/"}
    echo "#include <$header>" >"${header//\//_}.c"
    headers+=("${header//\//_}.c")
    sed -nE 's/^#define ((ARC|arc)_\w+).*/\1/p' "$prefix/include/$header" >>macros
done
while read -r macro; do
    [[ $macro == ARC_IMPL_* ]] || holds "$program" "\\b$macro\\b"
done <macros

for compiler in "${compilers[@]}"; do
    compile=("$compiler" "${strict[@]}" -I "$prefix/include")
    for standard in c99 c11 c17 c2x; do
        echo "$compiler, $standard"
        quietly "${compile[@]}" -std=$standard -pedantic -fsyntax-only "${headers[@]}" "$program"
    done
    # The macros use C's compound literals and designators, which are extensions in C++.
    for standard in c++17 c++20; do
        echo "$compiler, $standard"
        quietly "${compile[@]}" -x c++ -std=$standard -pedantic -fsyntax-only "${headers[@]}"
        quietly "${compile[@]}" -x c++ -std=$standard -fsyntax-only "$program"
    done

    quietly "${compile[@]}" -std=c99 -pedantic -c "$program" -o app.o
    for profile in release debug; do
        link_with_pkg_config "$compiler" app.o $profile shared
        exits 0 env LD_LIBRARY_PATH="$libdir" ARC_OPTIONS=exitcode=23 ./app
        holds out '^ok$'
    done

    echo "$compiler: C99 still refuses a wrong member, and a wrong header"
    for wrong in 's/^    void \*any;/    char any;/' 's/^    arc_header arc;/    int pad; arc_header arc;/'; do
        sed "$wrong" "$program" >wrong.c
        exits 1 "${compile[@]}" -std=c99 -w -fsyntax-only wrong.c
        holds err arc_impl_assertion_failed
    done
done
