# `cpack` makes one Debian package of everything that is installed.

set(CPACK_GENERATOR DEB)
set(CPACK_DEBIAN_PACKAGE_NAME libarcrt-dev)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION libdevel)
set(CPACK_PACKAGE_CONTACT "arcrt" CACHE STRING "The Maintainer field of the Debian package")
set(CPACK_DEBIAN_PACKAGE_DESCRIPTION
    "Headers, the Release and Debug libraries (static and shared), arc-leaks,
pkg-config files, a CMake package and gdb pretty-printers.")

# The install scripts must see the real prefix, and not the staging directory.
set(CPACK_SET_DESTDIR ON)
set(CPACK_INSTALL_PREFIX /usr)

# dpkg-shlibdeps adds what the shared libraries need. Static links need these as well.
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_DEPENDS libc6-dev)
if(ARCRT_LIBDW)
  string(APPEND CPACK_DEBIAN_PACKAGE_DEPENDS ", libdw-dev")
endif()
if(ARCRT_JEMALLOC)
  string(APPEND CPACK_DEBIAN_PACKAGE_DEPENDS ", libjemalloc-dev")
endif()
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "gdb, graphviz, pkg-config")

# With a shlibs file, CPack also has the package run ldconfig.
set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS ON)
set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS_POLICY ">=")

include(CPack)
