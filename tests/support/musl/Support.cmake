# Gives the tests what musl and musl-gcc lack. The libraries never see these files.
set(ARCRT_TEST_LIBC_SOURCES ${CMAKE_CURRENT_LIST_DIR}/missing.c)
target_sources(arcrt_test_support PRIVATE ${ARCRT_TEST_LIBC_SOURCES})
add_compile_options("SHELL:-idirafter ${CMAKE_CURRENT_LIST_DIR}")
add_link_options(${ARCRT_PROGRAM_FLAGS})
