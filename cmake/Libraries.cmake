# The two profiles, each static and shared. Nothing here changes a parent project's flags.

include(${CMAKE_CURRENT_LIST_DIR}/Archive.cmake)

add_compile_options(-Wall -Wextra "$<$<BOOL:${ARCRT_WERROR}>:-Werror>")
if(ARCRT_SANITIZE)
  add_compile_options(-fsanitize=${ARCRT_SANITIZE} -fno-sanitize-recover=all -fno-omit-frame-pointer)
  add_link_options(-fsanitize=${ARCRT_SANITIZE})
  # TSan calls this file's sigaction while it starts, before instrumented code can run.
  set_source_files_properties(${PROJECT_SOURCE_DIR}/diag/os/linux/termination.c
                              PROPERTIES COMPILE_OPTIONS -fno-sanitize=thread)
endif()

# Only this file depends on the option, so builds that differ in it can share the others.
if(ARCRT_JEMALLOC)
  set_source_files_properties(${PROJECT_SOURCE_DIR}/arc/heap/source.c
                              PROPERTIES COMPILE_DEFINITIONS ARC_JEMALLOC=1)
endif()

if(ARCRT_LIBDW)
  arcrt_sources(ARCRT_DEBUG_SOURCES APPEND diag/symbols/libdw/*.c)
elseif(ARCRT_ELF)
  arcrt_sources(ARCRT_DEBUG_SOURCES APPEND diag/symbols/elf/*.c)
endif()

# arcrt_add_objects(<target> <release|debug> [definitions...]): the runtime, compiled once.
function(arcrt_add_objects target profile)
  string(TOUPPER ${profile} upper)
  set(sources ${ARCRT_${upper}_SOURCES})
  # As one file, Release is a fifth smaller, and its internal names are local. Install.cmake makes it.
  if(ARCRT_WASI AND target STREQUAL "arcrt_release_objects")
    set(sources ${PROJECT_BINARY_DIR}/single/arcrt.c)
  endif()
  add_library(${target} OBJECT ${sources})
  set_target_properties(${target} PROPERTIES C_STANDARD 11 C_EXTENSIONS ON
                        C_VISIBILITY_PRESET hidden POSITION_INDEPENDENT_CODE ${ARCRT_ELF})
  target_include_directories(${target} PRIVATE ${PROJECT_SOURCE_DIR} ${PROJECT_SOURCE_DIR}/include)
  target_compile_definitions(${target} PRIVATE ${ARCRT_PLATFORM_DEFINITIONS} ${ARGN})
  target_compile_options(${target} PRIVATE ${ARCRT_PLATFORM_OPTIONS})
  target_compile_options(${target} PRIVATE -Wmissing-prototypes -Wstrict-prototypes -Wshadow
                         $<$<BOOL:${ARCRT_ELF}>:-fno-semantic-interposition>
                         -ffile-prefix-map=${PROJECT_SOURCE_DIR}=.
                         -ffile-prefix-map=${PROJECT_BINARY_DIR}=.)
  if(profile STREQUAL "debug")
    target_compile_definitions(${target} PRIVATE ARC_DEBUG=1
                               $<$<BOOL:${ARCRT_GLIBC}>:ARC_IMPL_STATIC_TLS=1>)
    target_include_directories(${target} SYSTEM PRIVATE ${ARCRT_LIBDW_INCLUDES})
  endif()
endfunction()

# arcrt_add_library(<target> <STATIC|SHARED> <release|debug> <objects> [UNSEALED])
# An UNSEALED archive leaves the internal names global, for tests. Where there are no shared
# libraries, a SHARED target stands for the archive <target>_static.
function(arcrt_add_library target kind profile objects)
  if(kind STREQUAL "SHARED" AND NOT ARCRT_SHARED)
    add_library(${target} INTERFACE)
    target_link_libraries(${target} INTERFACE ${target}_static)
    return()
  endif()
  set(files $<TARGET_OBJECTS:${objects}>)
  if(kind STREQUAL "STATIC" AND NOT "UNSEALED" IN_LIST ARGN)
    arcrt_seal_objects(files ${objects})
  endif()
  add_library(${target} ${kind} ${files})
  set_target_properties(${target} PROPERTIES LINKER_LANGUAGE C)
  target_include_directories(${target} PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>
                             $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
  target_link_libraries(${target} PUBLIC ${ARCRT_THREAD_LIBRARY})
  target_link_options(${target} PUBLIC ${ARCRT_PROGRAM_FLAGS})
  if(profile STREQUAL "debug")
    target_link_libraries(${target} PRIVATE ${ARCRT_LIBDW_LIBRARIES})
  elseif(ARCRT_JEMALLOC AND kind STREQUAL "STATIC")
    # Only an executable can safely make jemalloc the process's malloc.
    target_link_libraries(${target} INTERFACE
        "$<$<STREQUAL:$<TARGET_PROPERTY:TYPE>,EXECUTABLE>:${ARCRT_JEMALLOC_LIBRARY}>")
  endif()
  if(kind STREQUAL "SHARED")
    target_link_options(${target} PRIVATE ${ARCRT_STAY_LOADED} LINKER:-Bsymbolic-functions)
    set_target_properties(${target} PROPERTIES VERSION ${PROJECT_VERSION}
                          SOVERSION ${PROJECT_VERSION_MAJOR})
    if(profile STREQUAL "release" AND ARCRT_GLIBC)
      target_sources(${target} PRIVATE ${PROJECT_SOURCE_DIR}/cmake/static_tls.c)
      target_compile_options(${target} PRIVATE -ffile-prefix-map=${PROJECT_SOURCE_DIR}=.
                             -ffile-prefix-map=${PROJECT_BINARY_DIR}=.)
    endif()
  elseif(profile STREQUAL "debug")
    # Debug's signal handlers and its report at exit need its code to the end.
    target_link_options(${target} INTERFACE ${ARCRT_STAY_LOADED})
  endif()
endfunction()

foreach(profile IN LISTS ARCRT_PROFILES)
  arcrt_add_objects(arcrt_${profile}_objects ${profile})
  arcrt_add_library(arcrt_${profile} SHARED ${profile} arcrt_${profile}_objects)
  arcrt_add_library(arcrt_${profile}_static STATIC ${profile} arcrt_${profile}_objects)
  add_library(arcrt::${profile} ALIAS arcrt_${profile})
  add_library(arcrt::${profile}_static ALIAS arcrt_${profile}_static)
endforeach()
set_target_properties(arcrt_release arcrt_release_static PROPERTIES OUTPUT_NAME arcrt)

add_library(arcrt_arcrt INTERFACE)
if(TARGET arcrt_debug)
  set_target_properties(arcrt_debug arcrt_debug_static PROPERTIES OUTPUT_NAME arcrt-debug)
  target_link_libraries(arcrt_arcrt INTERFACE $<IF:$<CONFIG:Debug>,arcrt::debug,arcrt::release>)
else()
  target_link_libraries(arcrt_arcrt INTERFACE arcrt::release)
endif()
add_library(arcrt::arcrt ALIAS arcrt_arcrt)

# Release, in a process whose malloc is jemalloc. The program may never name malloc itself.
if(ARCRT_JEMALLOC)
  add_library(arcrt_jemalloc INTERFACE)
  target_link_libraries(arcrt_jemalloc INTERFACE arcrt::release
                        "-Wl,--push-state,--no-as-needed,${ARCRT_JEMALLOC_LIBRARY},--pop-state")
  add_library(arcrt::jemalloc ALIAS arcrt_jemalloc)
endif()
