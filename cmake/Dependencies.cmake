# What arcrt can use beyond a C compiler and libc. Each dependency is tried with the compiler and
# flags of this build, so a library that was built for another libc or word size does not count.
#
# Afterwards ARCRT_JEMALLOC, ARCRT_LIBDW and ARCRT_JANSSON are ON or OFF, and ARCRT_PROFILES has
# the profiles that can be built.

# arcrt_missing(<what> <what is lost> <Debian package>): the one line that a missing thing gets.
function(arcrt_missing what loss package)
  set(line "arcrt: no ${what}, so ${loss} (Debian: ${package})")
  if(ARCRT_REQUIRE_ALL)
    message(SEND_ERROR "${line}. ARCRT_REQUIRE_ALL forbids that.")
  else()
    message(STATUS "${line}")
  endif()
endfunction()

# arcrt_links(<variable> <source> [try_compile arguments...]): whether that C program can be built.
# Only success is remembered, so configuring again finds a package that was installed meanwhile.
function(arcrt_links variable source)
  if(NOT ${variable})
    set(CMAKE_TRY_COMPILE_TARGET_TYPE EXECUTABLE)
    set(directory ${PROJECT_BINARY_DIR}/CMakeFiles/arcrt-probe)
    file(WRITE ${directory}/probe.c "${source}\n")
    try_compile(${variable} ${directory} ${directory}/probe.c ${ARGN} OUTPUT_VARIABLE output)
    if(NOT ${variable})
      file(APPEND ${CMAKE_BINARY_DIR}/CMakeFiles/CMakeError.log "${variable}:\n${output}\n")
    endif()
  endif()
endfunction()

# arcrt_find_library(<NAME> <libraries> <header> <expression> <what is lost> <Debian package>)
# Resolves the option ARCRT_<NAME>. If that ends up ON, ARCRT_<NAME>_LIBRARIES has the paths
# and ARCRT_<NAME>_INCLUDES has the directory to add, if any. The expression calls the library.
function(arcrt_find_library name library header expression loss package)
  set(option ARCRT_${name})
  string(TOUPPER "${${option}}" wanted)
  if(NOT wanted)
    message(STATUS "arcrt: ${option} is OFF, so ${loss}")
    return()
  endif()
  set(includes "")
  set(libraries "")
  foreach(each IN LISTS library)
    string(TOUPPER ARCRT_${each}_LIBRARY path)
    find_library(${path} ${each})
    list(APPEND libraries ${${path}})
  endforeach()
  find_path(${option}_INCLUDE_DIR ${header})
  # A compiler for this machine searches these by itself, and another must not see them.
  if(NOT ${option}_INCLUDE_DIR MATCHES "^/usr(/local)?/include$")
    set(includes ${${option}_INCLUDE_DIR})
  endif()
  if(NOT "${libraries};${includes}" MATCHES "-NOTFOUND")
    arcrt_links(${option}_LINKS "#include <${header}>\nint main(void) { return !${expression}; }"
                LINK_LIBRARIES ${libraries} CMAKE_FLAGS -DINCLUDE_DIRECTORIES=${includes})
  else()
    unset(${option}_LINKS CACHE)
  endif()

  list(GET library 0 first)
  if(${option}_LINKS)
    set(${option} ON PARENT_SCOPE)
    set(${option}_LIBRARIES ${libraries} PARENT_SCOPE)
    set(${option}_INCLUDES ${includes} PARENT_SCOPE)
  elseif(wanted STREQUAL "AUTO")
    set(${option} OFF PARENT_SCOPE)
    arcrt_missing("lib${first} for this target" "${loss}" "${package}")
  else()
    message(FATAL_ERROR "arcrt: ${option} is ON, but no program with <${header}> and lib${first} "
                        "can be built for this target (Debian: ${package})")
  endif()
endfunction()

# Debug's unwinder finds a module without taking the loader's lock.
set(ARCRT_PROFILES release debug)
if(ARCRT_GLIBC)
  arcrt_links(ARCRT_FIND_OBJECT_LINKS "#define _GNU_SOURCE
#include <dlfcn.h>
int main(void) { struct dl_find_object found; return _dl_find_object(0, &found); }")
  if(NOT ARCRT_FIND_OBJECT_LINKS)
    arcrt_missing("glibc 2.35" "Debug and arc-leaks are not built" "libc6-dev, from version 12")
    set(ARCRT_PROFILES release)
  endif()
endif()

# Nothing of these is for WebAssembly.
if(ARCRT_WASI)
  set(ARCRT_JEMALLOC OFF)
  set(ARCRT_LIBDW OFF)
  set(ARCRT_JANSSON OFF)
  message(STATUS "arcrt: for WASI there are only the two archives, and no arc-leaks")
  return()
endif()

arcrt_find_library(JEMALLOC jemalloc jemalloc/jemalloc.h "mallocx(1, 0)"
                   "pages come from the system and there is no arcrt-jemalloc" libjemalloc-dev)
arcrt_find_library(LIBDW "dw;elf" elfutils/libdwfl.h "(dwfl_errmsg(0) && elf_version(1))"
                   "Debug's reports have no files, lines or inlined calls" libdw-dev)
if(ARCRT_PROCESSES)
  arcrt_find_library(JANSSON jansson jansson.h "json_object()"
                     "arc-leaks cannot merge reports or write baselines" libjansson-dev)
else()
  set(ARCRT_JANSSON OFF)
endif()
