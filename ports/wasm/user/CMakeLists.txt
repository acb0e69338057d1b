# A user's project for wasm32-wasi, on an installed arcrt.
cmake_minimum_required(VERSION 3.21)
project(user C)
find_package(arcrt REQUIRED)
foreach(profile IN ITEMS release debug)
  add_executable(limits_${profile} ../limits.c)
  target_link_libraries(limits_${profile} PRIVATE arcrt::${profile})
  target_link_options(limits_${profile} PRIVATE LINKER:--max-memory=134217728)
endforeach()
