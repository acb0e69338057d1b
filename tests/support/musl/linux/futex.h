/* musl-gcc has no kernel headers. This is the part of this one that the tests use. */
#define FUTEX_WAIT_PRIVATE 128
