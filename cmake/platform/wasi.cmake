# WebAssembly with WASI: one thread, and archives only. ../Platform.cmake says what this file sets.

set(ARCRT_SHARED OFF)
set(ARCRT_PROCESSES OFF)
set(ARCRT_ELF OFF)
set(ARCRT_THREAD_LIBRARY "")
set(ARCRT_THREAD_FLAGS "")
set(ARCRT_STAY_LOADED "")
set(ARCRT_PLATFORM_DEFINITIONS _GNU_SOURCE)

# The linker needs an index in each archive, and GNU ar makes none of WebAssembly's symbols.
execute_process(COMMAND ${CMAKE_AR} --version OUTPUT_VARIABLE archiver ERROR_QUIET)
if(archiver MATCHES "^GNU ar")
  message(FATAL_ERROR "arcrt: ${CMAKE_AR} cannot index WebAssembly's object files. Set CMAKE_AR "
                      "and CMAKE_RANLIB to llvm-ar and llvm-ranlib (Debian: llvm)")
endif()

# A module is downloaded, and the engine optimizes it again. The program's own inline code keeps the
# program's flags.
set(ARCRT_PLATFORM_OPTIONS $<$<NOT:$<CONFIG:Debug>>:-Oz>)
