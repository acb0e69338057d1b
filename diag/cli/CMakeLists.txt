if(NOT ARCRT_PROCESSES)
  return()
endif()

file(GLOB sources CONFIGURE_DEPENDS *.c ../support/*.c ../snapshot/*.c ../analysis/*.c ../report/*.c)
if(ARCRT_LIBDW)
  file(GLOB symbolizer CONFIGURE_DEPENDS ../symbols/*.c ../symbols/libdw/*.c)
else()
  file(GLOB symbolizer CONFIGURE_DEPENDS ../symbols/*.c ../symbols/elf/*.c)
endif()
file(GLOB attaching CONFIGURE_DEPENDS attach/*.c)
if(NOT ARCRT_JANSSON)
  list(FILTER sources EXCLUDE REGEX "/cli/(merge|merged|read_report)\\.c$")
endif()
add_executable(arc-leaks ${sources} ${symbolizer} ${attaching})
target_include_directories(arc-leaks SYSTEM PRIVATE ${ARCRT_JANSSON_INCLUDES} ${ARCRT_LIBDW_INCLUDES})
target_link_libraries(arc-leaks PRIVATE ${ARCRT_JANSSON_LIBRARIES} ${ARCRT_LIBDW_LIBRARIES})
target_include_directories(arc-leaks PRIVATE ${PROJECT_SOURCE_DIR} ${PROJECT_SOURCE_DIR}/include)
set_target_properties(arc-leaks PROPERTIES C_STANDARD 11 C_EXTENSIONS ON
                      RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})

# Without shared libraries, the program can still read snapshots and look into a process.
set(debug_library libarcrt-debug.so.${PROJECT_VERSION_MAJOR})
add_dependencies(arc-leaks arcrt_debug)

# The program finds the library from its own place, so that an installation can be moved.
file(RELATIVE_PATH bin_to_lib ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR})
target_compile_definitions(arc-leaks PRIVATE ${ARCRT_PLATFORM_DEFINITIONS}
                           BIN_TO_LIB="${bin_to_lib}"
                           DEBUG_LIBRARY="${debug_library}" HAS_JANSSON=$<BOOL:${ARCRT_JANSSON}>)
target_compile_options(arc-leaks PRIVATE -Wmissing-prototypes -Wshadow
                       -ffile-prefix-map=${PROJECT_SOURCE_DIR}=.
                       -ffile-prefix-map=${PROJECT_BINARY_DIR}=.)

install(TARGETS arc-leaks RUNTIME DESTINATION ${CMAKE_INSTALL_BINDIR})
install(FILES arc-leaks.1 DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
