# The two profiles, each static and shared. Nothing here changes a parent project's flags.

find_package(Threads REQUIRED)
include(${CMAKE_CURRENT_LIST_DIR}/Archive.cmake)

function(arcrt_require variable library header debian_package)
  find_library(${variable}_LIBRARY ${library})
  find_path(${variable}_INCLUDE_DIR ${header})
  if(NOT ${variable}_LIBRARY OR NOT ${variable}_INCLUDE_DIR)
    message(FATAL_ERROR "arcrt needs lib${library} and ${header} (Debian: ${debian_package})")
  endif()
endfunction()

if(ARCRT_JEMALLOC)
  arcrt_require(ARCRT_JEMALLOC jemalloc jemalloc/jemalloc.h libjemalloc-dev)
endif()
arcrt_require(ARCRT_DW dw elfutils/libdwfl.h libdw-dev)
arcrt_require(ARCRT_ELF elf gelf.h libelf-dev)

add_compile_options(-Wall -Wextra "$<$<BOOL:${ARCRT_WERROR}>:-Werror>")
if(ARCRT_SANITIZE)
  add_compile_options(-fsanitize=${ARCRT_SANITIZE} -fno-sanitize-recover=all -fno-omit-frame-pointer)
  add_link_options(-fsanitize=${ARCRT_SANITIZE})
  # TSan calls this file's sigaction while it starts, before instrumented code can run.
  set_source_files_properties(${PROJECT_SOURCE_DIR}/arc/os/linux/inspect/termination.c
                              PROPERTIES COMPILE_OPTIONS -fno-sanitize=thread)
endif()

file(GLOB ARCRT_CORE_SOURCES CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/arc/*/*.c
     ${PROJECT_SOURCE_DIR}/arc/os/linux/*.c ${PROJECT_SOURCE_DIR}/weak/*.c)
file(GLOB ARCRT_DEBUG_SOURCES CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/diag/*/*.c
     ${PROJECT_SOURCE_DIR}/arc/os/linux/inspect/*.c)
file(GLOB cli_sources ${PROJECT_SOURCE_DIR}/diag/cli/*.c)
set(ARCRT_RELEASE_SOURCES diag/run/unavailable.c diag/capture/release_set.c)
list(TRANSFORM ARCRT_RELEASE_SOURCES PREPEND ${PROJECT_SOURCE_DIR}/)
list(REMOVE_ITEM ARCRT_DEBUG_SOURCES ${ARCRT_RELEASE_SOURCES} ${cli_sources})

# What a snapshot needs, and so Release has too. None of it runs until a snapshot is asked for.
set(snapshot_sources
    diag/support/arena.c diag/support/map.c diag/snapshot/snapshot.c diag/snapshot/save.c
    diag/track/probe.c diag/capture/capture.c diag/capture/directory.c diag/capture/frozen.c
    diag/capture/owned.c diag/capture/pairs.c diag/capture/scan.c diag/capture/whole.c
    diag/capture/entry.c
    diag/snapshot/load.c diag/snapshot/damage.c diag/run/snapshot.c)
foreach(name IN ITEMS attach copy guard malloc_heap memory stop room survey variables)
  list(APPEND snapshot_sources arc/os/linux/inspect/${name}.c)
endforeach()
list(TRANSFORM snapshot_sources PREPEND ${PROJECT_SOURCE_DIR}/)
list(APPEND ARCRT_RELEASE_SOURCES ${snapshot_sources})

# arcrt_add_objects(<target> <release|debug> [definitions...]): the runtime, compiled once.
function(arcrt_add_objects target profile)
  string(TOUPPER ${profile} upper)
  add_library(${target} OBJECT ${ARCRT_CORE_SOURCES} ${ARCRT_${upper}_SOURCES})
  set_target_properties(${target} PROPERTIES C_STANDARD 11 C_EXTENSIONS ON
                        C_VISIBILITY_PRESET hidden POSITION_INDEPENDENT_CODE ON)
  target_include_directories(${target} PRIVATE ${PROJECT_SOURCE_DIR} ${PROJECT_SOURCE_DIR}/include)
  target_compile_definitions(${target} PRIVATE _GNU_SOURCE ${ARGN})
  target_compile_options(${target} PRIVATE -Wmissing-prototypes -Wstrict-prototypes -Wshadow
                         -fno-semantic-interposition -ffile-prefix-map=${PROJECT_SOURCE_DIR}=.
                         -ffile-prefix-map=${PROJECT_BINARY_DIR}=.)
  if(profile STREQUAL "debug")
    target_compile_definitions(${target} PRIVATE ARC_DEBUG=1)
    target_include_directories(${target} SYSTEM PRIVATE ${ARCRT_DW_INCLUDE_DIR})
  endif()
  if(ARCRT_JEMALLOC)
    target_compile_definitions(${target} PRIVATE ARC_JEMALLOC=1)
  endif()
endfunction()

# arcrt_add_library(<target> <STATIC|SHARED> <release|debug> <objects> [UNSEALED])
# An UNSEALED archive leaves the internal names global, for tests.
function(arcrt_add_library target kind profile objects)
  set(files $<TARGET_OBJECTS:${objects}>)
  if(kind STREQUAL "STATIC" AND NOT "UNSEALED" IN_LIST ARGN)
    arcrt_seal_objects(files ${objects})
  endif()
  add_library(${target} ${kind} ${files})
  set_target_properties(${target} PROPERTIES LINKER_LANGUAGE C)
  target_include_directories(${target} PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>
                             $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
  target_link_libraries(${target} PUBLIC Threads::Threads)
  if(profile STREQUAL "debug")
    target_link_libraries(${target} PRIVATE ${ARCRT_DW_LIBRARY} ${ARCRT_ELF_LIBRARY})
  elseif(ARCRT_JEMALLOC AND kind STREQUAL "STATIC")
    # Only an executable can safely make jemalloc the process's malloc.
    target_link_libraries(${target} INTERFACE
        "$<$<STREQUAL:$<TARGET_PROPERTY:TYPE>,EXECUTABLE>:${ARCRT_JEMALLOC_LIBRARY}>")
  endif()
  # Thread-exit and exit handlers point into this code, so whatever holds it must stay loaded.
  if(kind STREQUAL "SHARED")
    target_link_options(${target} PRIVATE LINKER:-z,nodelete LINKER:-Bsymbolic-functions)
    set_target_properties(${target} PROPERTIES VERSION ${PROJECT_VERSION}
                          SOVERSION ${PROJECT_VERSION_MAJOR})
  else()
    target_link_options(${target} INTERFACE LINKER:-z,nodelete)
  endif()
endfunction()

foreach(profile IN ITEMS release debug)
  arcrt_add_objects(arcrt_${profile}_objects ${profile})
  arcrt_add_library(arcrt_${profile} SHARED ${profile} arcrt_${profile}_objects)
  arcrt_add_library(arcrt_${profile}_static STATIC ${profile} arcrt_${profile}_objects)
  add_library(arcrt::${profile} ALIAS arcrt_${profile})
  add_library(arcrt::${profile}_static ALIAS arcrt_${profile}_static)
endforeach()
set_target_properties(arcrt_release arcrt_release_static PROPERTIES OUTPUT_NAME arcrt)
set_target_properties(arcrt_debug arcrt_debug_static PROPERTIES OUTPUT_NAME arcrt-debug)

add_library(arcrt_arcrt INTERFACE)
target_link_libraries(arcrt_arcrt INTERFACE $<IF:$<CONFIG:Debug>,arcrt::debug,arcrt::release>)
add_library(arcrt::arcrt ALIAS arcrt_arcrt)

# Release, in a process whose malloc is jemalloc. The program may never name malloc itself.
if(ARCRT_JEMALLOC)
  add_library(arcrt_jemalloc INTERFACE)
  target_link_libraries(arcrt_jemalloc INTERFACE arcrt::release
                        "-Wl,--push-state,--no-as-needed,${ARCRT_JEMALLOC_LIBRARY},--pop-state")
  add_library(arcrt::jemalloc ALIAS arcrt_jemalloc)
endif()
