foreach(name IN ITEMS collector collector_graphs entries races registry)
  arcrt_add_core_suite(${name})
endforeach()
arcrt_add_core_suite(chunks LABELS native)
