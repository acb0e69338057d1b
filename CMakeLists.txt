cmake_minimum_required(VERSION 3.21)

file(STRINGS include/arcrt/version.h version_line REGEX "define ARC_VERSION_STRING")
string(REGEX MATCH "[0-9]+\\.[0-9]+\\.[0-9]+" version "${version_line}")
project(arcrt VERSION ${version} LANGUAGES C
        DESCRIPTION "Automatic reference counting for C, with leak reports that name the cycle")

set(ARCRT_JEMALLOC AUTO CACHE STRING
    "Take pages from jemalloc where the process has it, and link it with the archive: ON, OFF or AUTO")
set(ARCRT_LIBDW AUTO CACHE STRING "Read files and lines for Debug's reports with libdw: ON, OFF or AUTO")
set(ARCRT_JANSSON AUTO CACHE STRING "Read JSON reports in arc-leaks with Jansson: ON, OFF or AUTO")
option(ARCRT_REQUIRE_ALL "Fail if a missing dependency or right would turn off a part or a test" OFF)
option(ARCRT_WERROR "Treat warnings as errors" $ENV{ARCRT_WERROR})
option(ARCRT_BENCH "Build the benchmarks" OFF)
set(ARCRT_SANITIZE "" CACHE STRING "Instrument everything, for example: address,undefined")

if(PROJECT_IS_TOP_LEVEL)
  option(BUILD_TESTING "Build the tests and examples" ON)
  if(NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
    set(CMAKE_BUILD_TYPE RelWithDebInfo CACHE STRING "Build type" FORCE)
  endif()
endif()

include(GNUInstallDirs)
include(cmake/Platform.cmake)
include(cmake/Dependencies.cmake)
include(cmake/Libraries.cmake)

# Optional parts: each is built when its directory is there.
foreach(part IN ITEMS diag/cli clang)
  if(EXISTS ${PROJECT_SOURCE_DIR}/${part}/CMakeLists.txt)
    add_subdirectory(${part})
  endif()
endforeach()
include(cmake/Install.cmake OPTIONAL)

if(PROJECT_IS_TOP_LEVEL AND BUILD_TESTING)
  enable_testing()
  include(cmake/Testing.cmake)
  set(tested tests/os tests/arc tests/weak tests/diag tests/clang tests/trust
             tests/fibers tests/attach tests/cxx tests/package examples)
  if(NOT TARGET arcrt_debug)
    set(tested tests/arc tests/weak)
  endif()
  if(ARCRT_WASI)
    include(ports/wasm/suites/Suites.cmake)
  endif()
  foreach(part IN LISTS tested)
    if(EXISTS ${PROJECT_SOURCE_DIR}/${part}/CMakeLists.txt)
      add_subdirectory(${part})
    endif()
  endforeach()
endif()

if(PROJECT_IS_TOP_LEVEL AND ARCRT_BENCH)
  add_subdirectory(bench)
endif()
