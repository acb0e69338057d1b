if(NOT ARCRT_PROCESSES OR NOT TARGET arcrt_debug)
  return()
endif()

file(GLOB sources CONFIGURE_DEPENDS *.c ../support/*.c ../snapshot/*.c ../analysis/*.c ../report/*.c)
if(ARCRT_LIBDW)
  file(GLOB symbolizer CONFIGURE_DEPENDS ../symbols/*.c ../symbols/libdw/*.c)
else()
  file(GLOB symbolizer CONFIGURE_DEPENDS ../symbols/*.c ../symbols/elf/*.c)
endif()
file(GLOB outside CONFIGURE_DEPENDS outside/*.c)
list(APPEND outside ../capture/globals.c ../os/linux/elf.c ../os/linux/epoll.c
     ../os/linux/mappings.c ../os/linux/procfs.c ../os/linux/tracer.c)
if(NOT ARCRT_JANSSON)
  list(FILTER sources EXCLUDE REGEX "/cli/(merge|merged|read_report)\\.c$")
endif()
set(own_options -Wmissing-prototypes -Wshadow -ffile-prefix-map=${PROJECT_SOURCE_DIR}=.
    -ffile-prefix-map=${PROJECT_BINARY_DIR}=.)
add_executable(arc-leaks ${sources} ${symbolizer} ${outside})
target_include_directories(arc-leaks SYSTEM PRIVATE ${ARCRT_JANSSON_INCLUDES} ${ARCRT_LIBDW_INCLUDES})
target_link_libraries(arc-leaks PRIVATE ${ARCRT_JANSSON_LIBRARIES} ${ARCRT_LIBDW_LIBRARIES}
                      ${ARCRT_THREAD_LIBRARY})
target_include_directories(arc-leaks PRIVATE ${PROJECT_SOURCE_DIR} ${PROJECT_SOURCE_DIR}/include)
set_target_properties(arc-leaks PROPERTIES C_STANDARD 11 C_EXTENSIONS ON
                      RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})

# Without shared libraries, the program can still read snapshots and look into a process.
set(debug_library libarcrt-debug.so.${PROJECT_VERSION_MAJOR})
add_dependencies(arc-leaks arcrt_debug)

# The helpers of --pid and --core: one for each profile, with that profile's runtime inside.
set(helpers arcrt-${PROJECT_VERSION_MAJOR})
foreach(profile IN ITEMS release debug)
  set(helper arc-leaks-${profile})
  add_executable(${helper} helper/main.c helper/sandbox.c $<TARGET_OBJECTS:arcrt_${profile}_objects>)
  set_target_properties(${helper} PROPERTIES C_STANDARD 11 C_EXTENSIONS ON
                        POSITION_INDEPENDENT_CODE ON RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
  target_include_directories(${helper} PRIVATE ${PROJECT_SOURCE_DIR} ${PROJECT_SOURCE_DIR}/include)
  target_compile_definitions(${helper} PRIVATE ${ARCRT_PLATFORM_DEFINITIONS})
  target_compile_options(${helper} PRIVATE ${own_options})
  target_link_libraries(${helper} PRIVATE ${ARCRT_THREAD_LIBRARY})
  # Its own addresses must be ones that a target is unlikely to use.
  if(" ${CMAKE_C_FLAGS} ${CMAKE_EXE_LINKER_FLAGS} " MATCHES " -static ")
    target_link_options(${helper} PRIVATE LINKER:-Ttext-segment=0x7F000000)
  elseif(NOT " ${CMAKE_C_FLAGS} ${CMAKE_EXE_LINKER_FLAGS} " MATCHES " -static-pie ")
    target_link_options(${helper} PRIVATE -pie LINKER:-z,now)
  endif()
  target_link_options(${helper} PRIVATE LINKER:--gc-sections)
  add_dependencies(arc-leaks ${helper})
  install(TARGETS ${helper} RUNTIME DESTINATION ${CMAKE_INSTALL_LIBDIR}/${helpers})
endforeach()
target_compile_definitions(arc-leaks-debug PRIVATE ARC_DEBUG=1)
target_link_libraries(arc-leaks-debug PRIVATE ${ARCRT_LIBDW_LIBRARIES})

# The program finds the library from its own place, so that an installation can be moved.
file(RELATIVE_PATH bin_to_lib ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR})
target_compile_definitions(arc-leaks PRIVATE ${ARCRT_PLATFORM_DEFINITIONS}
                           BIN_TO_LIB="${bin_to_lib}" RELEASE_HELPER="${helpers}/arc-leaks-release"
                           DEBUG_HELPER="${helpers}/arc-leaks-debug"
                           DEBUG_LIBRARY="${debug_library}" HAS_JANSSON=$<BOOL:${ARCRT_JANSSON}>)
target_compile_options(arc-leaks PRIVATE ${own_options})

install(TARGETS arc-leaks RUNTIME DESTINATION ${CMAKE_INSTALL_BINDIR})
install(FILES arc-leaks.1 DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
