# glibc 2.28, as in RHEL 8 and manylinux: Release and the two files. It needs micromamba.
# shellcheck shell=bash
# shellcheck disable=SC2154 # root, builds and log are sanitizer-ci/common.sh's

glibc_work=$builds/glibc-tools

# Writes a compiler whose programs are built against the old glibc, and run on it. pthread_exit
# loads libgcc_s, so that must be one for the old glibc too.
glibc_make_compiler() {
    local sysroot=$glibc_work/packages/x86_64-conda-linux-gnu/sysroot
    [[ -e $sysroot/lib64/libc-2.28.so ]] ||
        PATH=$PATH:/usr/local/bin micromamba create --yes --quiet --prefix "$glibc_work/packages" \
            --channel conda-forge sysroot_linux-64=2.28 libgcc || return
    local flags=("--sysroot=$sysroot" -nostdinc -isystem "$(gcc -print-file-name=include)"
        -isystem "$sysroot/usr/include" "-B$sysroot/usr/lib64" "-L$sysroot/usr/lib64" "-L$sysroot/lib64"
        "-Wl,--dynamic-linker=$sysroot/lib64/ld-2.28.so,--disable-new-dtags"
        "-Wl,-rpath,$sysroot/lib64:$glibc_work/packages/lib")
    printf '#!/usr/bin/env bash\nexec gcc %s "$@"\n' "${flags[*]@Q}" >"$glibc_work/cc"
    chmod +x "$glibc_work/cc"
}

glibc_runs_the_two_files() (
    cd "$glibc_work" &&
        ./cc -Wall -Wextra -Werror -pthread -fPIC -shared -I prefix/share/arcrt/single \
            "$root/tests/package/user/app.c" prefix/share/arcrt/single/arcrt.c -Wl,-z,defs -o plugin.so &&
        ./cc -pthread "$root/tests/package/user/unloader.c" -ldl -o unloader &&
        ./unloader ./plugin.so
)

glibc_runs_the_installation() (
    local flags
    cd "$glibc_work" &&
        read -ra flags < <(PKG_CONFIG_PATH=prefix/lib/pkgconfig pkg-config --cflags --libs arcrt) &&
        ./cc "$root/tests/package/user/app.c" "${flags[@]}" -Wl,-rpath,"$PWD/prefix/lib" -o app &&
        [[ $(./app) == 'profile: release' && ! -e prefix/lib/pkgconfig/arcrt-debug.pc ]]
)

lane_glibc() {
    mkdir -p "$glibc_work"
    step "glibc: fetch version 2.28" glibc_make_compiler &&
        configure glibc -DCMAKE_C_COMPILER="$glibc_work/cc" -DCMAKE_BUILD_TYPE=None \
            -DCMAKE_INSTALL_LIBDIR=lib -DARCRT_{JEMALLOC,LIBDW,JANSSON}=OFF \
            -DCMAKE_DISABLE_FIND_PACKAGE_PkgConfig=ON || return
    cp "$log" "$glibc_work/configure.log"
    succeeds "glibc: says that there is no Debug" \
        grep '^-- arcrt: no glibc 2.35, so Debug and arc-leaks are not built' "$glibc_work/configure.log"
    rm -rf "$glibc_work/prefix"
    build glibc all &&
        step "glibc: install" cmake --install "$builds/glibc" --prefix "$glibc_work/prefix" || return
    run_suites glibc none 20
    succeeds "glibc: the installation" glibc_runs_the_installation
    succeeds "glibc: the two files, in a plugin" glibc_runs_the_two_files
}
