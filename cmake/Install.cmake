# Installs the headers, both profiles, the two files, the pkg-config files and the CMake package.
# Every installed file finds the others by a relative path, so the installation can be moved.

include(CMakePackageConfigHelpers)
include(${CMAKE_CURRENT_LIST_DIR}/PkgConfig.cmake)

install(DIRECTORY ${PROJECT_SOURCE_DIR}/include/ DESTINATION ${CMAKE_INSTALL_INCLUDEDIR}
        FILES_MATCHING PATTERN "*.h" PATTERN "*.hpp")
install(FILES ${PROJECT_SOURCE_DIR}/tools/arcrt_gdb.py DESTINATION ${CMAKE_INSTALL_DATADIR}/arcrt)

list(TRANSFORM ARCRT_PROFILES APPEND _static OUTPUT_VARIABLE exported)
list(APPEND exported ${ARCRT_PROFILES} arcrt)
if(ARCRT_JEMALLOC)
  list(APPEND exported jemalloc)
endif()
foreach(name IN LISTS exported)
  set_target_properties(arcrt_${name} PROPERTIES EXPORT_NAME ${name})
  install(TARGETS arcrt_${name} EXPORT arcrtTargets)
endforeach()

# ---- The two files ----

set(single ${PROJECT_BINARY_DIR}/single)
file(GLOB_RECURSE pasted CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/include/* ${PROJECT_SOURCE_DIR}/arc/*.h
     ${PROJECT_SOURCE_DIR}/weak/*.h ${PROJECT_SOURCE_DIR}/diag/*.h)
add_custom_command(OUTPUT ${single}/arcrt.c ${single}/arcrt.h
                   COMMAND ${CMAKE_COMMAND} -DOUTPUT=${single} -P ${CMAKE_CURRENT_LIST_DIR}/Amalgamate.cmake
                   DEPENDS ${pasted} ${ARCRT_LINUX_RELEASE_SOURCES} ${ARCRT_WASI_RELEASE_SOURCES}
                           cmake/Amalgamate.cmake cmake/Sources.cmake cmake/arcrt.c.in
                   COMMENT "Generating arcrt.c and arcrt.h" VERBATIM)
add_custom_target(arcrt_single ALL DEPENDS ${single}/arcrt.c ${single}/arcrt.h)
install(DIRECTORY ${single} DESTINATION ${CMAKE_INSTALL_DATADIR}/arcrt COMPONENT single)

# ---- gdb ----

# gdb runs LIBRARY-gdb.py when it loads LIBRARY. It looks beside the library first, and then in its
# own auto-load directory, which is the only one of the two that it trusts by default. The choice is
# made while installing, since --prefix may change the prefix.
foreach(profile IN LISTS ARCRT_PROFILES)
  if(NOT ARCRT_SHARED)
    break()
  endif()
  install(CODE "
    set(directory [[${CMAKE_INSTALL_LIBDIR}]])
    if(NOT IS_ABSOLUTE \"\${directory}\")
      set(directory \"\${CMAKE_INSTALL_PREFIX}/\${directory}\")
    endif()
    if(CMAKE_INSTALL_PREFIX STREQUAL /usr)
      string(PREPEND directory /usr/share/gdb/auto-load)
    endif()
    file(INSTALL [[${PROJECT_SOURCE_DIR}/tools/arcrt_gdb.py]] DESTINATION \"\${directory}\"
         RENAME $<TARGET_FILE_NAME:arcrt_${profile}>-gdb.py)")
endforeach()

# ---- find_package ----

set(package_dir ${CMAKE_INSTALL_LIBDIR}/cmake/arcrt)
install(EXPORT arcrtTargets NAMESPACE arcrt:: DESTINATION ${package_dir})
write_basic_package_version_file(${PROJECT_BINARY_DIR}/arcrtConfigVersion.cmake
                                 COMPATIBILITY SameMajorVersion)
configure_file(${CMAKE_CURRENT_LIST_DIR}/arcrtConfig.cmake ${PROJECT_BINARY_DIR}/package/arcrtConfig.cmake
               @ONLY)
install(FILES ${PROJECT_BINARY_DIR}/package/arcrtConfig.cmake
        ${PROJECT_BINARY_DIR}/arcrtConfigVersion.cmake DESTINATION ${package_dir})

# ---- pkg-config ----

# The private flags are what a static link adds. They must not reach Libs, where -ljemalloc would
# replace the program's malloc.
set(description "Automatic reference counting for C")
set(private_flags "")
set(plugin_flags "")
set(static_flags "")
string(JOIN " " public_flags ${ARCRT_THREAD_FLAGS} ${ARCRT_PROGRAM_FLAGS})
if(ARCRT_JEMALLOC)
  set(private_flags "-ljemalloc -lm")
endif()
arcrt_install_pkg_config(arcrt ${CMAKE_CURRENT_LIST_DIR}/arcrt.pc.in)

if(ARCRT_JEMALLOC)
  arcrt_install_pkg_config(arcrt-jemalloc ${CMAKE_CURRENT_LIST_DIR}/arcrt-jemalloc.pc.in)
endif()

set(description "arcrt with misuse checks and leak reports")
set(libraries "")
if(ARCRT_LIBDW)
  set(libraries "-ldw -lelf")
endif()
string(JOIN " " private_flags ${ARCRT_STAY_LOADED} ${libraries})
set(plugin_flags "${private_flags}")
if(NOT ARCRT_SHARED)
  set(static_flags " ${libraries}")
endif()
if(TARGET arcrt_debug)
  arcrt_install_pkg_config(arcrt-debug ${CMAKE_CURRENT_LIST_DIR}/arcrt.pc.in)
endif()

if(PROJECT_IS_TOP_LEVEL AND NOT ARCRT_WASI)
  include(${CMAKE_CURRENT_LIST_DIR}/Debian.cmake)
endif()
