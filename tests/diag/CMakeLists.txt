add_library(diag_things STATIC things.c)
target_link_libraries(diag_things PUBLIC arcrt_test_support)

# add_diag_suite(<name> <ARC_OPTIONS> [arcrt_add_suite arguments...]): the suite in <name>.c.
# A test that leaves a leak fails by the exit report's status.
function(add_diag_suite name options)
  arcrt_add_suite(diag_${name} SOURCES ${name}.c LIBRARIES diag_things PROFILES debug ${ARGN})
  set_tests_properties(diag_${name}.debug PROPERTIES ENVIRONMENT "ARC_OPTIONS=exitcode=23:${options}")
endfunction()

# An emulator has a thread of its own, so the suites that start none say that all are idle.
foreach(name IN ITEMS classes findings paths since roots hooks)
  add_diag_suite(${name} quiescent=1)
endforeach()
add_diag_suite(assertions quiescent=1 PROFILES release)
add_diag_suite(history quiescent=1:history=Other,Node)
add_diag_suite(watch watch=1)
add_diag_suite(threads "" LABELS native)
add_diag_suite(misuse quiescent=1 LABELS native) # Valgrind would catch these first
add_diag_suite(gone quiescent=1 LABELS native)
add_diag_suite(options "" SOURCES ${PROJECT_SOURCE_DIR}/diag/support/options.c)
add_diag_suite(suppressions "" SOURCES ${PROJECT_SOURCE_DIR}/diag/analysis/suppress.c
               ${PROJECT_SOURCE_DIR}/diag/support/arena.c)
target_include_directories(diag_options_objects PRIVATE ${PROJECT_SOURCE_DIR})
target_include_directories(diag_suppressions_objects PRIVATE ${PROJECT_SOURCE_DIR})

# The end-to-end tests preload libraries and limit memory, which sanitizers do not allow.
if(NOT ARCRT_SANITIZE AND NOT CMAKE_CROSSCOMPILING)
  add_subdirectory(e2e)
endif()
