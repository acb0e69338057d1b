# shellcheck shell=bash
# What the scripts share. CTest sets ARCRT_SOURCE, ARCRT_LIBRARIES (the directory of both
# profiles), ARCRT_ADAPTER (the shared adapter; the archive is beside it) and ARCRT_CLANG_FLAGS.
set -euo pipefail

# shellcheck disable=SC2034
here=$ARCRT_SOURCE/tests/clang
read -ra arc_flags <<<"$ARCRT_CLANG_FLAGS"
common=(-g -Wall -Wextra -Werror -D_GNU_SOURCE
    -I"$ARCRT_SOURCE"/{include,clang/include,tests,})
# shellcheck disable=SC2034
search=(-L"$ARCRT_LIBRARIES" "-Wl,-rpath,$ARCRT_LIBRARIES:${ARCRT_ADAPTER%/*}" -pthread)

scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"

fail() {
    echo "FAILED: $*" >&2
    exit 1
}

# skip WHAT: a part of the test cannot run on this machine.
skip() {
    echo "skipped $*"
    [[ ${ARCRT_REQUIRE_ALL:-} != ON ]] || fail "ARCRT_REQUIRE_ALL forbids that"
}

# managed COMPILER ARGUMENTS...: runs the compiler with the adapter's flags.
managed() {
    "$1" "${common[@]}" "${arc_flags[@]}" "${@:2}"
}
