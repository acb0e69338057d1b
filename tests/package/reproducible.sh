#!/usr/bin/env bash
# Two builds, made in different places and at different times, install the same bytes.
# shellcheck source=tests/package/common.sh
source "$(dirname "$0")/common.sh"

# The tests find Check through pkg-config, which here knows of no package.
export PKG_CONFIG_PATH='' PKG_CONFIG_LIBDIR=$work/nothing

build() {
    quietly cmake -S "$1" -B "$2" -DBUILD_TESTING=OFF -DCMAKE_INSTALL_PREFIX=/usr
    quietly cmake --build "$2"
    DESTDIR=$work/$3 quietly cmake --install "$2"
}

# A compiler cache may have the first build's object files, from another build of this tree. The
# second is always compiled.
build "$ARCRT_SOURCE" build first
unset CMAKE_C_COMPILER_LAUNCHER
copy_source another/copy
TZ=Asia/Tokyo build another/copy elsewhere second
lacks elsewhere/CMakeCache.txt '^CMAKE_C_COMPILER_LAUNCHER:[A-Z]*=.'
lacks elsewhere/CMakeCache.txt 'CHECK_'
[[ -s $(find first -name libarcrt-debug.a) ]] || fail "nothing was installed"
diff --recursive --no-dereference first second || fail "the two builds differ"
