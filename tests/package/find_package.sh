#!/usr/bin/env bash
# An outside CMake project finds the moved installation.
# shellcheck source=tests/package/common.sh
source "$(dirname "$0")/common.sh"

version=$(pkg-config --modversion arcrt)
major=${version%%.*}

# The first compiler builds a Debug configuration, so that arcrt::arcrt is seen to be both.
configuration=Debug
for compiler in "${compilers[@]}"; do
    build_user_project find_package "$compiler" $configuration -DCMAKE_PREFIX_PATH="$prefix" \
        -DWANTED="$major.0"
    configuration=RelWithDebInfo
done

exits 1 cmake "${compilers[0]}" -DWANTED=$((major + 1))
holds err 'compatible'
