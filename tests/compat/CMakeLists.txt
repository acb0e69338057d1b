# Code that was compiled with 1.0's headers, on this tree's libraries. 1.0/ is the include directory
# of that release, and never changes.
arcrt_add_suite(compat_inline SOURCES inline.c)
arcrt_add_suite(compat_model SOURCES ../arc/model.c ../arc/oracle.c)
foreach(name IN ITEMS inline model)
  target_include_directories(compat_${name}_objects BEFORE PRIVATE 1.0)
endforeach()
