# Fits the suites to WASI, where Node runs them. The top-level file includes this after Testing.cmake.

find_program(ARCRT_NODE NAMES node nodejs)
if(NOT ARCRT_NODE)
  arcrt_missing(Node "the suites are not built" nodejs)
  set(tested "")
  return()
endif()
set(CMAKE_CROSSCOMPILING_EMULATOR ${ARCRT_NODE} ${CMAKE_CURRENT_LIST_DIR}/run.mjs)

set(support ${CMAKE_CURRENT_LIST_DIR})
add_library(arcrt_wasi_support STATIC ${support}/support.c)
foreach(target IN ITEMS arcrt_test_support arcrt_wasi_support)
  target_include_directories(${target} PUBLIC ${support}/include ${PROJECT_SOURCE_DIR}/tests
                             ${PROJECT_SOURCE_DIR}/include)
  target_compile_definitions(${target} PUBLIC _GNU_SOURCE)
  target_compile_options(${target} PUBLIC "SHELL:-include ${support}/lacking.h")
endforeach()
target_link_libraries(arcrt_wasi_support PUBLIC arcrt_check)
target_link_libraries(arcrt_test_support INTERFACE arcrt_wasi_support)

# The stack keeps its usual 64 KiB, but comes first in memory so that an overflow traps.
add_link_options(LINKER:--stack-first LINKER:--export-table)

# The other folders are about processes, threads, fibers or Linux's tools.
set(tested tests/arc tests/weak tests/diag)
