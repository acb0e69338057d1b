/* musl-gcc has no kernel headers. These are the parts of this one that the tests use. */
#define SECCOMP_MODE_FILTER 2
#define SECCOMP_RET_TRAP 0x00030000U
#define SECCOMP_RET_ERRNO 0x00050000U
#define SECCOMP_RET_ALLOW 0x7FFF0000U
#define SECCOMP_RET_KILL_PROCESS 0x80000000U
