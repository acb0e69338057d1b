# How the Check suites are built and registered.

# ---- What the tests need ----

# arcrt_not_run(<what> <why>): tests that this configuration leaves out.
function(arcrt_not_run what why)
  if(ARCRT_REQUIRE_ALL)
    message(SEND_ERROR "arcrt: ${what} are not run: ${why}. ARCRT_REQUIRE_ALL forbids that.")
  else()
    message(STATUS "arcrt: ${what} are not run: ${why}")
  endif()
endfunction()

# The scripts learn of the option from their environment.
set(ARCRT_TEST_ENVIRONMENT "")
if(ARCRT_REQUIRE_ALL)
  set(ARCRT_TEST_ENVIRONMENT ARCRT_REQUIRE_ALL=ON)
endif()

find_package(PkgConfig QUIET)
if(PKG_CONFIG_FOUND)
  pkg_check_modules(CHECK QUIET IMPORTED_TARGET check)
endif()
if(CHECK_FOUND)
  arcrt_links(ARCRT_CHECK_LINKS "#include <check.h>\nint main(void) { return !srunner_create(0); }"
              LINK_LIBRARIES PkgConfig::CHECK)
endif()
if(CHECK_FOUND AND ARCRT_CHECK_LINKS)
  add_library(arcrt_check INTERFACE)
  target_link_libraries(arcrt_check INTERFACE PkgConfig::CHECK)
else()
  arcrt_missing("Check for this target" "the suites use the stand-in in tests/support/check"
                "check, pkg-config")
  add_library(arcrt_check STATIC ${PROJECT_SOURCE_DIR}/tests/support/check/check.c)
  target_include_directories(arcrt_check PUBLIC ${PROJECT_SOURCE_DIR}/tests/support/check)
  target_compile_definitions(arcrt_check PRIVATE _GNU_SOURCE)
endif()

find_program(ARCRT_PYTHON python3)
if(NOT ARCRT_PYTHON)
  arcrt_missing(python3 "the end-to-end tests and some examples are not run" python3)
endif()

# Most tests of whole programs, of arc-leaks and of the installation call the machine's own cc and
# c++, and expect everything to be there. ARCRT_FULL_TESTS says that they can run.
set(ARCRT_FULL_TESTS OFF)
if(NOT ARCRT_SANITIZE AND NOT CMAKE_CROSSCOMPILING)
  include(CheckLanguage)
  check_language(CXX)
  if(NOT CMAKE_CXX_COMPILER)
    unset(CMAKE_CXX_COMPILER CACHE)
    arcrt_missing("C++ compiler" "the end-to-end and package tests are not run" g++)
  elseif(NOT PKG_CONFIG_FOUND)
    arcrt_missing(pkg-config "the end-to-end and package tests are not run" pkg-config)
  elseif(ARCRT_PYTHON AND ARCRT_LIBDW AND ARCRT_JANSSON AND ARCRT_SHARED)
    set(ARCRT_FULL_TESTS ON)
  else()
    arcrt_not_run("the end-to-end and package tests"
                  "they need python3, libdw, Jansson and shared libraries")
  endif()
else()
  arcrt_not_run("the end-to-end and package tests" "they need a native build with no sanitizer")
endif()

# arcrt_add_python_test(<prefix> <name> [environment...]): test_<name>.py, as <prefix>.<name>.
function(arcrt_add_python_test prefix name)
  add_test(NAME ${prefix}.${name} WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR}
           COMMAND python3 -B ${PROJECT_SOURCE_DIR}/tests/support/run_unittests.py test_${name})
  set_property(TEST ${prefix}.${name} PROPERTY SKIP_RETURN_CODE 77)
  set_property(TEST ${prefix}.${name} PROPERTY ENVIRONMENT ${ARCRT_TEST_ENVIRONMENT} ${ARGN})
endfunction()

# ---- The suites ----

set(ARCRT_TEST_LAUNCHER "" CACHE STRING "A command that runs each suite, such as valgrind")

# The suites run on a second build of the runtime, which asserts its invariants and is never
# installed: arcrt_asserting_<profile>, and arcrt_asserting_<profile>_static. That archive holds the
# object files as they were compiled, so a test can call, wrap or replace an internal function.
foreach(profile IN LISTS ARCRT_PROFILES)
  set(target arcrt_asserting_${profile})
  arcrt_add_objects(${target}_objects ${profile} ARC_ASSERTIONS=1)
  arcrt_add_library(${target} SHARED ${profile} ${target}_objects)
  arcrt_add_library(${target}_static STATIC ${profile} ${target}_objects UNSEALED)
  get_target_property(name arcrt_${profile} OUTPUT_NAME)
  set_target_properties(${target} ${target}_static PROPERTIES OUTPUT_NAME ${name}
                        LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/asserting
                        ARCHIVE_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/asserting)
endforeach()

add_library(arcrt_test_support OBJECT ${PROJECT_SOURCE_DIR}/tests/support/support.c)
target_include_directories(arcrt_test_support PUBLIC ${PROJECT_SOURCE_DIR}/tests
                           ${PROJECT_SOURCE_DIR}/include)
target_compile_definitions(arcrt_test_support PUBLIC _GNU_SOURCE)
target_link_libraries(arcrt_test_support PUBLIC arcrt_check)
if(ARCRT_ELF AND NOT ARCRT_LIBDW)
  target_compile_definitions(arcrt_test_support PUBLIC ARC_TEST_NO_LINES)
endif()
if(ARCRT_PLATFORM STREQUAL "linux" AND NOT ARCRT_GLIBC)
  include(${PROJECT_SOURCE_DIR}/tests/support/musl/Support.cmake)
endif()

# With this option the two files take the place of that Release library and of the headers, in the
# suites that use only the API. Those are labelled "single".
option(ARCRT_TEST_SINGLE "Run the Release suites on arcrt.c and arcrt.h" OFF)
if(ARCRT_TEST_SINGLE)
  set(single ${PROJECT_BINARY_DIR}/single)
  add_library(arcrt_single_objects OBJECT ${single}/arcrt.c)
  add_dependencies(arcrt_single_objects arcrt_single)
  add_dependencies(arcrt_test_support arcrt_single)
  target_include_directories(arcrt_test_support BEFORE PUBLIC ${single})
endif()

# A CONFINED suite runs Release under a filter that kills for calls which systemd's @system-service
# lacks. Sanitizers, Valgrind and emulators make such calls themselves.
if(ARCRT_GLIBC AND NOT ARCRT_SANITIZE AND NOT ARCRT_TEST_LAUNCHER AND NOT CMAKE_CROSSCOMPILING)
  add_executable(arcrt_confine ${PROJECT_SOURCE_DIR}/tests/attach/confine.c)
endif()

# arcrt_add_suite(<name> [CONFINED] SOURCES ... [PROFILES release debug] [LIBRARIES ...] [LABELS ...])
# Compiles the suite once, as <name>_objects, and links that object code with each profile's
# asserting shared library, as <name>_<profile>. The test is called <name>.<profile>,
# and labelled "suite".
function(arcrt_add_suite name)
  cmake_parse_arguments(arg CONFINED "" "SOURCES;PROFILES;LIBRARIES;LABELS" ${ARGN})
  if(NOT arg_PROFILES)
    set(arg_PROFILES ${ARCRT_PROFILES})
  endif()
  add_library(${name}_objects OBJECT ${arg_SOURCES})
  target_link_libraries(${name}_objects PUBLIC arcrt_test_support ${arg_LIBRARIES})
  foreach(profile IN LISTS arg_PROFILES)
    set(runtime arcrt_asserting_${profile})
    set(labels suite ${profile} ${arg_LABELS})
    if(ARCRT_TEST_SINGLE AND profile STREQUAL "release")
      set(runtime arcrt_single_objects)
      list(APPEND labels single)
    endif()
    add_executable(${name}_${profile})
    target_link_libraries(${name}_${profile} PRIVATE ${name}_objects arcrt_test_support ${runtime})
    set(launcher ${ARCRT_TEST_LAUNCHER})
    if(arg_CONFINED AND profile STREQUAL "release" AND TARGET arcrt_confine)
      set(launcher $<TARGET_FILE:arcrt_confine> service)
      add_dependencies(${name}_${profile} arcrt_confine)
    endif()
    add_test(NAME ${name}.${profile} COMMAND ${launcher} ${CMAKE_CROSSCOMPILING_EMULATOR}
             $<TARGET_FILE:${name}_${profile}>)
    set_tests_properties(${name}.${profile} PROPERTIES LABELS "${labels}")
    if(ARCRT_WASI) # see ports/wasm/suites/run.mjs
      set_tests_properties(${name}.${profile} PROPERTIES SKIP_RETURN_CODE 77)
    endif()
  endforeach()
endfunction()
