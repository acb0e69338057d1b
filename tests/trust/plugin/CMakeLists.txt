# Debian's jemalloc cannot be loaded by dlopen, so plugins use Debug or a Release without it.
set(ARCRT_JEMALLOC OFF)
arcrt_add_objects(libc_pages_objects release)
arcrt_add_library(libc_pages SHARED release libc_pages_objects)
arcrt_add_library(libc_pages_static STATIC release libc_pages_objects)

add_executable(plugin_host host.c)
target_link_libraries(plugin_host PRIVATE Threads::Threads ${CMAKE_DL_LIBS})

# A plugin that has the runtime linked into it stays loaded.
function(add_plugin_test name runtime fate)
  add_library(plugin_${name} MODULE plugin.c)
  target_link_libraries(plugin_${name} PRIVATE ${runtime})
  add_test(NAME plugin.${name} COMMAND plugin_host $<TARGET_FILE:plugin_${name}> ${fate})
  set_tests_properties(plugin.${name} PROPERTIES FAIL_REGULAR_EXPRESSION "arcrt:")
endfunction()

add_plugin_test(libc_pages libc_pages unloads)
add_plugin_test(libc_pages_static libc_pages_static stays)
add_plugin_test(debug arcrt::debug unloads)
add_plugin_test(debug_static arcrt::debug_static stays)
