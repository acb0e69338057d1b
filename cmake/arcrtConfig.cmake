# find_package(arcrt) gives the shared libraries arcrt::release and arcrt::debug, the archives
# arcrt::release_static and arcrt::debug_static, and arcrt::arcrt, which is arcrt::debug in a Debug
# configuration and arcrt::release in any other. For executables, arcrt::jemalloc is arcrt::release
# with jemalloc as the malloc of the whole program, if arcrt was built with jemalloc. In a build
# without shared libraries, arcrt::release and arcrt::debug are the archives.

include(CMakeFindDependencyMacro)
if(NOT "@ARCRT_THREAD_LIBRARY@" STREQUAL "")
  find_dependency(Threads)
endif()
include("${CMAKE_CURRENT_LIST_DIR}/arcrtTargets.cmake")
