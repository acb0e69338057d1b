#!/usr/bin/env bash
# usage: installed.sh CLANG BUILD_DIRECTORY CMAKE
# A moved installation serves pkg-config and CMake users, with either profile.
# shellcheck source=tests/clang/common.sh
source "$(dirname "$0")/common.sh"

clang=$1 cmake=$3
"$cmake" --install "$2" --prefix "$PWD/first" >/dev/null
mv first prefix
PKG_CONFIG_PATH=$(dirname "$(find "$PWD/prefix" -name arcrt-clang.pc)")
LD_LIBRARY_PATH=${PKG_CONFIG_PATH%/*}
export PKG_CONFIG_PATH LD_LIBRARY_PATH
cp "$here/sample.c.in" sample.c

reports_the_cycle() {
    "$@" 2>report
    grep -qF 'signature: Node.on_click,block.capture' report || fail "$* said: $(cat report)"
}

# An object file after the flags stays an object file.
echo 'int other;' | "$clang" -x c -c - -o other.o
for profile in arcrt arcrt-debug; do
    read -ra flags <<<"$(pkg-config --cflags --libs arcrt-clang $profile)"
    "$clang" -w sample.c "${flags[@]}" other.o -o $profile
done
pkg-config --cflags arcrt-clang | xargs "$clang" -Werror -fsyntax-only -x objective-c "$here/exit.m"
reports_the_cycle ./arcrt-debug
[[ -z $(./arcrt 2>&1) ]] || fail "Release printed something"
reports_the_cycle env LD_PRELOAD="$LD_LIBRARY_PATH/libarcrt-debug.so" ./arcrt

library=$LD_LIBRARY_PATH/libarcrt-clang.so
! readelf -d "$library" | grep 'NEEDED.*libarcrt' || fail "the adapter names a profile"
nm -D --defined-only "$library" | awk '{ print $3 }' | LC_ALL=C sort | diff "$here/exports" -

# A program that calls nothing of the runtime's itself still needs it, with or without the header.
cat >bare.c <<'END'
void *_Block_copy(const void *block);
int main(int count, char **arguments) { return !_Block_copy(^{ return count; }); }
END
linkers=()
for linker in bfd gold lld; do
    if command -v ld.$linker >/dev/null; then
        linkers+=("$linker")
    else
        skip "$linker: it is not installed"
    fi
done
for linker in "${linkers[@]}"; do
    sparing=("$clang" -fblocks bare.c "-fuse-ld=$linker" "-Wl,--as-needed,--gc-sections" -o bare)
    for profile in arcrt-debug arcrt; do
        echo "$linker, $profile"
        "${sparing[@]}" -Iprefix/include -include arcrt/block.h -L"$LD_LIBRARY_PATH" \
            -larcrt-clang -l$profile
        ./bare 2>report || fail "$(cat report)"
        pkg-config --libs arcrt-clang $profile | xargs "${sparing[@]}"
        ./bare 2>report || fail "$(cat report)"
    done
    ! prefix/bin/arc-leaks -- ./bare 2>report || fail "arc-leaks missed the leaked block"
    grep -q '1 object .* leaked' report || fail "arc-leaks said: $(cat report)"
done

cat >CMakeLists.txt <<'END'
cmake_minimum_required(VERSION 3.21)
project(user C)
find_package(arcrt REQUIRED)
add_executable(shared sample.c)
target_link_libraries(shared arcrt::clang arcrt::debug)
add_executable(static sample.c)
target_link_libraries(static arcrt::clang_static arcrt::debug_static)
add_executable(manual manual.c)
target_link_libraries(manual arcrt::clang arcrt::release)
target_compile_options(manual PRIVATE -fblocks)
set_target_properties(manual PROPERTIES ARCRT_WITHOUT_ARC ON)
foreach(linker IN LISTS LINKERS)
  add_executable(bare_${linker} bare.c)
  target_link_libraries(bare_${linker} arcrt::clang arcrt::release)
  target_link_options(bare_${linker} PRIVATE -fuse-ld=${linker} LINKER:--as-needed,--gc-sections)
  target_compile_options(bare_${linker} PRIVATE -fblocks)
  set_target_properties(bare_${linker} PROPERTIES ARCRT_WITHOUT_ARC ON)
endforeach()
END
cat >manual.c <<'END'
#include <arcrt/block.h>
int main(int count, char **arguments) {
    int (^copy)(void) = Block_copy(^{ return count - 1; });
    int status = copy();
    Block_release(copy);
    return status;
}
END
for compiler in "$clang" gcc; do
    "$cmake" -S . -B "by-${compiler##*/}" -DCMAKE_C_COMPILER="$compiler" \
        -DLINKERS="$(IFS=';' && echo "${linkers[*]}")" \
        -DCMAKE_C_FLAGS="-w -fno-pic -no-pie" -DCMAKE_PREFIX_PATH="$PWD/prefix" >/dev/null
done
"$cmake" --build "by-${clang##*/}"
reports_the_cycle "by-${clang##*/}/shared"
reports_the_cycle "by-${clang##*/}/static"
"by-${clang##*/}/manual"
for linker in "${linkers[@]}"; do
    "by-${clang##*/}/bare_$linker"
done
! "$cmake" --build by-gcc --target shared >errors 2>&1 || fail "gcc compiled the sample"
grep -qF 'needs clang 14 or later' errors || fail "gcc said: $(cat errors)"
