# Whole programs, run by the Python tests here: alone, under a preload, and under arc-leaks.

add_library(diag_scenarios OBJECT scenarios.c)
target_include_directories(diag_scenarios PRIVATE ${PROJECT_SOURCE_DIR}/include)
target_compile_definitions(diag_scenarios PRIVATE _GNU_SOURCE)
target_compile_options(diag_scenarios PRIVATE -g)
foreach(library IN ITEMS debug debug_static release release_static)
  add_executable(scenarios_${library})
  target_link_libraries(scenarios_${library} PRIVATE diag_scenarios arcrt::${library})
endforeach()

add_library(scenario_plugin MODULE plugin.c)
target_link_libraries(scenario_plugin PRIVATE arcrt::debug)

foreach(name IN ITEMS server generated)
  add_executable(${name}_debug ${name}.c)
  target_compile_definitions(${name}_debug PRIVATE _GNU_SOURCE)
  target_compile_options(${name}_debug PRIVATE -g)
  target_link_libraries(${name}_debug PRIVATE arcrt::debug)
endforeach()

add_library(diag_heaps OBJECT heaps.c)
target_include_directories(diag_heaps PRIVATE ${PROJECT_SOURCE_DIR}/include)
target_compile_definitions(diag_heaps PRIVATE _GNU_SOURCE)
foreach(library IN ITEMS debug release release_static)
  add_executable(heaps_${library})
  target_link_libraries(heaps_${library} PRIVATE diag_heaps arcrt::${library})
endforeach()
foreach(library IN ITEMS debug release)
  add_executable(midway_${library} midway.c)
  target_link_libraries(midway_${library} PRIVATE arcrt::${library})
endforeach()
target_sources(server_debug PRIVATE ${ARCRT_TEST_LIBC_SOURCES})

# Elsewhere, a lane in ports/ runs those of the tests that the programs above allow.
if(NOT ARCRT_FULL_TESTS)
  return()
endif()
enable_language(CXX)

add_executable(scenarios_asan)
target_link_libraries(scenarios_asan PRIVATE diag_scenarios arcrt::release)
target_link_options(scenarios_asan PRIVATE -fsanitize=address)

add_executable(scenario_exceptions exceptions.cpp)
target_compile_features(scenario_exceptions PRIVATE cxx_std_17)
target_link_libraries(scenario_exceptions PRIVATE arcrt::release)


# For 32 bits, gcc has LeakSanitizer only as a part of AddressSanitizer.
set(leak_checker leak)
if(CMAKE_SIZEOF_VOID_P EQUAL 4)
  set(leak_checker address)
endif()
add_executable(heaps_lsan)
target_link_libraries(heaps_lsan PRIVATE diag_heaps arcrt::release)
target_link_options(heaps_lsan PRIVATE -fsanitize=${leak_checker})

add_executable(generated_lsan generated.c)
target_link_libraries(generated_lsan PRIVATE arcrt::release)
target_link_options(generated_lsan PRIVATE -fsanitize=${leak_checker})

# For 32 bits, Valgrind needs the debug symbols of another architecture's C library.
if(CMAKE_SIZEOF_VOID_P EQUAL 8)
  set(tools valgrind)
else()
  message(STATUS "arcrt: diag.valgrind is not run: it needs 64-bit pointers")
endif()

foreach(name IN ITEMS server generated names stacks baselines merge exit_report formats process arc_leaks
        whole snapshots holders types ${tools})
  arcrt_add_python_test(diag ${name}
      SCENARIOS=$<TARGET_FILE_DIR:scenarios_debug> ARC_LEAKS=$<TARGET_FILE:arc-leaks>
      DEBUG_LIBRARY=$<TARGET_FILE:arcrt_debug>)
endforeach()
