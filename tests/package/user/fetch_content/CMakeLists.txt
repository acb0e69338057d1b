cmake_minimum_required(VERSION 3.21)
project(user C CXX)
include(CTest) # BUILD_TESTING is on here, and must not turn on arcrt's tests

if(URL)
  include(FetchContent)
  FetchContent_Declare(arcrt GIT_REPOSITORY ${URL} GIT_TAG main)
  FetchContent_MakeAvailable(arcrt)
  include(../programs.cmake)
endif()

# Built with or without arcrt in the project, this must get the same command.
add_library(bystander OBJECT ../malloc_owner.c)
