# The two files: the command lines of docs/install.md, and the suites natively, on musl and on WASI.
# shellcheck shell=bash
# shellcheck disable=SC2154 # root, builds and jobs are sanitizer-ci/common.sh's

single_work=$builds/single-user

# single_runs NAME COMPILER [FLAG...]: builds app.c and arcrt.c in one command, and runs the program.
single_runs() (
    local run=()
    [[ $* != *wasm32* ]] || run=("$root/ports/wasm/run.mjs")
    cd "$single_work" &&
        "${@:2}" app.c arcrt.c -o "$1" &&
        [[ $(timeout 60 "${run[@]}" "./$1") == ok ]]
)

# single_as_library COMPILER: the same, with arcrt.c in a shared library and <arcrt.h> in the program.
single_as_library() (
    cd "$single_work" &&
        "$1" -O1 -fPIC -shared -Wall -Wextra -Werror arcrt.c -o "lib$1.so" &&
        "$1" -I . "$root/tests/package/user/every_macro.c" "./lib$1.so" -o "shared-$1" &&
        [[ $(timeout 60 "./shared-$1") == ok ]]
)

# single_is_hunted COMPILER [FLAG...]: arc-leaks names the leaks of a running server.
single_is_hunted() (
    local service=$root/examples/service
    cd "$single_work" &&
        "$@" -Wall -Wextra -Werror -I . "$service/service.c" arcrt.c -o "service-$1" &&
        timeout 120 "$service/hunt.py" "service-$1" "$host/arc-leaks"
)

# single_suites NAME [CMAKE OPTION...]: all but the one that requires
# the assertions, which the two files are compiled without.
single_suites() {
    configure "$1" -DARCRT_TEST_SINGLE=ON -DCMAKE_BUILD_TYPE=None -DCMAKE_C_FLAGS=-O2 "${@:2}" || return
    local names
    names=$(tests_of ctest --test-dir "$builds/$1" -L '^single$' | grep -Ev '^invariants' |
        paste -s -d '|')
    run_suites "$1" none 20 "^($names)\$"
}

# single_start NAME COMMAND...: each command compiles arcrt.c on one core, so several run at once.
single_start() {
    local record=$single_work/check-${#single_names[@]}
    single_names+=("$1")
    while (($(jobs -pr | wc -l) >= jobs)); do wait -n; done
    { "${@:2}" >"$record.log" 2>&1 && : >"$record.passed"; } &
}

single_has_passed() {
    cat "$single_work/check-$1.log"
    [[ -e $single_work/check-$1.passed ]]
}

single_finish() {
    local number
    wait
    for number in "${!single_names[@]}"; do
        succeeds "${single_names[number]}" single_has_passed "$number"
    done
}

lane_single() {
    local single_names=()
    local warnings=(-Wall -Wextra -Werror)
    # Debian's gcc-multilib would link <asm/...> into place, but it conflicts with the cross compiler
    # that sanitizer-ci needs.
    local m32=(-m32 -idirafter /usr/include/x86_64-linux-gnu)
    single_suites single
    single_suites single-musl -DCMAKE_C_COMPILER=musl-gcc
    single_suites single-wasm --toolchain "$root/cmake/wasm32-wasi.cmake"

    rm -rf "$single_work"
    build single arcrt_single && build_host || return
    step "single: install" cmake --install "$builds/single" --component single \
        --prefix "$single_work/prefix" || return
    cp "$single_work"/prefix/share/arcrt/single/arcrt.[ch] "$single_work"
    sed 's/<arcrt.h>/"arcrt.h"/' "$root/tests/package/user/every_macro.c" >"$single_work/app.c"

    single_start "single: cc -O2" single_runs cc cc -O2
    single_start "single: clang -O2" single_runs clang clang -O2
    single_start "single: musl-gcc -O2" single_runs musl musl-gcc -O2
    single_start "single: cc -m32 -O2" single_runs i386 cc "${m32[@]}" -O2
    single_start "single: clang --target=wasm32-wasi -O2" single_runs wasm clang --target=wasm32-wasi -O2

    single_start "single: C99, musl, static" single_runs c99 musl-gcc -static -std=c99 "${warnings[@]}"
    single_start "single: C99, WASI" single_runs c99.wasm clang --target=wasm32-wasi -std=c99 "${warnings[@]}"
    single_start "single: C11, 32 bits" single_runs c11 clang "${m32[@]}" -std=c11 "${warnings[@]}"
    single_start "single: C17" single_runs c17 gcc -std=c17 "${warnings[@]}"
    single_start "single: a shared library" single_as_library gcc
    single_start "single: arc-leaks --pid, with gcc's LTO" single_is_hunted gcc -O2 -flto=auto -Wl,--gc-sections
    single_start "single: arc-leaks --pid, with clang's LTO" single_is_hunted clang -O2 -flto -fuse-ld=lld
    single_finish
}
