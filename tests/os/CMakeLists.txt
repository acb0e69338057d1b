# The unwinder is not exported, so its suite is built from its sources.
file(GLOB unwinder CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/diag/os/linux/unwind*.c
     ${PROJECT_SOURCE_DIR}/diag/os/linux/loader.c
     ${PROJECT_SOURCE_DIR}/diag/os/linux/memory.c
     ${PROJECT_SOURCE_DIR}/diag/os/linux/tracking.c
     ${PROJECT_SOURCE_DIR}/diag/os/linux/stack_memo.c)
arcrt_add_suite(os_unwind SOURCES unwind.c ${unwinder} ${PROJECT_SOURCE_DIR}/arc/os/tools.c
                PROFILES release LIBRARIES ${CMAKE_DL_LIBS} LABELS loads_plugins)
target_include_directories(os_unwind_objects PRIVATE ${PROJECT_SOURCE_DIR})

function(add_frames name)
  add_library(os_frames_${name} OBJECT frames.c)
  target_compile_definitions(os_frames_${name} PRIVATE TABLE=shapes_${name})
  target_compile_options(os_frames_${name} PRIVATE ${ARGN})
  target_link_libraries(os_unwind_release PRIVATE os_frames_${name})
endfunction()
add_frames(unoptimized -O0 -U_FORTIFY_SOURCE)
add_frames(with_frame_pointers -O2 -fno-omit-frame-pointer)
add_frames(without_frame_pointers -O2 -fomit-frame-pointer)

function(add_plugin name frame_size)
  add_library(os_plugin_${frame_size} MODULE replaced.c)
  target_compile_definitions(os_plugin_${frame_size} PRIVATE FRAME_SIZE=${frame_size})
  target_compile_definitions(os_unwind_objects PRIVATE
                             ${name}="$<TARGET_FILE:os_plugin_${frame_size}>")
  add_dependencies(os_unwind_release os_plugin_${frame_size})
endfunction()
add_plugin(SMALL_PLUGIN 1024)
add_plugin(LARGE_PLUGIN 3072)

# TSan holds a signal's handler back during a raw system call.
arcrt_add_suite(os_channel SOURCES channel.c ${PROJECT_SOURCE_DIR}/diag/os/linux/channel.c
                PROFILES release LABELS native uninstrumented)
target_include_directories(os_channel_objects PRIVATE ${PROJECT_SOURCE_DIR})
