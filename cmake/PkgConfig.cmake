include_guard()

# arcrt_install_pkg_config(<name> <template>): installs <name>.pc. Besides the caller's variables,
# the template may use @name@, @prefix@ (relative to the file), and @includedir@ and @libdir@
# (relative to the prefix).
function(arcrt_install_pkg_config name template)
  set(prefix ${CMAKE_INSTALL_PREFIX})
  set(includedir ${CMAKE_INSTALL_FULL_INCLUDEDIR})
  set(libdir ${CMAKE_INSTALL_FULL_LIBDIR})
  cmake_path(RELATIVE_PATH prefix BASE_DIRECTORY ${libdir}/pkgconfig)
  cmake_path(RELATIVE_PATH includedir BASE_DIRECTORY ${CMAKE_INSTALL_PREFIX})
  cmake_path(RELATIVE_PATH libdir BASE_DIRECTORY ${CMAKE_INSTALL_PREFIX})
  configure_file(${template} ${PROJECT_BINARY_DIR}/${name}.pc @ONLY)
  install(FILES ${PROJECT_BINARY_DIR}/${name}.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
endfunction()
