# The adapter is plain C, and any compiler builds it. It is linked with neither profile: the program
# names one after it.

if(NOT CMAKE_SIZEOF_VOID_P EQUAL 8)
  message(STATUS "arcrt-clang is left out: it needs 64-bit pointers")
  return()
elseif(NOT ARCRT_SHARED)
  message(STATUS "arcrt-clang is left out: it needs shared libraries")
  return()
endif()

# The adapter's cleanups run when an exception passes through it.
arcrt_links(ARCRT_UNWINDER_LINKS "
static void clean(volatile int *value) { *value = 0; }
int main(int count, char **arguments) {
    volatile int value __attribute__((cleanup(clean))) = count;
    ((void (*)(void))arguments)();
    return value;
}" COMPILE_DEFINITIONS -fexceptions)
if(NOT ARCRT_UNWINDER_LINKS)
  arcrt_missing("unwinder for this target" "arcrt-clang, the adapter for clang, is not built"
                libgcc-12-dev)
  return()
endif()

# -ObjC, unlike -x objective-c, may stand anywhere in a command and leaves object files alone.
# When optimizing, clang emits markers that only LLVM's objc-arc-contract pass removes. LTO for ELF
# does not run that pass in LLVM 14 or 19, so managed files are compiled to machine code at once.
set(flags -ObjC -fobjc-arc -fblocks -fno-objc-exceptions -fobjc-runtime=macosx-fragile-10.15
    -fno-lto)
set(ARCRT_CLANG_FLAGS ${flags} PARENT_SCOPE)
# It counts as unused where a build names the language itself, which must not fail under -Werror.
list(TRANSFORM flags REPLACE "^-ObjC$" "--start-no-unused-arguments;-ObjC;--end-no-unused-arguments")
set(headers ${CMAKE_CURRENT_SOURCE_DIR}/include ${PROJECT_SOURCE_DIR}/include)
set(reproducible -ffile-prefix-map=${PROJECT_SOURCE_DIR}=. -ffile-prefix-map=${PROJECT_BINARY_DIR}=.)

add_library(arcrt_clang_objects OBJECT block.c cell.c pool.c strong.c weak.c)
set_target_properties(arcrt_clang_objects PROPERTIES C_STANDARD 11 C_EXTENSIONS ON
                      C_VISIBILITY_PRESET hidden POSITION_INDEPENDENT_CODE ON)
target_include_directories(arcrt_clang_objects PRIVATE ${headers})
target_compile_definitions(arcrt_clang_objects PRIVATE _GNU_SOURCE)
target_compile_options(arcrt_clang_objects PRIVATE -Wmissing-prototypes -Wstrict-prototypes -Wshadow
                       -fno-semantic-interposition -fexceptions ${reproducible})

add_library(arcrt_clang SHARED $<TARGET_OBJECTS:arcrt_clang_objects>)
arcrt_seal_objects(sealed arcrt_clang_objects)
add_library(arcrt_clang_static STATIC ${sealed})
set_target_properties(arcrt_clang_static PROPERTIES LINKER_LANGUAGE C)
set_target_properties(arcrt_clang PROPERTIES VERSION ${PROJECT_VERSION}
                      SOVERSION ${PROJECT_VERSION_MAJOR})
# A thread-exit handler points into this code, so whatever holds it must stay loaded.
target_link_options(arcrt_clang PRIVATE LINKER:-z,nodelete LINKER:-Bsymbolic-functions)
target_link_options(arcrt_clang_static INTERFACE LINKER:-z,nodelete)

# See anchor.c. Any compiler may link the object file, so it is neither LTO code nor instrumented.
add_library(arcrt_clang_anchor OBJECT anchor.c)
set_target_properties(arcrt_clang_anchor PROPERTIES POSITION_INDEPENDENT_CODE ON
                      INTERPROCEDURAL_OPTIMIZATION OFF)
target_include_directories(arcrt_clang_anchor PRIVATE ${headers})
target_compile_options(arcrt_clang_anchor PRIVATE -fno-lto -fno-sanitize=all ${reproducible})
add_dependencies(arcrt_clang arcrt_clang_anchor)
install(FILES $<TARGET_OBJECTS:arcrt_clang_anchor> DESTINATION ${CMAKE_INSTALL_LIBDIR}
        RENAME arcrt-clang-anchor.o)
set(installed_libdir $<INSTALL_PREFIX>)
cmake_path(APPEND installed_libdir ${CMAKE_INSTALL_LIBDIR})
target_link_options(arcrt_clang INTERFACE $<BUILD_INTERFACE:$<TARGET_OBJECTS:arcrt_clang_anchor>>
                    $<INSTALL_INTERFACE:${installed_libdir}/arcrt-clang-anchor.o>)

# Another compiler gets no flags, so that it reaches the header's explanation. Nor does a target that
# has the property ARCRT_WITHOUT_ARC.
set(is_clang "$<OR:$<COMPILE_LANG_AND_ID:C,Clang>,$<COMPILE_LANGUAGE:OBJC>>")
set(wants_arc "$<NOT:$<BOOL:$<TARGET_PROPERTY:ARCRT_WITHOUT_ARC>>>")

foreach(name IN ITEMS clang clang_static)
  set_target_properties(arcrt_${name} PROPERTIES OUTPUT_NAME arcrt-clang EXPORT_NAME ${name})
  target_include_directories(arcrt_${name} INTERFACE "$<BUILD_INTERFACE:${headers}>"
                             $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
  target_compile_options(arcrt_${name} INTERFACE "$<$<AND:${is_clang},${wants_arc}>:${flags}>")
  target_link_libraries(arcrt_${name} PUBLIC Threads::Threads)
  add_library(arcrt::${name} ALIAS arcrt_${name})
  install(TARGETS arcrt_${name} EXPORT arcrtTargets)
endforeach()
install(DIRECTORY include/ DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})

include(${PROJECT_SOURCE_DIR}/cmake/PkgConfig.cmake)
list(JOIN flags " " flags)
arcrt_install_pkg_config(arcrt-clang arcrt-clang.pc.in)
