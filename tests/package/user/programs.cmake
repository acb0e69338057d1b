# app.c, as C11 and as C++17, linked with each of arcrt's targets.

configure_file(${CMAKE_CURRENT_LIST_DIR}/app.c c/app.c COPYONLY)
configure_file(${CMAKE_CURRENT_LIST_DIR}/app.c cxx/app.c COPYONLY)
set_source_files_properties(${PROJECT_BINARY_DIR}/cxx/app.c PROPERTIES LANGUAGE CXX)

foreach(language IN ITEMS c cxx)
  foreach(target IN ITEMS arcrt release debug release_static debug_static)
    add_executable(${language}_${target} ${PROJECT_BINARY_DIR}/${language}/app.c)
    set_target_properties(${language}_${target} PROPERTIES C_STANDARD 11 CXX_STANDARD 17)
    target_link_libraries(${language}_${target} PRIVATE arcrt::${target})
  endforeach()
endforeach()

# A plugin or a library that holds the archive must not bring jemalloc with it.
add_executable(host ${CMAKE_CURRENT_LIST_DIR}/host.c)
foreach(kind IN ITEMS MODULE SHARED)
  add_library(${kind} ${kind} ${PROJECT_BINARY_DIR}/c/app.c)
  target_link_libraries(${kind} PRIVATE arcrt::release_static)
endforeach()

foreach(target IN ITEMS release release_static jemalloc)
  if(TARGET arcrt::${target})
    add_executable(pages_${target} ${CMAKE_CURRENT_LIST_DIR}/page_source.c)
    target_link_libraries(pages_${target} PRIVATE arcrt::${target})
    target_link_options(pages_${target} PRIVATE LINKER:--as-needed)
  endif()
endforeach()
