# find_package(arcrt) gives the shared libraries arcrt::release and arcrt::debug, the archives
# arcrt::release_static and arcrt::debug_static, and arcrt::arcrt, which is arcrt::debug in a Debug
# configuration and arcrt::release in any other. For executables, arcrt::jemalloc is arcrt::release
# with jemalloc as the malloc of the whole program.

include(CMakeFindDependencyMacro)
find_dependency(Threads)
include("${CMAKE_CURRENT_LIST_DIR}/arcrtTargets.cmake")
