# Writes arcrt.h, arcrt.hpp and arcrt.c: the public headers and all of Release, pasted together.
#
#   cmake -DOUTPUT=DIRECTORY -P cmake/Amalgamate.cmake
#
# It goes by the layout that clang-format gives the sources: a declaration at file scope starts in
# the first column. C text holds semicolons and brackets, so it is never treated as a CMake list.
cmake_minimum_required(VERSION 3.21)

if(NOT OUTPUT)
  message(FATAL_ERROR "usage: cmake -DOUTPUT=DIRECTORY -P ${CMAKE_CURRENT_LIST_FILE}")
endif()
cmake_path(GET CMAKE_CURRENT_LIST_DIR PARENT_PATH PROJECT_SOURCE_DIR)
include(${CMAKE_CURRENT_LIST_DIR}/Sources.cmake)

# ---- Pasting ----

# paste(<variable> <path>): the file's text, with each of the project's headers in the place of its
# first #include. The caller's list `pasted` has the files that need no pasting, and grows.
function(paste variable path)
  file(READ ${PROJECT_SOURCE_DIR}/${path} rest)
  list(APPEND pasted ${path})
  set(text "\n/* ======== ${path} ======== */\n\n")
  set(own "")
  string(PREPEND rest "\n")
  while(rest MATCHES "\n#include (\"([^\"]+)\"|<(arcrt[^>]*)>)[^\n]*")
    set(line "${CMAKE_MATCH_0}")
    set(header include/${CMAKE_MATCH_3})
    if(CMAKE_MATCH_2)
      set(header ${CMAKE_MATCH_2})
    endif()
    string(FIND "${rest}" "${line}" start)
    string(LENGTH "${line}" length)
    math(EXPR end "${start} + ${length}")
    string(SUBSTRING "${rest}" 0 ${start} before)
    string(SUBSTRING "${rest}" ${end} -1 rest)
    string(APPEND text "${before}")
    string(APPEND own "${before}")
    if(NOT header IN_LIST pasted)
      set(already ${pasted})
      paste(inner ${header})
      string(APPEND text "\n${inner}\n/* ======== ${path}, continued ======== */")
      # Under an #if, a header may be left out by the compiler, so its next #include counts too.
      is_conditional(conditional ${path} "${own}")
      if(conditional)
        set(pasted ${already})
      endif()
    endif()
  endwhile()
  string(APPEND text "${rest}")

  # A source file's macros end with it.
  if(path MATCHES "\\.c$")
    string(REGEX MATCHALL "\n#define [A-Za-z0-9_]+" macros "${own}${rest}")
    list(REMOVE_DUPLICATES macros)
    list(TRANSFORM macros REPLACE "#define" "#undef")
    string(APPEND text ${macros} "\n")
  endif()
  set(${variable} "${text}" PARENT_SCOPE)
  set(pasted ${pasted} PARENT_SCOPE)
endfunction()

# is_conditional(<variable> <path> <text>): whether an #if, apart from a header's guard, is open at
# the end of the text.
function(is_conditional variable path text)
  string(REGEX MATCHALL "\n#if" opened "${text}")
  string(REGEX MATCHALL "\n#endif" closed "${text}")
  if(NOT path MATCHES "\\.c$")
    list(POP_FRONT opened)
  endif()
  list(LENGTH opened opened)
  list(LENGTH closed closed)
  string(COMPARE NOTEQUAL ${opened} ${closed} open)
  set(${variable} ${open} PARENT_SCOPE)
endfunction()

# paste_all(<variable> <absolute paths...>): appends them in sorted order.
function(paste_all variable)
  set(text "${${variable}}")
  list(SORT ARGN)
  foreach(source IN LISTS ARGN)
    cmake_path(RELATIVE_PATH source BASE_DIRECTORY ${PROJECT_SOURCE_DIR})
    paste(one ${source})
    string(APPEND text "${one}")
  endforeach()
  set(${variable} "${text}" PARENT_SCOPE)
  set(pasted ${pasted} PARENT_SCOPE)
endfunction()

# ---- Linkage ----

set(name "[a-z][a-z0-9_]*")
set(type "[A-Za-z_][A-Za-z0-9_ *]*[ *\n]")
set(attribute "__attribute__\\(\\([^\n;{]*\\)\\)[ \n]")

# internalize(<variable> <header>): makes static what the text defines and the header does not
# declare.
function(internalize variable header)
  set(text "${${variable}}")

  # A function takes its linkage from its first declaration. A prototype with no definition, as of
  # Debug's functions, stays as it is.
  string(REGEX MATCHALL "\n(${attribute})?${type}\\(?arc_${name}\\)?\\([^;{]*{" functions "${text}")
  list(FILTER functions EXCLUDE REGEX "(^\n| )(static|ARC_INLINE|ARC_IMPL_INLINE|typedef) ")
  list(TRANSFORM functions REPLACE "^\n(${attribute})?${type}\\(?(arc_${name})\\)?\\(.*" "\\2")
  list(REMOVE_DUPLICATES functions)
  string(REGEX REPLACE "\n((${attribute})?${type})(arc_${name})\\(" "\n@\\3@\\1\\3(" text "${text}")
  foreach(function IN LISTS functions)
    if(NOT header MATCHES "ARC_API[^;(]*[ *\n]${function}\\(" AND NOT function IN_LIST external)
      string(REPLACE "\n@${function}@" "\nstatic " text "${text}")
    endif()
  endforeach()
  string(REGEX REPLACE "\n@arc_${name}@" "\n" text "${text}")

  # A variable needs `static` each time. Its declaration then reads as a definition with no value,
  # so the real definition is given one.
  string(REGEX MATCHALL "\nARC_HIDDEN ${type}arc_${name}" variables "${text}")
  list(TRANSFORM variables REPLACE ".*[ *]" "")
  list(REMOVE_ITEM variables ${external})
  list(JOIN variables "|" any)
  string(REGEX REPLACE "\nARC_HIDDEN (${type}(${any})[[;])" "\n@\\1" text "${text}")
  string(REGEX REPLACE "\n(${type}(${any})([[ ][^\n;=]*)?);" "\n\\1 = {0};" text "${text}")
  string(REGEX REPLACE "\n(${type}(${any})([[ ][^\n;=]*)? =)" "\n@\\1" text "${text}")
  string(REPLACE "\n@" "\nstatic " text "${text}")
  set(${variable} "${text}" PARENT_SCOPE)
endfunction()

# ---- The files ----

function(write file text)
  string(REGEX REPLACE "\n\n\n+" "\n\n" text "${text}")
  file(WRITE ${OUTPUT}/${file} "/* ${file} was generated from arcrt's sources. Do not edit it. */\n${text}")
endfunction()

set(pasted "")
paste(header include/arcrt.h)
write(arcrt.h "
/* On WebAssembly only Debug has a use for each call's file and line. */
#ifndef ARC_NO_SITES
#define ARC_NO_SITES 1
#endif
${header}")
set(public ${pasted})

if(EXISTS ${PROJECT_SOURCE_DIR}/include/arcrt.hpp)
  paste(text include/arcrt.hpp)
  write(arcrt.hpp "#include \"arcrt.h\"\n${text}")
endif()

set(only_linux ${ARCRT_LINUX_RELEASE_SOURCES})
set(only_wasi ${ARCRT_WASI_RELEASE_SOURCES})
set(common ${ARCRT_LINUX_RELEASE_SOURCES})
list(REMOVE_ITEM only_linux ${ARCRT_WASI_RELEASE_SOURCES})
list(REMOVE_ITEM only_wasi ${ARCRT_LINUX_RELEASE_SOURCES})
list(REMOVE_ITEM common ${only_linux})

set(pasted ${public})
set(sources "")
paste_all(sources ${common})
set(shared_headers ${pasted})
string(APPEND sources "\n#ifdef __wasi__\n")
paste_all(sources ${only_wasi})
set(pasted ${shared_headers})
string(APPEND sources "\n#else /* Linux */\n")
paste_all(sources ${only_linux})
string(APPEND sources "\n#endif /* Linux */\n")

# The note for `arc-leaks --pid` is assembly that names this, and gcc's LTO would rename it if it
# were static. It stays global, but hidden and under the reserved prefix.
set(in_assembly arc_dbg_this_runtime)
# Only a build with assertions defines the last.
set(external ${in_assembly} arc_invariant_broken)
file(READ ${PROJECT_SOURCE_DIR}/include/arcrt/inline/cxx.h for_cxx)
internalize(sources "${header}${for_cxx}")
foreach(one IN LISTS in_assembly)
  string(REPLACE arc_ arc_impl_ reserved ${one})
  string(REPLACE ${one} ${reserved} sources "${sources}")
  string(REGEX REPLACE "\n((${attribute})?${type}${reserved}[[(;])"
         "\n__attribute__((visibility(\"hidden\"))) \\1" sources "${sources}")
endforeach()

string(REGEX MATCH "ARC_VERSION_STRING \"([0-9]+)\\.([0-9]+)\\.([0-9]+)" version "${header}")
set(major ${CMAKE_MATCH_1})
set(minor ${CMAKE_MATCH_2})
set(patch ${CMAKE_MATCH_3})
file(READ ${CMAKE_CURRENT_LIST_DIR}/arcrt.c.in template)
string(CONFIGURE "${template}" text @ONLY)
write(arcrt.c "${text}")
