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

# configure NAME [CMAKE OPTION...]
configure() {
    step "$1: configure" cmake -S "$root" -B "$builds/$1" -G Ninja -DARCRT_WERROR=ON \
        "${required[@]}" "${@:2}"
}

# build NAME TARGET...
build() {
    step "$1: build" ninja --quiet -C "$builds/$1" -j "$jobs" "${@:2}"
}

# run_suites NAME EXCLUDED-LABELS SCALE-DOWN [NAME-PATTERN]: builds and runs; each suite counts once.
run_suites() {
    local ctest=(ctest --test-dir "$builds/$1" -L '^suite$' -LE "^($2)\$" -R "${4:-.}")
    local targets count
    mapfile -t targets < <("${ctest[@]}" -N 2>&1 | sed -n 's/^ *Test *#[0-9]*: //p' | tr . _)
    build "$1" "${targets[@]}" || return
    ARC_TEST_SCALE_DOWN=$3 ARC_OPTIONS=exitcode=23 "${ctest[@]}" --parallel "$jobs" \
        --timeout 300 --output-on-failure --no-tests=error >"$builds/$1/suites.log" 2>&1
    local status=$?
    count=$(grep -Ec 'Test +#[0-9]+: .* Passed ' "$builds/$1/suites.log")
    passed=$((passed + count))
    if ((status == 0)); then
        echo "ok    $1: $count suites"
    else
        failed=$((failed + (${#targets[@]} > count ? ${#targets[@]} - count : 1)))
        echo "FAIL  $1: $count of ${#targets[@]} suites passed; see $builds/$1/suites.log"
        grep -Ev '^ +Start +[0-9]+: | Passed ' "$builds/$1/suites.log" | sed 's/^/      /'
    fi
}

finish() {
    echo "$passed passed, $failed failed"
    ((failed == 0 && passed > 0))
}
