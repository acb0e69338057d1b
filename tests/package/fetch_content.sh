#!/usr/bin/env bash
# An outside CMake project builds arcrt from a git URL, and is left as it was.
# shellcheck source=tests/package/common.sh
source "$(dirname "$0")/common.sh"
unset ARCRT_WERROR # a user would not have it

export GIT_CONFIG_GLOBAL=/dev/null
unset GIT_DIR GIT_INDEX_FILE GIT_WORK_TREE
copy_source repository
git -C repository init --quiet --initial-branch=main
git -C repository add .
git -C repository -c user.name=test -c user.email= commit --quiet --message=Snapshot

# The parent's flags and build type, and the command of a target that does not use arcrt.
settings_of() {
    grep -E '^CMAKE_(BUILD_TYPE|.*FLAGS[A-Z_]*):[A-Z]+=' "$1/CMakeCache.txt"
    jq -er '.[].command | select(contains("bystander"))' "$1/compile_commands.json"
}

for compiler in "${compilers[@]}"; do
    # No build type, which arcrt must not fill in.
    options=(-DCMAKE_EXPORT_COMPILE_COMMANDS=ON -DCMAKE_C_FLAGS=-g -DCMAKE_CXX_FLAGS=-g)
    quietly cmake -S "$here/user/fetch_content" -B alone-"$compiler" "${options[@]}" \
        -DCMAKE_C_COMPILER="$compiler" -DCMAKE_CXX_COMPILER="$(cxx_of "$compiler")"
    build_user_project fetch_content "$compiler" "" "${options[@]}" -DURL="file://$work/repository"
    settings_of alone-"$compiler" >before
    settings_of "$compiler" >after
    diff before after || fail "arcrt changed its parent's settings"

    jq -r '.[] | select(.file | endswith("/app.c")) | .command' "$compiler/compile_commands.json" |
        sed -E 's/ -D(MODULE|SHARED)_EXPORTS (.*) -fPIC / \2 /' >user # CMake's own, for a plugin
    holds user ' -I.*/arcrt-src/include '
    lacks user ' -(W|f|D|O)'
    jq -r '.[].file' "$compiler/compile_commands.json" >files
    holds files 'arcrt-src/arc/'
    lacks files 'arcrt-src/(tests|examples|bench)/'
    exits 0 ctest --test-dir "$compiler" --show-only
    holds out '^Total Tests: 0$'
    [[ ! -e $compiler/CPackConfig.cmake ]] || fail "arcrt set up CPack in its parent"
done
