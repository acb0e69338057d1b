# shellcheck shell=bash
# What the scripts here share. Their arguments are the shared Release and Debug libraries.
set -euo pipefail
unset ARC_OPTIONS LD_PRELOAD

here=$(cd "$(dirname "${BASH_SOURCE[0]}")" && pwd)
root=$(dirname "$(dirname "$here")")
declare -A library=([release]=$1 [debug]=$2)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"

compilers=(gcc)
if command -v clang >/dev/null; then
    compilers+=(clang)
else
    echo "clang is not installed, and is left out"
fi

# link_both DRIVER OBJECT...: makes ./release and ./debug.
link_both() {
    local profile
    for profile in release debug; do
        "$@" "${library[$profile]}" -Wl,-rpath,"$(dirname "${library[$profile]}")" -pthread -o $profile
    done
}

# includes HEADERS: the directory of "1.0" or of "today".
includes() {
    if [[ $1 == today ]]; then echo "$root/include"; else echo "$here/1.0"; fi
}
