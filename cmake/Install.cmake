# Installs the headers, both profiles, their pkg-config files and the CMake package. Every installed
# file finds the others by a relative path, so the installation can be moved.

include(CMakePackageConfigHelpers)

install(DIRECTORY ${PROJECT_SOURCE_DIR}/include/ DESTINATION ${CMAKE_INSTALL_INCLUDEDIR}
        FILES_MATCHING PATTERN "*.h")
install(FILES ${PROJECT_SOURCE_DIR}/tools/arcrt_gdb.py DESTINATION ${CMAKE_INSTALL_DATADIR}/arcrt)

foreach(name IN ITEMS release debug release_static debug_static arcrt)
  set_target_properties(arcrt_${name} PROPERTIES EXPORT_NAME ${name})
  install(TARGETS arcrt_${name} EXPORT arcrtTargets)
endforeach()

# ---- find_package ----

set(package_dir ${CMAKE_INSTALL_LIBDIR}/cmake/arcrt)
install(EXPORT arcrtTargets NAMESPACE arcrt:: DESTINATION ${package_dir})
write_basic_package_version_file(${PROJECT_BINARY_DIR}/arcrtConfigVersion.cmake
                                 COMPATIBILITY SameMajorVersion)
install(FILES ${CMAKE_CURRENT_LIST_DIR}/arcrtConfig.cmake
        ${PROJECT_BINARY_DIR}/arcrtConfigVersion.cmake DESTINATION ${package_dir})

# ---- pkg-config ----

# arcrt_install_pkg_config(<name> <description> <flags>): the flags are what a static link
# adds. They must not reach Libs, where -ljemalloc would replace the program's malloc.
function(arcrt_install_pkg_config name description private_flags)
  set(prefix ${CMAKE_INSTALL_PREFIX})
  set(includedir ${CMAKE_INSTALL_FULL_INCLUDEDIR})
  set(libdir ${CMAKE_INSTALL_FULL_LIBDIR})
  cmake_path(RELATIVE_PATH prefix BASE_DIRECTORY ${libdir}/pkgconfig)
  cmake_path(RELATIVE_PATH includedir BASE_DIRECTORY ${CMAKE_INSTALL_PREFIX})
  cmake_path(RELATIVE_PATH libdir BASE_DIRECTORY ${CMAKE_INSTALL_PREFIX})
  configure_file(${CMAKE_CURRENT_FUNCTION_LIST_DIR}/arcrt.pc.in ${PROJECT_BINARY_DIR}/${name}.pc
                 @ONLY)
  install(FILES ${PROJECT_BINARY_DIR}/${name}.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
endfunction()

set(release_flags "")
if(ARCRT_JEMALLOC)
  set(release_flags "-ljemalloc -lm")
endif()
arcrt_install_pkg_config(arcrt "Automatic reference counting for C" "${release_flags}")
arcrt_install_pkg_config(arcrt-debug "arcrt with misuse checks and leak reports"
                         "-Wl,--push-state,--no-as-needed,-lgcc_s,--pop-state -lunwind -ldw")

if(PROJECT_IS_TOP_LEVEL)
  include(${CMAKE_CURRENT_LIST_DIR}/Debian.cmake)
endif()
