# The suites need a C++ compiler that makes the same code as the C one: for its target, and with its
# sanitizers' runtime. That is the one beside it, unless the build has named another.
if(NOT CMAKE_CXX_COMPILER_LOADED AND NOT CMAKE_CXX_COMPILER)
  cmake_path(GET CMAKE_C_COMPILER PARENT_PATH directory)
  cmake_path(GET CMAKE_C_COMPILER FILENAME name)
  string(REGEX REPLACE "^cc$" "c++" name ${name})
  string(REGEX REPLACE "clang([-0-9.]*)$" "clang++\\1" name ${name})
  string(REGEX REPLACE "gcc([-0-9.]*)$" "g++\\1" name ${name})
  if(name MATCHES "[+][+]" AND EXISTS ${directory}/${name} AND NOT CMAKE_CROSSCOMPILING)
    set(CMAKE_CXX_COMPILER ${directory}/${name} CACHE FILEPATH "CXX compiler")
  endif()
endif()
if(CMAKE_CXX_COMPILER)
  enable_language(CXX)
endif()
if(NOT CMAKE_CXX_COMPILER OR NOT CMAKE_CXX_SIZEOF_DATA_PTR EQUAL CMAKE_C_SIZEOF_DATA_PTR OR
   NOT CMAKE_CXX_LIBRARY_ARCHITECTURE STREQUAL CMAKE_C_LIBRARY_ARCHITECTURE OR
   (ARCRT_SANITIZE AND NOT CMAKE_CXX_COMPILER_ID STREQUAL CMAKE_C_COMPILER_ID))
  arcrt_not_run("the C++ suites" "no C++ compiler matches ${CMAKE_C_COMPILER}")
  return()
endif()

set(CMAKE_CXX_STANDARD 17)
if(ARCRT_SANITIZE)
  add_compile_definitions(TEST_INSTRUMENTED)
endif()
# Full debug information would double the time to compile, and Valgrind cannot read clang's.
add_compile_options(-gdwarf-4 -g1)

foreach(name IN ITEMS classes concurrency graphs sharing)
  arcrt_add_suite(cxx_${name} SOURCES ${name}.cpp)
  set_tests_properties(cxx_${name}.debug PROPERTIES ENVIRONMENT ARC_OPTIONS=exitcode=23)
endforeach()
