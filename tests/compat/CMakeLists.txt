# Code that was compiled with 1.0's headers, on this tree's libraries. 1.0/ is the include directory
# of that release, and never changes.
arcrt_add_suite(compat_inline SOURCES inline.c)
arcrt_add_suite(compat_model SOURCES ../arc/model.c ../arc/oracle.c)
foreach(name IN ITEMS inline model)
  target_include_directories(compat_${name}_objects BEFORE PRIVATE 1.0)
endforeach()

# 1.0's inline code on candidates, keys and objects with notices. Only the headers that 1.0 lacks
# come from this tree.
foreach(name IN ITEMS collector ties)
  arcrt_add_suite(compat_${name} SOURCES ../weak/${name}.c)
  target_include_directories(compat_${name}_objects BEFORE PRIVATE 1.0)
  foreach(header IN ITEMS collector heap notice weak_map)
    target_compile_options(compat_${name}_objects PRIVATE "SHELL:-include arcrt/${header}.h")
  endforeach()
endforeach()
