#!/usr/bin/env bash
# Compiles each c, cpp and objc block of the manual as a file of its own. docs.py then runs the
# samples that show output, and checks the links.
# shellcheck source=tests/package/common.sh
source "$(dirname "$0")/common.sh"

# Each sample starts with #line, so that errors point into the page.
awk '/^ *```(c|cpp|objc)$/ {
         sample = "sample" ++count "." substr($1, 4) ($1 ~ /objc/ ? ".c" : "")
         printf "#line %d \"%s\"\n", FNR + 1, FILENAME >sample
         next
     }
     /^ *```/ { sample = "" }
     sample { print >sample }' "$ARCRT_SOURCE"/*.md "$ARCRT_SOURCE"/docs/*.md

shopt -s nullglob
samples=(sample*)
((${#samples[@]})) || fail "no sample was found"
for sample in "${samples[@]}"; do
    head -n 1 "$sample"
    for compiler in "${compilers[@]}"; do
        package=arcrt
        case $compiler:$sample in
        gcc:*.objc.c) continue ;;
        *.objc.c) language=() package=arcrt-clang ;;
        *.c) language=(-std=gnu11) ;;
        *) language=(-std=c++17) ;;
        esac
        pkg-config --cflags $package |
            xargs "$compiler" "${language[@]}" "${strict[@]}" -c "$sample" -o sample.o
    done
done

PATH=$prefix/bin:$PATH LD_LIBRARY_PATH=$libdir \
    "$here/docs.py" "$ARCRT_SOURCE"/*.md "$ARCRT_SOURCE"/docs/*.md
