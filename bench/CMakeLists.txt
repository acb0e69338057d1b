# The workers: one program for each implementation, named bench-<worker>. bench/run builds those
# that it needs, and reads from manifest.txt what was found.

enable_language(CXX)
include(CheckCSourceCompiles)

set(CMAKE_C_STANDARD 11)
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
string(REPLACE GNU gcc compiler ${CMAKE_C_COMPILER_ID})
set(manifest "tool ${compiler}=${CMAKE_C_COMPILER_VERSION}\n")

add_library(bench_harness STATIC harness/harness.c harness/lru.c harness/threads.c)
set_target_properties(bench_harness PROPERTIES POSITION_INDEPENDENT_CODE ON)
target_compile_definitions(bench_harness PRIVATE _GNU_SOURCE)
target_include_directories(bench_harness PUBLIC harness)
target_link_libraries(bench_harness PUBLIC Threads::Threads)

# bench_worker(<name> <directory of its model> <sources...>)
function(bench_worker name model)
  add_executable(bench-${name} ${ARGN})
  cmake_path(GET model PARENT_PATH language)
  target_include_directories(bench-${name} PRIVATE ${model} ${language})
  target_link_libraries(bench-${name} PRIVATE bench_harness)
endfunction()

set(c_sources c/main.c c/trees.c c/syntax.c c/stores.c c/rbtree.c c/derive.c c/queens.c
    c/strings.c)
set(thread_safe_sources ${c_sources} c/counting.c c/readers.c)
set(cxx_sources cxx/main.cpp cxx/basics.cpp cxx/realistic.cpp cxx/functional.cpp)

# One set of object files, with the descriptors in a file of their own, serves all three arcrt
# libraries. c/arcrt/descriptors.h has the two other places for descriptors.
set(arcrt_sources ${thread_safe_sources} c/arcrt/descriptors.c c/arcrt/variants.c)
set(arcrt_only_sources c/arcrt/idioms.c c/arcrt/tiers.c c/arcrt/memory.c
    c/arcrt/analysis.c c/arcrt/service.c)
add_library(bench_arcrt OBJECT ${arcrt_sources} ${arcrt_only_sources})
target_include_directories(bench_arcrt PRIVATE c/arcrt c harness ${PROJECT_SOURCE_DIR}/include)
set(arcrt_workers arcrt arcrt-shared arcrt-debug)
set(arcrt_libraries arcrt::release_static arcrt::release arcrt::debug)
foreach(name library IN ZIP_LISTS arcrt_workers arcrt_libraries)
  bench_worker(${name} c/arcrt)
  target_link_libraries(bench-${name} PRIVATE bench_arcrt ${library})
endforeach()

bench_worker(arcrt-in-sight c/arcrt ${arcrt_sources} ${arcrt_only_sources})
target_compile_definitions(bench-arcrt-in-sight PRIVATE BENCH_IN_SIGHT)
target_link_libraries(bench-arcrt-in-sight PRIVATE arcrt::release_static)
bench_worker(arcrt-run-time c/arcrt ${arcrt_sources})
target_compile_definitions(bench-arcrt-run-time PRIVATE BENCH_AT_RUN_TIME)
target_link_libraries(bench-arcrt-run-time PRIVATE arcrt::release_static)

bench_worker(maps c/arcrt c/arcrt/maps.c)
target_link_libraries(bench-maps PRIVATE arcrt::release_static)

bench_worker(snapshots c/arcrt c/arcrt/snapshots.c)
target_link_libraries(bench-snapshots PRIVATE arcrt::release)
target_compile_definitions(bench-snapshots PRIVATE _GNU_SOURCE ARC_LEAKS="$<TARGET_FILE:arc-leaks>")
add_dependencies(bench-snapshots arc-leaks)

bench_worker(context c/arcrt c/arcrt/context.c)
target_link_libraries(bench-context PRIVATE arcrt::release_static)

bench_worker(collector c/arcrt c/arcrt/collector.c)
target_link_libraries(bench-collector PRIVATE arcrt::release_static)

bench_worker(objects-by-hand objects/by_hand objects/workloads.c)
bench_worker(objects objects/arcrt objects/workloads.c)
target_link_libraries(bench-objects PRIVATE arcrt::release)

if(EXISTS ${PROJECT_SOURCE_DIR}/include/arcrt/buffer.h) # older runtimes have no slices
  bench_worker(pauses c/arcrt c/arcrt/pauses.c)
  target_compile_definitions(bench-pauses PRIVATE _GNU_SOURCE)
  target_link_libraries(bench-pauses PRIVATE arcrt::release_static)
endif()

# The distribution's CPython, which is built with its optimizations.
find_program(BENCH_PYTHON python3 HINTS /usr/bin)
if(BENCH_PYTHON)
  execute_process(COMMAND ${BENCH_PYTHON} --version OUTPUT_VARIABLE python_version)
  string(REGEX MATCH "[0-9]+\\.[0-9.]+" python_version "${python_version}")
  string(APPEND manifest "tool CPython=${python_version}\n")
  set(script ${CMAKE_CURRENT_SOURCE_DIR}/cpython/collector.py)
  file(GENERATE OUTPUT cpython.sh CONTENT "#!/bin/sh\nexec '${BENCH_PYTHON}' -I '${script}' \"$@\"\n"
       FILE_PERMISSIONS OWNER_READ OWNER_WRITE OWNER_EXECUTE)
  add_custom_target(bench-cpython COMMAND ${CMAKE_COMMAND} -E copy cpython.sh bench-cpython)
else()
  string(APPEND manifest "absent cpython=python3\n")
endif()

# The allocator alone. The archive takes its pages from jemalloc, and the shared library from the
# kernel. calloc and realloc are one program, under the name that suits the workload.
set(blocks_sources blocks/main.c blocks/patterns.c blocks/sizes.c)
bench_worker(blocks-arcrt blocks/arcrt ${blocks_sources} blocks/arcrt/descriptors.c)
target_link_libraries(bench-blocks-arcrt PRIVATE arcrt::release_static)
bench_worker(blocks-arcrt-shared blocks/arcrt ${blocks_sources} blocks/arcrt/descriptors.c)
target_link_libraries(bench-blocks-arcrt-shared PRIVATE arcrt::release)
bench_worker(calloc blocks/calloc ${blocks_sources})
bench_worker(realloc blocks/calloc ${blocks_sources})

bench_worker(malloc c/malloc ${c_sources})
bench_worker(shared_ptr cxx/shared_ptr ${cxx_sources} cxx/shared_ptr/sharing.cpp)
# bench/run --against builds these workloads on older runtimes too.
if(EXISTS ${PROJECT_SOURCE_DIR}/include/arcrt.hpp)
  bench_worker(arcrt-cxx cxx/arcrt ${cxx_sources})
  target_link_libraries(bench-arcrt-cxx PRIVATE arcrt::release_static)
endif()

bench_worker(classes cxx/arcrt cxx/classes.cpp)
target_link_libraries(bench-classes PRIVATE arcrt::release_static)
bench_worker(classes-std cxx/shared_ptr cxx/classes.cpp)
target_compile_definitions(bench-classes-std PRIVATE BENCH_SHARED_PTR)

# The same two from clang++. The build's own compiler links them.
find_program(BENCH_CLANGXX clang++)
foreach(name IN ITEMS classes classes-std)
  if(NOT BENCH_CLANGXX)
    string(APPEND manifest "absent ${name}-clang=clang\n")
    continue()
  endif()
  add_custom_command(OUTPUT ${name}-clang.o
    COMMAND ${BENCH_CLANGXX} -std=c++20 -O2 -DNDEBUG -fPIE -MD -MF ${name}-clang.d
            -D$<IF:$<STREQUAL:${name},classes>,BENCH_ARCRT,BENCH_SHARED_PTR>
            -I${CMAKE_CURRENT_SOURCE_DIR}/harness -I${PROJECT_SOURCE_DIR}/include
            -c ${CMAKE_CURRENT_SOURCE_DIR}/cxx/classes.cpp -o ${name}-clang.o
    DEPFILE ${name}-clang.d VERBATIM)
  bench_worker(${name}-clang cxx/arcrt ${name}-clang.o)
  set_target_properties(bench-${name}-clang PROPERTIES LINKER_LANGUAGE CXX)
  if(name STREQUAL classes)
    target_link_libraries(bench-${name}-clang PRIVATE arcrt::release_static)
  endif()
endforeach()

set(CMAKE_REQUIRED_FLAGS -fsanitize=address)
check_c_source_compiles("int main(void) { return 0; }" BENCH_HAS_ASAN)
if(BENCH_HAS_ASAN)
  bench_worker(malloc-asan c/malloc ${c_sources})
  target_compile_options(bench-malloc-asan PRIVATE -fsanitize=address -fno-omit-frame-pointer)
  target_link_options(bench-malloc-asan PRIVATE -fsanitize=address)
else()
  string(APPEND manifest "absent malloc-asan=the compiler's AddressSanitizer runtime\n")
endif()

set(CMAKE_REQUIRED_FLAGS -fsanitize=leak)
check_c_source_compiles("int main(void) { return 0; }" BENCH_HAS_LSAN)
if(BENCH_HAS_LSAN)
  bench_worker(arcrt-lsan c/arcrt)
  target_link_libraries(bench-arcrt-lsan PRIVATE bench_arcrt arcrt::release)
  target_link_options(bench-arcrt-lsan PRIVATE -fsanitize=leak)
else()
  string(APPEND manifest "absent arcrt-lsan=the compiler's LeakSanitizer runtime\n")
endif()

find_package(Boost QUIET)
if(Boost_FOUND)
  bench_worker(intrusive_ptr cxx/intrusive_ptr ${cxx_sources})
  target_link_libraries(bench-intrusive_ptr PRIVATE Boost::headers)
  # gcc 12 cannot see that a count of two survives one release, and warns inside Boost.
  if(CMAKE_CXX_COMPILER_ID STREQUAL GNU AND CMAKE_CXX_COMPILER_VERSION VERSION_GREATER_EQUAL 12)
    target_compile_options(bench-intrusive_ptr PRIVATE -Wno-use-after-free)
  endif()
  string(APPEND manifest "tool Boost=${Boost_VERSION_STRING}\n")
else()
  string(APPEND manifest "absent intrusive_ptr=libboost-dev\n")
endif()

find_package(PkgConfig QUIET)
if(PKG_CONFIG_FOUND)
  pkg_check_modules(BENCH_GOBJECT QUIET IMPORTED_TARGET gobject-2.0>=2.70)
endif()
if(BENCH_GOBJECT_FOUND)
  bench_worker(gobject c/gobject ${thread_safe_sources} c/gobject/model.c)
  target_compile_definitions(bench-gobject PRIVATE G_DISABLE_CAST_CHECKS G_DISABLE_ASSERT)
  target_link_libraries(bench-gobject PRIVATE PkgConfig::BENCH_GOBJECT)
  string(APPEND manifest "tool GLib=${BENCH_GOBJECT_VERSION}\n")
else()
  string(APPEND manifest "absent gobject=libglib2.0-dev\n")
endif()

find_program(BENCH_RUSTC rustc)
if(BENCH_RUSTC)
  execute_process(COMMAND ${BENCH_RUSTC} --version OUTPUT_VARIABLE rust_version)
  string(REGEX MATCH "[0-9]+\\.[0-9.]+" rust_version "${rust_version}")
  string(APPEND manifest "tool rustc=${rust_version}\n")
  file(GLOB rust_sources CONFIGURE_DEPENDS rust/*.rs)
  set(rust_workers rc arc)
  set(rust_counts plain atomic)
  foreach(name count IN ZIP_LISTS rust_workers rust_counts)
    # The output is a stamp, since Ninja refuses a file that is named like a target.
    set(program ${CMAKE_CURRENT_BINARY_DIR}/bench-${name})
    add_custom_command(OUTPUT ${program}.stamp
      COMMAND ${BENCH_RUSTC} -O --edition 2021 -C codegen-units=1 -C panic=abort --cfg ${count}
              -L $<TARGET_FILE_DIR:bench_harness> -l static=bench_harness -o ${program}
              ${CMAKE_CURRENT_SOURCE_DIR}/rust/main.rs
      COMMAND ${CMAKE_COMMAND} -E touch ${program}.stamp
      DEPENDS ${rust_sources} bench_harness VERBATIM)
    add_custom_target(bench-${name} ALL DEPENDS ${program}.stamp)
  endforeach()
else()
  string(APPEND manifest "absent rc=rustc\nabsent arc=rustc\n")
endif()

foreach(allocator IN ITEMS jemalloc mimalloc)
  find_library(BENCH_${allocator} lib${allocator}.so)
  if(BENCH_${allocator})
    string(APPEND manifest "allocator ${allocator}=${BENCH_${allocator}}\n")
  else()
    string(APPEND manifest "absent ${allocator}=lib${allocator}-dev\n")
  endif()
endforeach()

file(WRITE ${CMAKE_CURRENT_BINARY_DIR}/manifest.txt "${manifest}")
