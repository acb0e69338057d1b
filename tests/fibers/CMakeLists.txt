# The sanitizers and Valgrind lose track of a stack that is switched without telling them.
foreach(name IN ITEMS hooks contexts migration)
  arcrt_add_suite(fibers_${name} SOURCES ${name}.c fiber.c PROFILES release LABELS switches_stacks)
endforeach()

# Only an optimizer keeps the thread pointer across a call.
target_compile_options(fibers_migration_objects PRIVATE -O2)
