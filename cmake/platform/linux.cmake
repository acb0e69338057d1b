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
