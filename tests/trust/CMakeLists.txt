# Tests of the runtime as a whole: under load, short of memory, and inside a process.

# add_static_suite(<name> <profile> [SOURCES ...] [WRAP symbols...] [LIBRARIES ...] [LABELS ...])
# As arcrt_add_suite, but with the static library, so that the linker can replace parts of it.
function(add_static_suite name profile)
  cmake_parse_arguments(arg "" "" "SOURCES;WRAP;LIBRARIES;LABELS" ${ARGN})
  add_executable(${name}_${profile} ${arg_SOURCES})
  target_link_libraries(${name}_${profile} PRIVATE ${arg_LIBRARIES} arcrt_test_support
                        arcrt_asserting_${profile}_static)
  list(TRANSFORM arg_WRAP PREPEND LINKER:--wrap=)
  target_link_options(${name}_${profile} PRIVATE ${arg_WRAP})
  add_test(NAME ${name}.${profile} COMMAND ${ARCRT_TEST_LAUNCHER} ${CMAKE_CROSSCOMPILING_EMULATOR}
           $<TARGET_FILE:${name}_${profile}>)
  set_tests_properties(${name}.${profile} PROPERTIES LABELS "suite;${profile};${arg_LABELS}")
endfunction()

# compile_as_runtime(<name> <profile> [definitions...]): the suite may use the runtime's own headers.
function(compile_as_runtime name profile)
  target_include_directories(${name}_${profile} PRIVATE ${PROJECT_SOURCE_DIR})
  target_compile_definitions(${name}_${profile} PRIVATE ${ARGN}
      $<TARGET_PROPERTY:arcrt_asserting_${profile}_objects,COMPILE_DEFINITIONS>)
endfunction()

arcrt_add_suite(invariants SOURCES invariants.c)
arcrt_add_suite(gigabytes SOURCES gigabytes.c LABELS native uninstrumented)
arcrt_add_suite(stress CONFINED SOURCES stress/main.c stress/items.c stress/memory.c stress/operations.c
                stress/attachments.c)
if(ARCRT_SANITIZE AND NOT ARCRT_JEMALLOC)
  add_static_suite(stress_in_pages release SOURCES keep_pages.c WRAP arc_tools_watch_malloc
                   LIBRARIES stress_objects)
endif()

# The sanitizers' own allocators can deadlock in the child of a threaded program.
arcrt_add_suite(fork SOURCES fork.c LABELS native uninstrumented)

arcrt_add_suite(hosts SOURCES hosts.c PROFILES release LABELS native uninstrumented)
arcrt_add_suite(memory_returns CONFINED SOURCES memory_returns.c PROFILES release
                LABELS native uninstrumented)
if(ARCRT_JEMALLOC)
  arcrt_add_suite(memory_returns_jemalloc SOURCES memory_returns.c PROFILES release
                  LIBRARIES ${ARCRT_JEMALLOC_LIBRARY} LABELS native uninstrumented)
endif()

# clang's sanitizer runtimes are static, so they too call the wrappers, before a thread is set up.
set_source_files_properties(injector.c PROPERTIES COMPILE_OPTIONS -fno-sanitize=all)

file(GLOB registry_sources CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/weak/*/*.c
     ${PROJECT_SOURCE_DIR}/arc/death/fast.c)
foreach(profile IN ITEMS release debug)
  add_static_suite(no_memory ${profile} SOURCES no_memory.c injector.c LABELS native
                   WRAP malloc calloc realloc reallocarray aligned_alloc mallocx rallocx strdup mmap
                        mmap64 pthread_setspecific arc_tools_watch_malloc)

  # Its own build of the files that read the limits takes the place of the library's.
  add_static_suite(registry_limits ${profile} SOURCES registry_limits.c ${registry_sources})
  compile_as_runtime(registry_limits ${profile} ARC_LAST_INDEX=600 ARC_LAST_GENERATION=6)
endforeach()

# sanitizer-ci/run starts these, and knows what each tool must make of them.
foreach(profile IN ITEMS release debug)
  add_executable(planted_${profile} EXCLUDE_FROM_ALL
                 ${PROJECT_SOURCE_DIR}/sanitizer-ci/planted/planted.c)
  target_link_libraries(planted_${profile} PRIVATE arcrt_asserting_${profile})
endforeach()

if(ARCRT_SHARED)
  add_subdirectory(plugin)
endif()
