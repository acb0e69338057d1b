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
