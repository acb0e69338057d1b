foreach(name IN ITEMS collector collector_graphs collector_pace entries races registry attachments)
  arcrt_add_core_suite(${name})
endforeach()
arcrt_add_core_suite(chunks LABELS native)
