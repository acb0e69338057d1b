#!/usr/bin/env bash
# tools/check-includes passes the tree, and fails on each include that runs the wrong way.
# shellcheck source=tests/package/common.sh
source "$(dirname "$0")/common.sh"

copy_source tree
exits 0 "$ARCRT_SOURCE/tools/check-includes" tree

while read -r file include; do
    echo "#include $include" >"tree/$file"
    exits 1 "$ARCRT_SOURCE/tools/check-includes" tree
    holds err "^$file:1:"
    rm "tree/$file"
done <<'END'
include/arcrt/planted.h "arc/core.h"
arc/planted.c "weak/entries.h"
arc/planted.c <diag/planted.h>
arc/planted.c "../weak/entries.h"
weak/planted.c "diag/planted.h"
diag/planted.c "clang/planted.h"
clang/planted.c "arc/core.h"
clang/planted.c <arcrt/inline/layout.h>
END
