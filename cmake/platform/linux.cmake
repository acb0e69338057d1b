# Linux, with glibc or musl. ../Platform.cmake says what this file sets.

set(shared ON)
if(" ${CMAKE_C_FLAGS} ${CMAKE_EXE_LINKER_FLAGS} " MATCHES " -static(-pie)? ")
  set(shared OFF)
endif()
option(ARCRT_SHARED "Build the shared libraries as well as the archives" ${shared})
set(ARCRT_PROCESSES ON)
set(ARCRT_ELF ON)
find_package(Threads REQUIRED)
set(ARCRT_THREAD_LIBRARY Threads::Threads)
set(ARCRT_THREAD_FLAGS -pthread)
set(ARCRT_STAY_LOADED -Wl,-z,nodelete)
set(ARCRT_PLATFORM_DEFINITIONS _GNU_SOURCE)
# gcc pads the targets of jumps, which adds 5% to the size of the code.
set(ARCRT_PLATFORM_OPTIONS $<$<C_COMPILER_ID:GNU>:-fno-align-jumps>)
if(CMAKE_SIZEOF_VOID_P EQUAL 4)
  # Otherwise stat fails for a large inode number, and /proc/PID/mem cannot be read past 2 GiB.
  list(APPEND ARCRT_PLATFORM_DEFINITIONS _FILE_OFFSET_BITS=64)
endif()

include(CheckSymbolExists)
set(CMAKE_REQUIRED_QUIET ON)
check_symbol_exists(__GLIBC__ limits.h ARCRT_GLIBC)
unset(CMAKE_REQUIRED_QUIET)
if(NOT ARCRT_GLIBC)
  # musl-gcc leaves out the index of frame descriptions, by which Debug walks the stack.
  set(ARCRT_PROGRAM_FLAGS -Wl,--eh-frame-hdr)
endif()
