# The sanitizers and Valgrind lose track of a stack that is switched without telling them.
arcrt_add_suite(fibers_hooks SOURCES hooks.c fiber.c LABELS switches_stacks)
arcrt_add_suite(fibers_stacks SOURCES stacks.c LABELS switches_stacks)
arcrt_add_suite(fibers_collector SOURCES collector.c fiber.c LABELS switches_stacks)
foreach(name IN ITEMS contexts migration)
  arcrt_add_suite(fibers_${name} SOURCES ${name}.c fiber.c PROFILES release LABELS switches_stacks)
endforeach()

# Only an optimizer keeps the thread pointer across a call.
target_compile_options(fibers_migration_objects PRIVATE -O2)
