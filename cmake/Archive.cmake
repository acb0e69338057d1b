# Archives that define only the exported names. A hidden symbol is still global to a static link, so
# the object files are first joined into one, in which the hidden symbols can be made local.
include_guard()

# arcrt_seal_objects(<variable> <objects>): sets the variable to that one object file.
function(arcrt_seal_objects variable objects)
  # A section for each function lets --gc-sections drop what a program does not use. objcopy cannot
  # change the symbols of LTO code, or common ones.
  target_compile_options(${objects} PRIVATE -ffunction-sections -fno-lto -fno-common)
  set_target_properties(${objects} PROPERTIES INTERPROCEDURAL_OPTIMIZATION OFF)

  # The linker is called directly, since a compiler would add its sanitizer or coverage library.
  # Section groups are dissolved: a link keeps one copy of each, and a local symbol in a discarded
  # copy is an error.
  set(sealed ${CMAKE_CURRENT_BINARY_DIR}/${objects}$<CONFIG>.o)
  add_custom_command(OUTPUT ${sealed}
                     COMMAND ${CMAKE_LINKER} -r -o ${sealed} $<TARGET_OBJECTS:${objects}>
                     COMMAND ${CMAKE_OBJCOPY} --localize-hidden --remove-section=.group ${sealed}
                     DEPENDS ${objects} $<TARGET_OBJECTS:${objects}>
                     COMMENT "Joining ${objects}" COMMAND_EXPAND_LISTS VERBATIM)
  set(${variable} ${sealed} PARENT_SCOPE)
endfunction()
