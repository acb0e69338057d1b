# 32-bit x86: the suites, the tests of whole programs, and arc-leaks across word sizes
# shellcheck shell=bash
# shellcheck disable=SC2154 # ports/run has set root, builds and host

# i386_cycle COMPILER BUILD PROGRAM LIBRARY...: builds cycle.c with a library of that build.
i386_cycle() {
    "$1" -g -O2 -Wall -Wextra -Werror -I"$root/include" "$root/ports/i386/cycle.c" "${@:4}" \
        -L"$2" -Wl,-rpath,"$2" -o "$2/$3"
}

# i386_attach ARC-LEAKS PROGRAM: examines the running program, which must then end as usual.
i386_attach() (
    coproc "$2" --wait
    pid=$COPROC_PID input=${COPROC[1]}
    read -r -u "${COPROC[0]}"
    "$1" --pid "$pid" 2>&1 | tr '\n' ' '
    echo -n "status ${PIPESTATUS[0]}"
    exec {input}>&-
    wait "$pid" && echo ", unharmed"
    false
)

# i386_status COMMAND...: the command's output on one line, and then its status.
i386_status() {
    "$@" 2>&1 | tr '\n' ' '
    echo "status ${PIPESTATUS[0]}"
    false
}

# i386_across BITS THEIRS OURS: a program of that many bits in the build THEIRS, and the arc-leaks
# of the build OURS, which has the other word size.
i386_across() {
    local name="i386: a $1-bit program and the other arc-leaks" leaks=$3/arc-leaks profile
    for profile in release debug; do
        step "$name: snapshot" "$2/cycle-$profile" "$2/cycle.arcsnap" &&
            is_caught "$name: its snapshot in $profile opens" 'signature: Node\.next .*status 23$' \
                i386_status "$leaks" --read "$2/cycle.arcsnap"
    done
    is_caught "$name: Debug is checked" 'made in leak, cycle\.c:.*status 23$' \
        i386_status "$leaks" -- "$2/cycle-debug"
    is_caught "$name: Release is named as unchecked" "not checked: it is a $1-bit .*status 24\$" \
        i386_status "$leaks" -- "$2/cycle-release"
    is_caught "$name: --pid refuses" "is a $1-bit program.*status 24, unharmed\$" \
        i386_attach "$leaks" "$2/cycle-release"
}

i386_word_sizes() {
    local narrow=$builds/i386 wide=$host bin=$builds/i386-compilers/bin
    build_host &&
        step "i386: link" i386_cycle cc "$wide" cycle-release -larcrt &&
        step "i386: link" i386_cycle cc "$wide" cycle-debug -larcrt-debug &&
        step "i386: link" i386_cycle "$bin/clang" "$narrow" cycle-release -larcrt &&
        step "i386: link" i386_cycle "$bin/clang" "$narrow" cycle-debug -larcrt-debug || return
    i386_across 32 "$narrow" "$wide"
    i386_across 64 "$wide" "$narrow"
}

# clang warns of an atomic operation that it would leave to libatomic only as it generates code.
i386_clang() {
    printf '%s\n' "$root"/{arc/*,arc/os/linux,diag/os/linux,weak/*,diag/{capture,checks,run,track}}/*.c |
        xargs -d '\n' -P "$jobs" -I {} clang -S -o /dev/null -Wall -Wextra -Werror -D_GNU_SOURCE \
            -DARC_DEBUG=1 -I"$root" -I"$root/include" {}
}

i386_own() {
    local sysroot=$builds/i386-compilers/sysroot
    local -x PATH=$builds/i386-compilers/bin:$PATH PKG_CONFIG_SYSROOT_DIR=$sysroot PKG_CONFIG_PATH=''
    local -x PKG_CONFIG_LIBDIR=$sysroot/usr/lib/i386-linux-gnu/pkgconfig
    configure i386 -DCMAKE_PREFIX_PATH="$sysroot/usr" -DCMAKE_LIBRARY_ARCHITECTURE=i386-linux-gnu \
        -DARCRT_JEMALLOC=ON -DARCRT_LIBDW=ON -DARCRT_JANSSON=ON && build i386 all || return
    run_suites i386 '' 20
    succeeds "i386: whole programs, --pid and the examples" ctest --test-dir "$builds/i386" \
        -R '^(diag|attach|example)\.' --parallel "$jobs" --timeout 600 --output-on-failure \
        --no-tests=error
    list_skips i386 "$builds/i386/Testing/Temporary/LastTest.log"
    succeeds "i386: clang compiles the runtime" i386_clang
    return 0
}

lane_i386() {
    step "i386: fetch the libraries" "$root/ports/i386/make-compilers" "$builds/i386-compilers" &&
        i386_own && i386_word_sizes
}
