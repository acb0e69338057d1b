# Archives that define only the exported names. A hidden symbol is still global to a static link, so
# the object files are first joined into one, in which the hidden symbols can be made local.
include_guard()

# Sets ARCRT_JOIN to a command that joins this target's object files, or to nothing. A linker has to
# be told when they are not of its own default kind, as with -m32.
function(arcrt_find_join)
  set(CMAKE_TRY_COMPILE_TARGET_TYPE STATIC_LIBRARY)
  set(directory ${PROJECT_BINARY_DIR}/CMakeFiles/arcrt-probe)
  file(WRITE ${directory}/probe.c "int f(void);\nint g(void);\nint f(void) { return g(); }\n")
  try_compile(ARCRT_JOIN_PROBE ${directory} ${directory}/probe.c COMPILE_DEFINITIONS -fno-lto
              COPY_FILE ${directory}/probe.a)
  foreach(emulation IN ITEMS "" -melf_i386)
    set(join ${CMAKE_LINKER} ${emulation} -r)
    execute_process(COMMAND ${join} -o probe.o --whole-archive probe.a RESULT_VARIABLE failed
                    WORKING_DIRECTORY ${directory} OUTPUT_QUIET ERROR_QUIET)
    if(NOT failed AND CMAKE_OBJCOPY)
      execute_process(COMMAND ${CMAKE_OBJCOPY} --localize-hidden probe.o RESULT_VARIABLE failed
                      WORKING_DIRECTORY ${directory} OUTPUT_QUIET ERROR_QUIET)
      if(NOT failed)
        set(ARCRT_JOIN ${join} CACHE INTERNAL "")
        return()
      endif()
    endif()
  endforeach()
  arcrt_missing("ld and objcopy for this target" "the archives keep their internal names global"
                binutils)
endfunction()

if(ARCRT_ELF AND NOT ARCRT_JOIN)
  arcrt_find_join()
endif()

# arcrt_seal_objects(<variable> <objects>): sets the variable to that one object file, or to all of
# them if they cannot be joined.
function(arcrt_seal_objects variable objects)
  # A section for each function lets --gc-sections drop what a program does not use. objcopy cannot
  # change the symbols of LTO code, or common ones.
  target_compile_options(${objects} PRIVATE -ffunction-sections -fdata-sections -fno-lto -fno-common)
  set_target_properties(${objects} PROPERTIES INTERPROCEDURAL_OPTIMIZATION OFF)
  if(NOT ARCRT_JOIN)
    set(${variable} $<TARGET_OBJECTS:${objects}> PARENT_SCOPE)
    return()
  endif()

  # The linker is called directly, since a compiler would add its sanitizer or coverage library.
  # Section groups are dissolved: a link keeps one copy of each, and a local symbol in a discarded
  # copy is an error.
  set(sealed ${CMAKE_CURRENT_BINARY_DIR}/${objects}$<CONFIG>.o)
  add_custom_command(OUTPUT ${sealed}
                     COMMAND ${ARCRT_JOIN} -o ${sealed} $<TARGET_OBJECTS:${objects}>
                     COMMAND ${CMAKE_OBJCOPY} --localize-hidden --remove-section=.group ${sealed}
                     DEPENDS ${objects} $<TARGET_OBJECTS:${objects}>
                     COMMENT "Joining ${objects}" COMMAND_EXPAND_LISTS VERBATIM)
  set(${variable} ${sealed} PARENT_SCOPE)
endfunction()
