# musl, shared and fully static: the suites, plugins, examples, end-to-end tests and an installation.
# shellcheck shell=bash
# shellcheck disable=SC2154 # root, builds, jobs and log are sanitizer-ci/common.sh's

musl_work=$builds/musl-user

# Both kinds of link use one build directory, so that nothing is compiled twice.
musl_configure() {
    configure musl -DCMAKE_C_COMPILER=musl-gcc -DCMAKE_BUILD_TYPE=None -DCMAKE_C_FLAGS=-O2 \
        -DCMAKE_INSTALL_LIBDIR=lib "$@"
}

musl_end_to_end() {
    SCENARIOS=$builds/musl/tests/diag/e2e ARC_LEAKS=$builds/musl/arc-leaks \
        DEBUG_LIBRARY=$builds/musl/libarcrt-debug.so.2 "$root/ports/musl/end_to_end.py"
}

# musl_compile PROGRAM SOURCE PACKAGE [FLAG...]: as a user of the installation would.
musl_compile() (
    local flags
    read -ra flags < <(PKG_CONFIG_PATH=$musl_work/lib/pkgconfig pkg-config --cflags --libs "$3")
    musl-gcc -O2 -Wall -Wextra -Werror "${@:4}" "$2" "${flags[@]}" -Wl,-rpath,"$musl_work/lib" \
        -o "$musl_work/$1"
)

# musl_ends STATUS PATTERN ARGUMENT...: the status of endings.c, and a pattern for its report.
musl_ends() {
    local output status
    output=$(ARC_OPTIONS=exitcode=23 timeout 60 "$musl_work/endings" "${@:3}" 2>"$musl_work/report")
    status=$?
    cat "$musl_work/report"
    echo "status $status, output '$output'"
    [[ $status == "$1" && $output == 'done' && $(<"$musl_work/report") =~ $2 ]]
}

# musl_dies_of SIGNAL: while exit waits to flush, the signal ends the program and all that it started.
musl_dies_of() (
    exec {output}< <(ARC_OPTIONS=exitcode=23 exec "$musl_work/endings" blocks 0)
    read -r -N 100 -u "$output" && kill "-$1" $! || exit
    # Reading earlier would let the flush go on.
    for _ in {1..200}; do
        [[ $(cat /proc/$!/stat) == *') '[^Z]* ]] || break
        sleep 0.1
    done
    (($(wc -c <&"$output") < 800000))
)

# musl_as_user KIND [FLAG...]
musl_as_user() {
    step "musl $1: compile" musl_compile app "$root/tests/package/user/app.c" arcrt "${@:2}" &&
        succeeds "musl $1: a user's program on Release" "$musl_work/app"
    step "musl $1: compile" musl_compile endings "$root/ports/musl/endings.c" arcrt-debug "${@:2}" ||
        return
    succeeds "musl $1: malloc's blocks are scanned" musl_ends 23 '400 reachable' held 0
    succeeds "musl $1: freed blocks are not" musl_ends 23 '200 lost.*200 reachable' freed 0
    succeeds "musl $1: the program's own status wins" musl_ends 7 '200 lost' freed 7
    succeeds "musl $1: abort in a hook ends only the copy" musl_ends 23 'Hostile@main' aborts 0
    succeeds "musl $1: the report follows destructors" musl_ends 0 '^$' destructor 0
    succeeds "musl $1: setuid with threads" musl_ends 0 '^$' ids 0
    succeeds "musl $1: a copy is read while a thread spawns" musl_ends 0 '^$' spawns 0
    succeeds "musl $1: SIGTERM ends an exit that waits" musl_dies_of TERM
    succeeds "musl $1: SIGKILL leaves nothing behind" musl_dies_of KILL
}

# musl_is_hunted KIND [FLAG...]: glibc's arc-leaks on a musl server, as a host looks into a container.
musl_is_hunted() {
    local service=$root/examples/service
    step "musl $1: compile" musl_compile service "$service/service.c" arcrt "${@:2}" &&
        succeeds "musl $1: glibc's arc-leaks reads it" \
            "$service/hunt.py" "$musl_work/service" "$host/arc-leaks"
}

# The stand-in for Check must fail each kind of test that should fail.
musl_check_stand_in() {
    local here=$root/tests/support/check
    musl-gcc -D_GNU_SOURCE -I "$here" "$here"/{check,verdicts}.c -o "$musl_work/verdicts" &&
        "$musl_work/verdicts"
}

lane_musl() {
    rm -rf "$musl_work"
    musl_configure -DCMAKE_EXE_LINKER_FLAGS= -DARCRT_SHARED=ON && build musl all &&
        step "musl: install" cmake --install "$builds/musl" --prefix "$musl_work" || return
    succeeds "musl: the stand-in for Check" musl_check_stand_in
    run_suites musl single 20
    succeeds "musl: plugins and examples" ctest --test-dir "$builds/musl" -R '^(plugin|example)\.' \
        --parallel "$jobs" --timeout 120 --output-on-failure --no-tests=error
    succeeds "musl: end-to-end tests" musl_end_to_end
    list_skips musl "$log"
    musl_as_user shared
    musl_as_user static -static
    build_host && musl_is_hunted shared && musl_is_hunted static -static

    musl_configure -DCMAKE_EXE_LINKER_FLAGS=-static -DARCRT_SHARED=OFF &&
        run_suites musl 'single|loads_plugins' 20
}
