foreach(name IN ITEMS collector collector_finalizers collector_graphs collector_pace collector_passes
                      entries races registry attachments)
  arcrt_add_core_suite(${name})
endforeach()
arcrt_add_core_suite(chunks LABELS native)
