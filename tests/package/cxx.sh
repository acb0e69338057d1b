#!/usr/bin/env bash
# arcrt.hpp as installed: its leak reports, a shared library, and what must not compile.
# shellcheck source=tests/package/common.sh
source "$(dirname "$0")/common.sh"

sources=$here/user/cxx
export LD_LIBRARY_PATH=$libdir:$work
site=$(grep -n 'the site' "$sources/person.cpp" | cut -d : -f 1)

for compiler in "${compilers[@]}"; do
    cxx=$(cxx_of "$compiler")
    echo "$cxx"
    flags=(-std=c++17 -O2)
    [[ $compiler == gcc ]] || flags=(-std=c++20 -O0)
    flags+=(-Wall -Wextra -Wpedantic -Werror)

    with_flags arcrt "$cxx" "${flags[@]}" -g "$sources/person.cpp" -o person
    exits 23 "$prefix/bin/arc-leaks" -- ./person
    holds err 'signature: Person\.partner$'
    holds err "Person +made in main, .*person\\.cpp:$site\$"
    exits 23 "$prefix/bin/arc-leaks" -- ./person children
    holds err 'signature: Person\.children$'

    # Hidden symbols give each module descriptors of its own.
    flags+=(-fvisibility=hidden -fno-exceptions -fno-rtti)
    with_flags arcrt "$cxx" "${flags[@]}" -shared -fPIC "$sources/library.cpp" -o libshapes.so
    with_flags arcrt "$cxx" "${flags[@]}" "$sources/program.cpp" -L . -lshapes -o program
    exits 0 ./program
    exits 0 "$prefix/bin/arc-leaks" -- ./program

    exits 0 "$cxx" "${flags[@]}" -I "$prefix/include" -fsyntax-only "$sources/refused.cpp"
    exits 1 "$cxx" -std=c++17 -I "$prefix/include" -fsyntax-only -DREFUSED "$sources/refused.cpp"
    sed -n 's|.*// refused: ||p' "$sources/refused.cpp" | while read -r reason; do
        holds err "error.*$reason"
    done
    holds err 'require_understood.*Pimpl::Hidden'
    for type in Bare Self Again; do
        holds err "require_handle.*\\b$type ?\\*"
    done
    exits 1 "$cxx" -std=c++17 -I "$prefix/include" -fsyntax-only -DINCOMPLETE "$sources/refused.cpp"
    holds err 'error.*need the definition of its class'
    (($(grep -c 'error:' err) == 1 && $(wc -l <err) <= 15)) || fail "a long error:"$'\n'"$(cat err)"
    if [[ $compiler == gcc ]]; then # clang 14 cannot initialize an aggregate from parentheses
        exits 1 "$cxx" -std=c++20 -I "$prefix/include" -fsyntax-only -DAGGREGATE "$sources/refused.cpp"
        holds err 'error.*give the class a constructor'
    fi
done

# Files that disagree about ARC_CLASS. Without optimization, the linker has the most to merge.
cxx=$(cxx_of "${compilers[0]}")
for side in LISTED UNLISTED; do
    quietly "$cxx" -std=c++17 -I "$prefix/include" -D$side -c "$sources/disagreeing.cpp" -o $side.o
done
for objects in "LISTED.o UNLISTED.o" "UNLISTED.o LISTED.o"; do
    with_flags arcrt "$cxx" "${objects% *}" "${objects#* }" -o disagreeing
    exits 0 ./disagreeing
    exits 0 "$prefix/bin/arc-leaks" -- ./disagreeing
done

# A library from one compiler, and a program from another.
if ((${#compilers[@]} > 1)); then
    flags=(-std=c++17 -fvisibility=hidden)
    with_flags arcrt "$(cxx_of "${compilers[0]}")" "${flags[@]}" -shared -fPIC \
        "$sources/library.cpp" -o libshapes.so
    with_flags arcrt "$(cxx_of "${compilers[1]}")" "${flags[@]}" "$sources/program.cpp" \
        -L . -lshapes -o program
    exits 0 ./program
fi
