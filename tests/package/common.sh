# shellcheck shell=bash
# What the package tests share. CMakeLists.txt gives them ARCRT_SOURCE, ARCRT_BUILD, ARCRT_LIBDIR,
# ARCRT_WORK and ARCRT_JEMALLOC_LIBRARY, which is empty in a build without jemalloc.
# Each test starts in an empty directory of its own.
set -euo pipefail
unset ARC_OPTIONS LD_PRELOAD LD_LIBRARY_PATH MAKEFLAGS
export LC_ALL=C

here=$ARCRT_SOURCE/tests/package
prefix=$ARCRT_WORK/install/moved
libdir=$prefix/$ARCRT_LIBDIR
export PKG_CONFIG_PATH=$libdir/pkgconfig
strict=(-g -O2 -Wall -Wextra -Werror)

work=$ARCRT_WORK/$(basename "$0" .sh)
rm -rf "$work"
mkdir -p "$work"
cd "$work"

fail() {
    echo "FAILED: $*" >&2
    exit 1
}

# skip WHAT: a part of the test cannot run on this machine.
skip() {
    echo "skipped $*"
    [[ ${ARCRT_REQUIRE_ALL:-} != ON ]] || fail "ARCRT_REQUIRE_ALL forbids that"
}

# Each C compiler that is installed, of gcc and clang.
compilers=()
for compiler in gcc clang; do
    if command -v "$compiler" >/dev/null; then
        compilers+=("$compiler")
    else
        skip "$compiler: it is not installed"
    fi
done
((${#compilers[@]})) || fail "these tests need gcc or clang"

cxx_of() {
    if [[ $1 == gcc ]]; then echo g++; else echo clang++; fi
}

# holds FILE TEXT, lacks FILE TEXT: TEXT is an extended regular expression.
holds() {
    grep -Eq -- "$2" "$1" || fail "no '$2' in $1:"$'\n'"$(head -n 60 "$1")"
}

lacks() {
    [[ -f $1 ]] || fail "there is no $1"
    if grep -E -- "$2" "$1"; then fail "$1 has '$2'"; fi
}

# quietly COMMAND...: shows the output only if the command fails.
quietly() {
    "$@" >log 2>&1 || fail "$*"$'\n'"$(tail -n 60 log)"
}

# exits STATUS COMMAND...: leaves the output in the files out and err.
exits() {
    local status=0
    "${@:2}" >out 2>err || status=$?
    ((status == $1)) || fail "${*:2} exited with $status, not $1"$'\n'"$(cat out err)"
}

# The last command ran user/app.c, and its cycle was reported down to the line.
reported() {
    holds out '^profile: debug$'
    holds err 'signature: Node\.next$'
    holds err 'made in leak.*app\.c:[0-9]+'
}

# runs_as PROFILE COMMAND...: user/app.c reports its cycle in Debug, and says nothing in Release.
runs_as() {
    echo "$*"
    if [[ $1 == debug ]]; then
        exits 23 env ARC_OPTIONS=exitcode=23 "${@:2}"
        reported
    else
        exits 0 env ARC_OPTIONS=exitcode=23 "${@:2}"
        holds out '^profile: release$'
        lacks err .
    fi
}

# with_flags PACKAGE COMMAND...: adds the package's flags to a compiler's command.
with_flags() {
    pkg-config --cflags --libs "$1" | xargs "${@:2}"
}

# takes_pages ALLOCATOR PAGES COMMAND...: what user/page_source.c must find.
takes_pages() {
    exits 0 "${@:3}"
    holds out "^malloc: $1, pages: $2\$"
}

# globals_of ARCHIVE: the global names that it defines, sorted.
globals_of() {
    nm --extern-only --defined-only --format=just-symbols "$1" | sort
}

# links KIND PROGRAM: whether arcrt is a "shared" or a "static" part of the program.
links() {
    readelf --dynamic "$2" >dynamic
    if [[ $1 == shared ]]; then holds dynamic 'NEEDED.*libarcrt'; else lacks dynamic 'NEEDED.*libarcrt'; fi
}

# link_with_pkg_config COMPILER OBJECT PROFILE KIND: makes ./app as docs/install.md says.
link_with_pkg_config() {
    local name=arcrt flags
    [[ $3 == release ]] || name=arcrt-debug
    if [[ $4 == shared ]]; then
        flags=$(pkg-config --libs $name)
    else
        flags="-l:lib$name.a -Wl,--as-needed $(pkg-config --static --libs $name)"
    fi
    xargs "$1" "$2" -o app <<<"$flags"
    links "$4" app
}

# try_pkg_config DRIVER: compiles app.c once, as DRIVER.o, and runs it with each of the four
# libraries. ./app is left linked to the shared Release library.
try_pkg_config() {
    local kind profile language=(-x c -std=c11)
    [[ $1 != *++ ]] || language=(-x c++ -std=c++17)
    pkg-config --cflags arcrt |
        xargs "$1" "${language[@]}" "${strict[@]}" -c "$here/user/app.c" -o "$1.o"
    for kind in static shared; do
        for profile in debug release; do
            echo "$1, $kind"
            link_with_pkg_config "$1" "$1.o" $profile $kind
            runs_as $profile ./app
        done
    done
}

# build_user_project NAME COMPILER CONFIGURATION [OPTION...]: builds user/NAME in ./COMPILER, and
# runs its programs.
build_user_project() {
    local language profile by_configuration=release
    [[ $3 != Debug ]] || by_configuration=debug
    quietly cmake -S "$here/user/$1" -B "$2" -DCMAKE_C_COMPILER="$2" \
        -DCMAKE_CXX_COMPILER="$(cxx_of "$2")" -DCMAKE_BUILD_TYPE="$3" "${@:4}"
    quietly cmake --build "$2"
    for language in c cxx; do
        runs_as $by_configuration "$2/${language}_arcrt"
        for profile in release debug; do
            runs_as $profile "$2/${language}_$profile"
            links shared "$2/${language}_$profile"
            runs_as $profile "$2/${language}_${profile}_static"
            links static "$2/${language}_${profile}_static"
        done
    done
    runs_as release "$2/host" local "$2"/lib{MODULE,SHARED}.so
    takes_pages libc kernel "$2/pages_release"
    if [[ -n $ARCRT_JEMALLOC_LIBRARY ]]; then
        takes_pages jemalloc jemalloc "$2/pages_release_static"
        takes_pages jemalloc jemalloc "$2/pages_jemalloc"
    fi
}

# inspect [GDB OPTION...]: ./app is gdb/objects.c, and gdb shows its objects with the printers.
inspect() {
    exits 0 gdb -nx -batch -iex 'set debuginfod enabled off' "$@" -x "$here/gdb/commands" ./app
    grep -E '^(\$|Map\.)' out | sed -E 's/0x[0-9a-f]+/ADDRESS/g' | diff -u "$here/gdb/expected.txt" - ||
        fail "gdb printed something else"$'\n'"$(cat err)"
}

# copy_source DIRECTORY: the working tree, without build directories.
copy_source() {
    mkdir -p "$1"
    cp -R "$ARCRT_SOURCE"/{CMakeLists.txt,arc,bench,clang,cmake,diag} \
        "$ARCRT_SOURCE"/{examples,include,tests,tools,weak} "$1"
}

# Debug also stands in front of these functions of the C library.
in_front=(__sysv_signal chroot kill killpg seteuid setresuid setreuid setuid sigaction signal)
without_libc() {
    grep -vwF "${in_front[@]/#/-e}"
}
