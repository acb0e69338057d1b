# The runtime's files. ARCRT_<PLATFORM>_RELEASE_SOURCES and ARCRT_<PLATFORM>_DEBUG_SOURCES each have
# all of a profile, as absolute paths, whatever the target of this build is. Libraries.cmake adds
# Debug's reader of symbols.

# arcrt_sources(<variable> <APPEND|REMOVE_ITEM> <patterns from the top of the tree...>)
function(arcrt_sources variable operation)
  list(TRANSFORM ARGN PREPEND ${PROJECT_SOURCE_DIR}/)
  if(NOT CMAKE_SCRIPT_MODE_FILE)
    list(PREPEND ARGN CONFIGURE_DEPENDS)
  endif()
  file(GLOB files ${ARGN})
  list(${operation} ${variable} ${files})
  set(${variable} ${${variable}} PARENT_SCOPE)
endfunction()

# ---- Every platform ----

set(common_release "")
arcrt_sources(common_release APPEND arc/*/*.c weak/*/*.c diag/run/unavailable.c)
set(common_debug "")
arcrt_sources(common_debug APPEND arc/*/*.c weak/*/*.c diag/*/*.c)
arcrt_sources(common_debug REMOVE_ITEM diag/cli/*.c diag/run/unavailable.c diag/run/foreign.c
              diag/capture/release_set.c diag/capture/each_object.c)

# ---- Linux ----

set(ARCRT_LINUX_DEBUG_SOURCES ${common_debug})
arcrt_sources(ARCRT_LINUX_DEBUG_SOURCES APPEND arc/os/linux/*.c diag/os/linux/*.c)

set(ARCRT_LINUX_RELEASE_SOURCES ${common_release})
arcrt_sources(ARCRT_LINUX_RELEASE_SOURCES APPEND arc/os/linux/*.c diag/run/foreign.c)

# What a snapshot needs, and so Release has too. None of it runs until a snapshot is asked for.
arcrt_sources(ARCRT_LINUX_RELEASE_SOURCES APPEND diag/support/arena.c diag/support/map.c
    diag/snapshot/snapshot.c diag/snapshot/save.c diag/track/probe.c diag/capture/*.c
    diag/run/snapshot.c)
arcrt_sources(ARCRT_LINUX_RELEASE_SOURCES REMOVE_ITEM diag/capture/debug_set.c)
foreach(name IN ITEMS allocators channel copy elf epoll guard malloc_glibc malloc_jemalloc
                      malloc_musl mappings memory own_pages procfs room roots stop thread_stacks threads
                      tracer)
  arcrt_sources(ARCRT_LINUX_RELEASE_SOURCES APPEND diag/os/linux/${name}.c)
endforeach()

# ---- WASI ----

set(ARCRT_WASI_RELEASE_SOURCES ${common_release})
arcrt_sources(ARCRT_WASI_RELEASE_SOURCES APPEND arc/os/wasi/*.c diag/os/wasi/no_snapshot.c)

# Debug does without all that needs a frozen copy of the process, and is told its sites.
set(ARCRT_WASI_DEBUG_SOURCES ${common_debug})
arcrt_sources(ARCRT_WASI_DEBUG_SOURCES REMOVE_ITEM diag/symbols/*.c diag/run/snapshot.c
    diag/capture/each_block.c diag/capture/hidden_edges.c diag/capture/holder_rows.c
    diag/capture/frozen.c diag/capture/globals.c diag/capture/runtime.c diag/capture/scan.c
    diag/snapshot/damage.c diag/snapshot/load.c diag/snapshot/save.c)
arcrt_sources(ARCRT_WASI_DEBUG_SOURCES APPEND arc/os/wasi/*.c diag/os/wasi/*.c
              diag/symbols/told/*.c)

# WASI has a compact heap in place of the paged one.
foreach(sources IN ITEMS ARCRT_WASI_RELEASE_SOURCES ARCRT_WASI_DEBUG_SOURCES)
  arcrt_sources(${sources} REMOVE_ITEM arc/heap/arena.c arc/heap/area_map.c arc/heap/cache.c
                arc/heap/page.c arc/heap/pool.c arc/heap/reserve.c)
  arcrt_sources(${sources} APPEND arc/heap/compact/*.c)
endforeach()
