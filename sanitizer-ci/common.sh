# shellcheck shell=bash
# What the lanes and the coverage script share: building, running and keeping the score.

here=$(cd "$(dirname "${BASH_SOURCE[0]}")" && pwd)
root=$(dirname "$here")
builds=$(realpath -m "${ARCRT_BUILD_ROOT:-$root/build}")
jobs=${CMAKE_BUILD_PARALLEL_LEVEL:-$(nproc)}
mkdir -p "$builds"
log=$(mktemp)
trap 'rm -f "$log"' EXIT
passed=0
failed=0
skipped=0
# A lane fails if one of these is missing, rather than test less.
required=(-DARCRT_{JEMALLOC,LIBDW,JANSSON}"=ON")

pass() {
    passed=$((passed + 1))
    echo "ok    $1"
}

# fail NAME: shows the end of the last command's output.
fail() {
    failed=$((failed + 1))
    echo "FAIL  $1"
    tail -n 80 "$log" | sed 's/^/      /'
    return 1
}

# step NAME COMMAND...: a preparation, which counts only if it fails.
step() {
    "${@:2}" >"$log" 2>&1 || fail "$1"
}

# succeeds NAME COMMAND...
succeeds() {
    if "${@:2}" >"$log" 2>&1; then pass "$1"; else fail "$1"; fi
}

# is_caught NAME PATTERN COMMAND...: the command must fail, and for that reason.
is_caught() {
    if ! { "${@:3}"; } >"$log" 2>&1 && grep -Eq "$2" "$log"; then
        pass "$1"
    else
        fail "$1: it should have failed with /$2/"
    fi
}

# run_lane NAME
run_lane() {
    local TIMEFORMAT="----  $1 took %0R s, with %0U s of user and %0S s of system time"
    time "lane_$1"
}

# configure NAME [CMAKE OPTION...]: also says which tests that configuration leaves out.
configure() {
    step "$1: configure" cmake -S "$root" -B "$builds/$1" -G Ninja -DARCRT_WERROR=ON \
        "${required[@]}" "${@:2}" &&
        sed -nE "s/^-- arcrt: (.* not (run|built|tested).*)/skip  $1: \\1/p" "$log"
}

# build NAME TARGET...
build() {
    step "$1: build" ninja --quiet -C "$builds/$1" -j "$jobs" "${@:2}"
}

# tests_of CTEST-COMMAND...: the names of the tests that it would run.
tests_of() {
    "$@" -N 2>&1 | sed -n 's/^ *Test *#[0-9]*: //p'
}

# list_skips NAME FILE: names and counts the tests that the file says were skipped.
list_skips() {
    local count
    count=$(grep -c '^skipped ' "$2") || return 0
    skipped=$((skipped + count))
    echo "skip  $1: $count tests"
    sed -n 's/^skipped /      /p' "$2"
}

# run_suites NAME EXCLUDED-LABELS SCALE-DOWN [NAME-PATTERN]: builds and runs; each suite counts once.
run_suites() {
    local ctest=(ctest --test-dir "$builds/$1" -L '^suite$' -LE "^($2)\$" -R "${4:-.}")
    local targets excluded count
    mapfile -t targets < <(tests_of "${ctest[@]}" | tr . _)
    mapfile -t excluded < <(tests_of ctest --test-dir "$builds/$1" -L '^suite$' -L "^($2)\$" -R "${4:-.}")
    ((${#excluded[@]} == 0)) || echo "skip  $1: ${#excluded[@]} suites labelled $2: ${excluded[*]}"
    skipped=$((skipped + ${#excluded[@]}))
    build "$1" "${targets[@]}" || return
    ARC_TEST_SCALE_DOWN=$3 ARC_OPTIONS=exitcode=23 "${ctest[@]}" --parallel "$jobs" \
        --timeout 600 --output-on-failure --no-tests=error >"$builds/$1/suites.log" 2>&1
    local status=$?
    count=$(grep -Ec 'Test +#[0-9]+: .* Passed ' "$builds/$1/suites.log")
    passed=$((passed + count))
    list_skips "$1" "$builds/$1/Testing/Temporary/LastTest.log"
    if ((status == 0)); then
        echo "ok    $1: $count suites"
    else
        failed=$((failed + (${#targets[@]} > count ? ${#targets[@]} - count : 1)))
        echo "FAIL  $1: $count of ${#targets[@]} suites passed; see $builds/$1/suites.log"
        grep -Ev '^ +Start +[0-9]+: | Passed ' "$builds/$1/suites.log" | sed 's/^/      /'
    fi
}

finish() {
    echo "$passed passed, $failed failed, $skipped skipped"
    ((failed == 0 && passed > 0))
}
