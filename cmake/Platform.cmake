# Chooses the folder of arc/os that this target uses, and includes its file in platform/. That sets:
#
#   ARCRT_SHARED            whether shared libraries are built
#   ARCRT_PROCESSES         whether there are processes, which arc-leaks and many tests need
#   ARCRT_ELF               whether object files are ELF, which sealed archives and the adapter need
#   ARCRT_THREAD_LIBRARY    the target to link for threads, or nothing
#   ARCRT_THREAD_FLAGS      the same, for pkg-config
#   ARCRT_STAY_LOADED       the linker's flag that keeps a module from being unloaded, or nothing
#   ARCRT_PROGRAM_FLAGS     the linker's flags for whatever uses arcrt, or nothing
#   ARCRT_PLATFORM_DEFINITIONS, ARCRT_PLATFORM_OPTIONS   what the runtime is compiled with

include(${CMAKE_CURRENT_LIST_DIR}/Sources.cmake)

# CMake may not know that the compiler's target is WASI, so the compiler is asked.
function(arcrt_detect_wasi)
  include(CheckSymbolExists)
  set(CMAKE_TRY_COMPILE_TARGET_TYPE STATIC_LIBRARY)
  set(CMAKE_REQUIRED_QUIET ON)
  check_symbol_exists(__wasi__ stddef.h ARCRT_WASI)
endfunction()
arcrt_detect_wasi()

string(TOLOWER ${CMAKE_SYSTEM_NAME} ARCRT_PLATFORM)
if(ARCRT_WASI)
  set(ARCRT_PLATFORM wasi)
endif()
if(NOT EXISTS ${CMAKE_CURRENT_LIST_DIR}/platform/${ARCRT_PLATFORM}.cmake)
  message(FATAL_ERROR "arcrt has not been ported to ${CMAKE_SYSTEM_NAME}; see docs/install.md")
endif()
include(${CMAKE_CURRENT_LIST_DIR}/platform/${ARCRT_PLATFORM}.cmake)

string(TOUPPER ${ARCRT_PLATFORM} upper)
set(ARCRT_RELEASE_SOURCES ${ARCRT_${upper}_RELEASE_SOURCES})
set(ARCRT_DEBUG_SOURCES ${ARCRT_${upper}_DEBUG_SOURCES})
