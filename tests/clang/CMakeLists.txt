# The tests call each clang themselves, so the project's own compiler may be any.

if(NOT TARGET arcrt_clang OR NOT ARCRT_FULL_TESTS)
  return()
endif()

set(compilers "")
foreach(version IN ITEMS 14 19)
  find_program(ARCRT_CLANG_${version} clang-${version})
  if(ARCRT_CLANG_${version})
    list(APPEND compilers ${ARCRT_CLANG_${version}})
  else()
    arcrt_missing(clang-${version} "the adapter is not tested with it" clang-${version})
  endif()
endforeach()

list(JOIN ARCRT_CLANG_FLAGS " " flags)
set(environment ARCRT_SOURCE=${PROJECT_SOURCE_DIR} "ARCRT_CLANG_FLAGS=${flags}"
    ARCRT_LIBRARIES=$<TARGET_FILE_DIR:arcrt_debug> ARCRT_ADAPTER=$<TARGET_FILE:arcrt_clang>
    ${ARCRT_TEST_ENVIRONMENT})

# arcrt_add_clang_test(<name> <script> <compiler> [arguments...])
function(arcrt_add_clang_test name script compiler)
  cmake_path(GET compiler FILENAME prefix)
  add_test(NAME ${prefix}.${name} COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/${script} ${compiler} ${ARGN})
  set_tests_properties(${prefix}.${name} PROPERTIES LABELS clang ENVIRONMENT "${environment}")
endfunction()

foreach(compiler IN LISTS compilers)
  arcrt_add_clang_test(suite suite.sh ${compiler} none)
  arcrt_add_clang_test(asan suite.sh ${compiler} address)
  arcrt_add_clang_test(tsan suite.sh ${compiler} thread)
  cmake_path(GET compiler FILENAME prefix)
  set_property(TEST ${prefix}.asan ${prefix}.tsan APPEND PROPERTY LABELS slow)
  arcrt_add_clang_test(programs programs.sh ${compiler})
  arcrt_add_clang_test(throws throws.sh ${compiler})
  arcrt_add_clang_test(handover handover.sh ${compiler})
  arcrt_add_clang_test(refusals refusals.sh ${compiler})
  arcrt_add_clang_test(pools pools.sh ${compiler})
  arcrt_add_clang_test(lto lto.sh ${compiler} ${PROJECT_BINARY_DIR} ${CMAKE_COMMAND})
endforeach()
if(compilers)
  list(GET compilers 0 compiler)
  arcrt_add_clang_test(installed installed.sh ${compiler} ${PROJECT_BINARY_DIR} ${CMAKE_COMMAND})
endif()

# Built by the scripts. This target only gives the linters their flags.
add_library(arcrt_clang_test_sources OBJECT main.c entry_points.c)
target_include_directories(arcrt_clang_test_sources PRIVATE ${PROJECT_SOURCE_DIR}
                           ${PROJECT_SOURCE_DIR}/clang/include)
target_link_libraries(arcrt_clang_test_sources PRIVATE arcrt_test_support)
