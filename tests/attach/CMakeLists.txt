# arc-leaks --pid and --core, on processes that the Python tests here start.
if(NOT TARGET arc-leaks OR NOT ARCRT_LIBDW OR NOT ARCRT_PYTHON)
  arcrt_not_run("the tests of --pid and --core" "they need arc-leaks, libdw and python3")
  return()
endif()

add_library(attach_subject OBJECT subject.c hooked.c waits.c)
target_include_directories(attach_subject PRIVATE ${PROJECT_SOURCE_DIR}/include)
target_compile_definitions(attach_subject PRIVATE _GNU_SOURCE)
target_compile_options(attach_subject PRIVATE -O2 -g)
foreach(profile IN ITEMS release debug)
  add_executable(subject_${profile})
  target_link_libraries(subject_${profile} PRIVATE attach_subject arcrt::${profile})
endforeach()

add_executable(attach_host host.c)
target_link_libraries(attach_host PRIVATE Threads::Threads ${CMAKE_DL_LIBS})
add_executable(attach_changing changing.c)
target_compile_definitions(attach_changing PRIVATE _GNU_SOURCE)
target_link_libraries(attach_changing PRIVATE arcrt::release Threads::Threads)
add_library(attach_interlude MODULE interlude.c)
target_compile_definitions(attach_interlude PRIVATE _GNU_SOURCE)
add_executable(attach_confine confine.c)
add_executable(attach_bystander bystander.c)
add_executable(attach_older other_version.c)
target_compile_definitions(attach_older PRIVATE VERSION="1")
add_executable(attach_newer other_version.c)
target_compile_definitions(attach_newer PRIVATE VERSION="9008007")
foreach(profile IN ITEMS release debug)
  add_executable(attach_service_${profile} ${PROJECT_SOURCE_DIR}/examples/service/service.c)
  target_link_libraries(attach_service_${profile} PRIVATE arcrt::${profile})
endforeach()

set(tests unnoticed interrupted refusals linking names hooks cores filters service changing)

# These tests link their programs themselves, in several ways. newest-glibc needs the target.
if(ARCRT_FULL_TESTS)
  add_library(attach_oracle OBJECT oracle.c)
  target_include_directories(attach_oracle PRIVATE ${PROJECT_SOURCE_DIR}/include)
  target_compile_definitions(attach_oracle PRIVATE _GNU_SOURCE)
  target_compile_options(attach_oracle PRIVATE -O2 -g)
  add_library(attach_other_malloc SHARED other_malloc.c)
  target_compile_options(attach_other_malloc PRIVATE -fno-builtin -fvisibility=default)
  add_custom_target(oracle)
  add_dependencies(oracle attach_oracle attach_other_malloc arc-leaks arcrt_release
                   arcrt_release_static attach_confine scenarios_debug_static)
  list(APPEND tests oracle owners holders)
endif()

foreach(name IN LISTS tests)
  arcrt_add_python_test(attach ${name}
      BUILT=$<TARGET_FILE_DIR:subject_release> ARC_LEAKS=$<TARGET_FILE:arc-leaks>
      LIBRARIES=$<TARGET_FILE_DIR:arcrt_release> STRESS=$<TARGET_FILE:stress_release>)
endforeach()
if(ARCRT_FULL_TESTS)
  set_property(TEST attach.oracle attach.owners attach.holders APPEND PROPERTY ENVIRONMENT
               ORACLE=$<TARGET_OBJECTS:attach_oracle>
               "COMPILER_FLAGS=${CMAKE_C_FLAGS}"
               JEMALLOC=$<$<BOOL:${ARCRT_JEMALLOC}>:${ARCRT_JEMALLOC_LIBRARY}>)
endif()
