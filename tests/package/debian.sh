#!/usr/bin/env bash
# The Debian package, made from the builds of reproducible.sh, unpacked and used.
# shellcheck source=tests/package/common.sh
source "$(dirname "$0")/common.sh"

export SOURCE_DATE_EPOCH=1700000000
quietly cpack --config "$ARCRT_WORK/reproducible/build/CPackConfig.cmake" -B first
quietly cpack --config "$ARCRT_WORK/reproducible/elsewhere/CPackConfig.cmake" -B second
cmp first/*.deb second/*.deb || fail "the two packages differ"

dpkg-deb --field first/*.deb Depends | tr ',' '\n' | awk '{print $1}' | sort -u >depends
printf '%s\n' libc6 libc6-dev libdw-dev libdw1 libelf1 libgcc-s1 libjansson4 libjemalloc-dev |
    diff - depends || fail "the dependencies are not the expected ones"
dpkg-deb --control first/*.deb control
holds control/postinst ldconfig
holds control/shlibs '^libarcrt 2 '
dpkg-deb --contents first/*.deb >contents
if grep -vE '^[^ ]+ root/root .* \./usr/' contents; then fail "a file is not root's, or not in /usr"; fi

dpkg-deb --extract first/*.deb root
LD_LIBRARY_PATH=$work/root/usr/lib/$(dpkg-architecture --query DEB_HOST_MULTIARCH)
export LD_LIBRARY_PATH PKG_CONFIG_PATH=$LD_LIBRARY_PATH/pkgconfig
for compiler in "${compilers[@]}"; do
    try_pkg_config "$compiler"
    try_pkg_config "$(cxx_of "$compiler")"
done
exits 23 root/usr/bin/arc-leaks -- ./app
reported

# gdb looks for a library's script under its auto-load directory, by the library's whole path. The
# link makes that lookup end where it would if the package were unpacked in /.
echo "gdb loads the printers"
trusted=$work/root$(gdb -nx -batch -ex 'python print(gdb.parameter("data-directory"))')/auto-load
mkdir -p "scripts$(pwd -P)"
ln -s "$trusted" "scripts$(pwd -P)/root"
cc -g -I root/usr/include -c "$here/gdb/objects.c"
for profile in debug release; do
    link_with_pkg_config cc objects.o $profile shared
    inspect -iex "set auto-load scripts-directory $work/scripts" \
        -iex "set auto-load safe-path $trusted"
done
