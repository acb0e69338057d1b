add_library(diag_things STATIC things.c)
target_link_libraries(diag_things PUBLIC arcrt_test_support)

# add_diag_suite(<name> <ARC_OPTIONS> [arcrt_add_suite arguments...]): the suite in <name>.c.
# A test that leaves a leak fails by the exit report's status.
function(add_diag_suite name options)
  arcrt_add_suite(diag_${name} SOURCES ${name}.c LIBRARIES diag_things PROFILES debug ${ARGN})
  set_tests_properties(diag_${name}.debug PROPERTIES ENVIRONMENT "ARC_OPTIONS=exitcode=23:${options}")
endfunction()

# An emulator has a thread of its own, so the suites that start none say that all are idle.
foreach(name IN ITEMS classes findings paths since roots hooks finalized maps)
  add_diag_suite(${name} quiescent=1)
endforeach()
add_diag_suite(assertions quiescent=1 PROFILES release)
add_diag_suite(history quiescent=1:history=Other,Node)
add_diag_suite(watch watch=1)
add_diag_suite(threads "" LABELS native)
add_diag_suite(misuse quiescent=1 LABELS native) # Valgrind would catch these first
add_diag_suite(unlisted quiescent=1 LABELS native) # under Valgrind, assigned members stay unread
add_diag_suite(values quiescent=1 LABELS native)
add_diag_suite(gone quiescent=1 LABELS native)
# WASI has no second stack, loader or memory protection for these two to test.
if(NOT ARCRT_WASI)
  add_diag_suite(fibers quiescent=1 LABELS uninstrumented) # the sanitizers must be told of switches
  add_diag_suite(harmless quiescent=1 LABELS native uninstrumented)
endif()
add_diag_suite(tracking quiescent=1 LABELS native uninstrumented)
add_diag_suite(options "" SOURCES ${PROJECT_SOURCE_DIR}/diag/support/options.c)
add_diag_suite(suppressions "" SOURCES ${PROJECT_SOURCE_DIR}/diag/analysis/suppress.c
               ${PROJECT_SOURCE_DIR}/diag/support/arena.c ${PROJECT_SOURCE_DIR}/diag/support/lines.c)
target_include_directories(diag_options_objects PRIVATE ${PROJECT_SOURCE_DIR})
target_include_directories(diag_suppressions_objects PRIVATE ${PROJECT_SOURCE_DIR})

# The analysis and the formats link without the runtime.
file(GLOB offline_sources CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/diag/support/*.c
     ${PROJECT_SOURCE_DIR}/diag/snapshot/*.c ${PROJECT_SOURCE_DIR}/diag/analysis/*.c
     ${PROJECT_SOURCE_DIR}/diag/report/*.c)
set(offline_suites diag_snapshots diag_usage)
if(ARCRT_WASI) # which takes no snapshots
  list(FILTER offline_sources EXCLUDE REGEX "/save\\.c$")
  set(offline_suites diag_snapshots)
else()
  add_executable(diag_usage heaps.c usage.c snapshot_file.c)
endif()
add_library(diag_offline OBJECT ${offline_sources})
target_include_directories(diag_offline PUBLIC ${PROJECT_SOURCE_DIR} ${PROJECT_SOURCE_DIR}/include)
target_compile_definitions(diag_offline PUBLIC _GNU_SOURCE)
add_executable(diag_snapshots snapshots.c)
foreach(name IN LISTS offline_suites)
  target_link_libraries(${name} PRIVATE diag_offline arcrt_check)
  add_test(NAME ${name} COMMAND ${ARCRT_TEST_LAUNCHER} ${CMAKE_CROSSCOMPILING_EMULATOR}
           $<TARGET_FILE:${name}>)
  set_tests_properties(${name} PROPERTIES LABELS "suite;debug")
endforeach()

# The end-to-end tests preload libraries and limit memory, which sanitizers do not allow.
if(ARCRT_SHARED AND NOT ARCRT_SANITIZE AND NOT CMAKE_CROSSCOMPILING)
  add_subdirectory(e2e)
endif()
