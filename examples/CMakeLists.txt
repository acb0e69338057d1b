# Each example is built as <name>_release and <name>_debug, and tested as example.<name>.

function(arcrt_link_example name)
  foreach(profile IN ITEMS release debug)
    add_executable(${name}_${profile} ${ARGN})
    set_target_properties(${name}_${profile} PROPERTIES LINKER_LANGUAGE C)
    target_link_libraries(${name}_${profile} PRIVATE arcrt::${profile})
  endforeach()
endfunction()

function(arcrt_add_example name)
  add_library(${name}_example OBJECT ${ARGN})
  target_include_directories(${name}_example PRIVATE ${PROJECT_SOURCE_DIR}/include)
  arcrt_link_example(${name} $<TARGET_OBJECTS:${name}_example>)
endfunction()

# arcrt_check_example(<name> [arguments...]): holds both builds against <name>/expected.txt.
function(arcrt_check_example name)
  add_test(NAME example.${name} WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR}/${name}
           COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/check expected.txt $<TARGET_FILE:${name}_release>
                   $<TARGET_FILE:${name}_debug> ${ARGN})
endfunction()

# These leak on purpose and run on the build machine.
if(ARCRT_SANITIZE OR CMAKE_CROSSCOMPILING)
  return()
endif()

arcrt_add_example(window demo/window.c)
arcrt_add_example(service service/service.c)
if(ARCRT_FULL_TESTS)
  add_test(NAME example.demo COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/demo/run ${PROJECT_BINARY_DIR})
  set_tests_properties(example.demo PROPERTIES PASS_REGULAR_EXPRESSION
    "main, window.c:17.*signature: Toolbar.owner,Window.toolbar.*\\./window\n\\(exit status 0\\)\n$")
endif()
if(ARCRT_PYTHON AND TARGET arc-leaks)
  set(hunt python3 ${CMAKE_CURRENT_SOURCE_DIR}/service/hunt.py $<TARGET_FILE:service_release>
      $<TARGET_FILE:arc-leaks>)
  add_test(NAME example.service COMMAND ${hunt})
  add_test(NAME example.service_inside COMMAND ${hunt} --inside)
endif()

arcrt_add_example(config config/config.c)
arcrt_check_example(config)

arcrt_add_example(interpreter interpreter/eval.c interpreter/read.c interpreter/table.c
                  interpreter/value.c)
arcrt_check_example(interpreter program.lisp)
add_test(NAME example.interpreter_limit WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR}/interpreter
         COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/check greedy.txt $<TARGET_FILE:interpreter_release>
                 $<TARGET_FILE:interpreter_debug> --limit 2048 greedy.lisp)
add_test(NAME example.interpreter_leaks WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR}/interpreter
         COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/check leaks.txt $<TARGET_FILE:interpreter_release>
                 $<TARGET_FILE:interpreter_debug> --no-collector program.lisp)
if(ARCRT_PYTHON)
  add_test(NAME example.interpreter_flat COMMAND python3
           ${CMAKE_CURRENT_SOURCE_DIR}/interpreter/flat.py $<TARGET_FILE:interpreter_release>)
endif()

arcrt_add_example(packages packages/packages.c)
find_program(ARCRT_DPKG_QUERY dpkg-query)
if(NOT ARCRT_DPKG_QUERY)
  arcrt_missing(dpkg-query "the package graph example is not tested" dpkg)
elseif(ARCRT_PYTHON)
  add_test(NAME example.packages COMMAND python3 ${CMAKE_CURRENT_SOURCE_DIR}/packages/check.py
           $<TARGET_FILE:packages_debug>)
endif()

find_program(ARCRT_IR_COMPILER clang)
if(NOT CMAKE_SIZEOF_VOID_P EQUAL 8)
  message(STATUS "arcrt: the LLVM IR example is written for 64-bit pointers, and is not built")
elseif(ARCRT_IR_COMPILER)
  add_custom_command(OUTPUT cycle.o DEPENDS llvm/cycle.ll VERBATIM
                     COMMAND ${ARCRT_IR_COMPILER} -O2 -fPIC -Wno-override-module
                             -c ${CMAKE_CURRENT_SOURCE_DIR}/llvm/cycle.ll -o cycle.o)
  add_custom_target(llvm_example DEPENDS cycle.o)
  arcrt_link_example(llvm ${CMAKE_CURRENT_BINARY_DIR}/cycle.o)
  add_dependencies(llvm_release llvm_example)
  add_dependencies(llvm_debug llvm_example)
  arcrt_check_example(llvm)
else()
  arcrt_missing(clang "the LLVM IR example is not built" clang)
endif()

get_directory_property(tests TESTS)
set_tests_properties(${tests} PROPERTIES LABELS example)

if(EXISTS ${CMAKE_CURRENT_SOURCE_DIR}/clang/CMakeLists.txt)
  add_subdirectory(clang)
endif()
