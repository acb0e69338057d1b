#!/usr/bin/env bash
# The program in source/ builds and runs with today's headers as it does with 1.0's.
# shellcheck source=tests/compat/common.sh
source "$(dirname "$0")/common.sh"

# try HEADERS DRIVER [FLAG...]
try() {
    echo "$*"
    "${@:2}" -O2 -Wall -Wextra -Wshadow -Werror -I "$(includes "$1")" -c "$here"/source/*.c
    link_both "$2" ./*.o
    ./release
    ARC_OPTIONS=exitcode=23 ./debug
}

try 1.0 gcc -fno-asm
try 1.0 g++ -x c++
try today gcc -DINLINE_ACROSS_FILES
try today gcc -DINLINE_ACROSS_FILES -fno-asm
try today g++ -x c++
if [[ ${compilers[*]} == *clang* ]]; then
    try today clang -DINLINE_ACROSS_FILES
    try today clang++ -x c++ -std=c++17 -DINLINE_ACROSS_FILES
fi

echo "LTO takes a descriptor of C and one of C++ for the same type"
lto=(-O2 -flto -Wall -Werror -I "$root/include")
gcc "${lto[@]}" -c "$here"/source/{types,thread_local}.c
g++ "${lto[@]}" -c -x c++ "$here/source/program.c"
link_both g++ "${lto[@]}" ./*.o
./release
