#!/usr/bin/env bash
# usage: lto.sh CLANG BUILD_DIRECTORY CMAKE
# A project that is built with LTO uses the adapter, and behaves as it does without.
# shellcheck source=tests/clang/common.sh
source "$(dirname "$0")/common.sh"

clang=$1 cmake=$3
"$cmake" --install "$2" --prefix "$PWD/prefix" >/dev/null
PKG_CONFIG_PATH=$(dirname "$(find "$PWD/prefix" -name arcrt-clang.pc)")
LD_LIBRARY_PATH=${PKG_CONFIG_PATH%/*}
export PKG_CONFIG_PATH LD_LIBRARY_PATH ARC_OPTIONS=exitcode=23
read -ra cflags <<<"$(pkg-config --cflags arcrt-clang arcrt-debug)"
read -ra libs <<<"$(pkg-config --libs arcrt-clang arcrt-debug)"
cp "$here"/lto/* .

behaves() {
    "$1" | diff - <(printf '%s\n' 'count 1' 'death '{1,2} 'value 3' 'death 3' 'twice 8' 'death 4' end)
}

is_bitcode() {
    [[ $(head -c 2 "$1") == BC ]] || fail "$1 was left out of LTO"
}

# A linker reads only the bitcode of a clang that is no newer than its LLVM.
linkers=()
echo 'int main(void) { return 0; }' >empty.c
for linker in bfd gold lld; do
    if "$clang" -flto -fuse-ld=$linker empty.c 2>errors; then
        linkers+=("$linker")
    else
        skip "$linker: it cannot do LTO for $clang: $(head -n 1 errors)"
    fi
done
((${#linkers[@]})) || fail "no linker does LTO for $clang"

for lto in -flto -flto=thin; do
    for level in -O0 -O1 -O2 -O3 -Os; do
        compile=("$clang" -Wall -Wextra -Werror "$level" "$lto")
        "${compile[@]}" -c plain.c
        is_bitcode plain.o
        "${compile[@]}" "${cflags[@]}" -c app.c number.c
        for linker in "${linkers[@]}"; do
            echo "$lto, $level, $linker"
            "${compile[@]}" -fuse-ld="$linker" app.o number.o plain.o "${libs[@]}" -o apart
            behaves ./apart
        done
        "${compile[@]}" app.c number.c plain.c "${cflags[@]}" "${libs[@]}" -o together
        behaves ./together
    done
done

for setting in INTERPROCEDURAL_OPTIMIZATION=ON C_FLAGS=-flto C_FLAGS=-flto=thin; do
    echo "CMAKE_$setting"
    rm -rf build
    "$cmake" -S . -B build -DCMAKE_C_COMPILER="$clang" -DCMAKE_BUILD_TYPE=Release \
        -DCMAKE_PREFIX_PATH="$PWD/prefix" "-DCMAKE_$setting" >/dev/null
    "$cmake" --build build >/dev/null
    is_bitcode "$(find build -name plain.c.o)"
    behaves build/shared
    behaves build/static
done
