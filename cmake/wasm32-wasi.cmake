# A toolchain file for wasm32-wasi: cmake --toolchain cmake/wasm32-wasi.cmake
# Debian's packages need nothing more. For another clang, set CMAKE_C_COMPILER and CMAKE_SYSROOT.

set(CMAKE_SYSTEM_NAME Generic)
set(CMAKE_SYSTEM_PROCESSOR wasm32)
if(NOT CMAKE_C_COMPILER)
  set(CMAKE_C_COMPILER clang)
endif()
set(CMAKE_C_COMPILER_TARGET wasm32-wasi)
set(CMAKE_EXECUTABLE_SUFFIX_C .wasm)
