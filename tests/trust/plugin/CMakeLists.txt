add_executable(plugin_host host.c)
target_link_libraries(plugin_host PRIVATE Threads::Threads ${CMAKE_DL_LIBS})

# A plugin that has Debug linked into it stays loaded.
function(add_plugin_test name runtime fate)
  add_library(plugin_${name} MODULE plugin.c)
  target_link_libraries(plugin_${name} PRIVATE ${runtime})
  add_test(NAME plugin.${name} COMMAND plugin_host $<TARGET_FILE:plugin_${name}> ${fate})
  set_tests_properties(plugin.${name} PROPERTIES FAIL_REGULAR_EXPRESSION "arcrt:")
endfunction()

add_plugin_test(release arcrt::release unloads)
add_plugin_test(release_static arcrt::release_static unloads)
add_plugin_test(debug arcrt::debug unloads)
add_plugin_test(debug_static arcrt::debug_static stays)
