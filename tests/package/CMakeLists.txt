# arcrt as its users meet it: installed, fetched, packaged and debugged. Each test is one script.

if(NOT ARCRT_FULL_TESTS)
  return()
endif()

set(jemalloc "")
if(ARCRT_JEMALLOC)
  set(jemalloc ${ARCRT_JEMALLOC_LIBRARY})
endif()
set(environment ARCRT_SOURCE=${PROJECT_SOURCE_DIR} ARCRT_BUILD=${PROJECT_BINARY_DIR}
                ARCRT_LIBDIR=${CMAKE_INSTALL_LIBDIR} ARCRT_WORK=${CMAKE_CURRENT_BINARY_DIR}/work
                CMAKE_GENERATOR=${CMAKE_GENERATOR} CMAKE_BUILD_PARALLEL_LEVEL=1
                ARCRT_JEMALLOC_LIBRARY=${jemalloc} ${ARCRT_TEST_ENVIRONMENT})

# arcrt_add_package_test(<name> [test properties...])
function(arcrt_add_package_test name)
  add_test(NAME package.${name} COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/${name}.sh)
  set_tests_properties(package.${name} PROPERTIES LABELS package ENVIRONMENT "${environment}" ${ARGN})
endfunction()

arcrt_add_package_test(install FIXTURES_SETUP package_installed)
foreach(name IN ITEMS pkg_config find_package abi docs gdb members inline neighbour plugins page_source
                      single standards cxx renamed)
  arcrt_add_package_test(${name} FIXTURES_REQUIRED package_installed)
endforeach()

# A cost has ctest start the long ones first. This one compiles twelve C++ programs.
set_property(TEST package.renamed PROPERTY COST 30)

# These build the project again.
arcrt_add_package_test(reproducible FIXTURES_SETUP package_built_twice COST 60)
arcrt_add_package_test(fetch_content COST 40)
arcrt_add_package_test(without_jemalloc)
arcrt_add_package_test(archives COST 20)
set_property(TEST package.reproducible package.fetch_content package.without_jemalloc
             package.archives APPEND PROPERTY LABELS slow)
arcrt_add_package_test(layers)

find_program(ARCRT_DPKG_SHLIBDEPS dpkg-shlibdeps)
if(ARCRT_DPKG_SHLIBDEPS)
  arcrt_add_package_test(debian FIXTURES_REQUIRED package_built_twice)
  set_property(TEST package.debian APPEND PROPERTY LABELS slow)
else()
  arcrt_missing(dpkg-shlibdeps "the Debian package is not tested" dpkg-dev)
endif()
