# Code that was compiled with 1.0's headers, on this tree's libraries. 1.0/ is the include directory
# of that release, and never changes. The suites of other folders here use only what 1.0 had.
if(NOT CMAKE_SIZEOF_VOID_P EQUAL 8)
  return() # 1.0 had no 32-bit target
endif()

foreach(source IN ITEMS inline ../arc/alloc ../arc/death ../arc/local ../arc/region ../arc/reuse
                        ../arc/store ../weak/registry)
  get_filename_component(name ${source} NAME)
  arcrt_add_suite(compat_${name} SOURCES ${source}.c)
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

# Whole programs. examples/ is a copy of that release's, and never changes either.
if(ARCRT_FULL_TESTS)
  foreach(name IN ITEMS examples source)
    add_test(NAME compat.${name} COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/${name}.sh
             $<TARGET_FILE:arcrt_release> $<TARGET_FILE:arcrt_debug>)
  endforeach()
endif()
