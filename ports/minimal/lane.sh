# Only a C compiler and libc: configuring names what is lost, and the rest installs and works.
# shellcheck shell=bash
# shellcheck disable=SC2154 # root, builds, jobs and log are sanitizer-ci/common.sh's

minimal_work=$builds/minimal

# minimal_configure DIRECTORY [OPTION...]: CMake sees a few tools, and no library or header.
minimal_configure() {
    env -i PATH="$minimal_work/tools" cmake -S "$root" -B "$minimal_work/$1" -G Ninja \
        -DCMAKE_FIND_USE_CMAKE_SYSTEM_PATH=OFF -DCMAKE_CXX_COMPILER=NOTFOUND \
        -DCMAKE_BUILD_TYPE=None -DCMAKE_INSTALL_LIBDIR=lib "${@:2}"
}

# minimal_says TEXT: exactly one status line starts so, and it names a package.
minimal_says() {
    cat "$minimal_work/configure.log"
    [[ $(grep -c "^-- arcrt: no $1.*(Debian: .*)\$" "$minimal_work/configure.log") == 1 ]]
}

# minimal_runs PACKAGE [static]: builds a user's program, which leaks a cycle, and runs it.
minimal_runs() (
    export PKG_CONFIG_PATH=$minimal_work/prefix/lib/pkgconfig
    local flags
    read -ra flags < <(pkg-config --cflags --libs ${2:+--static} "$1")
    cc "$root/tests/package/user/app.c" ${2:+"-l:lib$1.a"} -Wl,--as-needed "${flags[@]}" \
        -Wl,-rpath,"$minimal_work/prefix/lib" -o "$minimal_work/$1$2" &&
        "$minimal_work/$1$2"
)

minimal_reports() {
    local report
    report=$(minimal_runs arcrt-debug "$1" 2>&1) || return
    echo "$report"
    [[ $report == *"made in "[a-z]*"signature: Node.next"*"built without libdw"* ]]
}

minimal_names_no_library() {
    ! grep -rE 'l(ib)?(jemalloc|dw|elf)\b' "$minimal_work"/prefix/lib/{pkgconfig,cmake} &&
        [[ -s $minimal_work/prefix/lib/pkgconfig/arcrt-debug.pc ]] &&
        [[ ! -e $minimal_work/prefix/lib/pkgconfig/arcrt-jemalloc.pc ]]
}

lane_minimal() {
    local tool thing kind leaks=$minimal_work/prefix/bin/arc-leaks
    rm -rf "$minimal_work"
    mkdir -p "$minimal_work/tools"
    for tool in cc as ld ar ranlib cmake ninja uname; do
        ln -s "$(command -v $tool)" "$minimal_work/tools/"
    done

    step "minimal: configure" minimal_configure build || return
    cp "$log" "$minimal_work/configure.log"
    for thing in libjemalloc libdw libjansson 'ld and objcopy' Check python3 'C++ compiler' clang; do
        succeeds "minimal: says that there is no $thing" minimal_says "$thing"
    done
    is_caught "minimal: ARCRT_JEMALLOC=ON" 'ARCRT_JEMALLOC is ON' \
        minimal_configure jemalloc -DARCRT_JEMALLOC=ON
    is_caught "minimal: ARCRT_REQUIRE_ALL=ON" ARCRT_REQUIRE_ALL \
        minimal_configure all -DARCRT_REQUIRE_ALL=ON -DBUILD_TESTING=OFF

    # The musl lane builds the suites without their dependencies.
    step "minimal: configure" minimal_configure build -DBUILD_TESTING=OFF &&
        build minimal/build all &&
        step "minimal: install" cmake --install "$minimal_work/build" \
            --prefix "$minimal_work/prefix" || return
    succeeds "minimal: the package files name no missing library" minimal_names_no_library
    for kind in '' static; do
        succeeds "minimal: Release ${kind:-shared}" minimal_runs arcrt "$kind"
        succeeds "minimal: Debug ${kind:-shared}" minimal_reports "$kind"
    done
    is_caught "minimal: arc-leaks" 'signature: Node.next' "$leaks" -- "$minimal_work/arcrt"
    is_caught "minimal: arc-leaks --merge" 'built without Jansson' \
        "$leaks" --merge -- "$minimal_work/arcrt"
}
