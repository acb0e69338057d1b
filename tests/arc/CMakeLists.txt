# arcrt_add_core_suite(<name> [arcrt_add_suite arguments...]): the suite in <name>.c, here or in
# tests/weak. In Debug, a test that leaks fails by the exit report's status.
function(arcrt_add_core_suite name)
  get_filename_component(module ${CMAKE_CURRENT_SOURCE_DIR} NAME)
  arcrt_add_suite(${module}_${name} CONFINED SOURCES ${name}.c ${ARGN})
  if(TARGET arcrt_debug)
    set_tests_properties(${module}_${name}.debug PROPERTIES ENVIRONMENT ARC_OPTIONS=exitcode=23)
  endif()
endfunction()

foreach(name IN ITEMS alloc boundary controls count death defer depth fault heap hooks lint local macros
                      process publish reading region region_hooks reuse store type)
  arcrt_add_core_suite(${name})
endforeach()
arcrt_add_core_suite(lint_scale)
foreach(name IN ITEMS buffer copy_out layouts values)
  arcrt_add_core_suite(${name})
endforeach()
arcrt_add_core_suite(shapes elsewhere.c)
arcrt_add_core_suite(sharing)

# WebAssembly's heap has no census, since only snapshots need one.
if(NOT ARCRT_WASI)
  add_executable(arc_census_release census.c)
  target_link_libraries(arc_census_release PRIVATE arcrt_test_support arcrt_asserting_release_static)
  target_include_directories(arc_census_release PRIVATE ${PROJECT_SOURCE_DIR})
  add_test(NAME arc_census.release COMMAND ${CMAKE_CROSSCOMPILING_EMULATOR} $<TARGET_FILE:arc_census_release>)
  set_tests_properties(arc_census.release PROPERTIES LABELS "suite;release;uninstrumented")
endif()

arcrt_add_core_suite(chains)
if(ARCRT_PROCESSES) # it asks for threads with stacks of exact sizes, and sets resource limits
  arcrt_add_core_suite(stack LABELS native uninstrumented)
endif()

arcrt_add_core_suite(model oracle.c)
if(ARCRT_PROCESSES) # it starts itself again under a resource limit
  arcrt_add_core_suite(memory LABELS native uninstrumented)
endif()

# Whole allocation stacks for fifty million objects would be much of the suites' time.
if(TARGET arcrt_debug)
  set_tests_properties(arc_depth.debug PROPERTIES ENVIRONMENT ARC_OPTIONS=exitcode=23:stack_depth=1
                       COST 30) # CTest starts the costliest first
endif()
