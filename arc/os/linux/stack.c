#include "arc/os/stack.h"

#include "arc/os/memory.h"

#include <errno.h>
#include <pthread.h>
#include <sys/auxv.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

/* The kernel leaves at least this much room below the top of the first stack. */
#define STACK_GAP ((size_t)128 << 20)

static size_t soft_limit(int resource, size_t if_refused) {
    struct rlimit limit;
    if (getrlimit(resource, &limit) != 0)
        return if_refused;
    return limit.rlim_cur < SIZE_MAX ? (size_t)limit.rlim_cur : SIZE_MAX;
}

/* The stack that the process started on. The C library is not asked: glibc would read /proc, and
 * musl gives only the part that has been used. The kernel puts the program's name at its top. */
static arc_os_stack process_stack(void) {
    bool bounded = soft_limit(RLIMIT_AS, 0) != SIZE_MAX;
    return (arc_os_stack){getauxval(AT_EXECFN), arc_min(soft_limit(RLIMIT_STACK, 0), STACK_GAP),
                          bounded ? ARC_STACK_UNCERTAIN : ARC_STACK_GROWING};
}

static arc_os_stack thread_stack(void) {
    pthread_attr_t attributes;
    int failure = pthread_getattr_np(pthread_self(), &attributes);
    if (failure)
        return (arc_os_stack){failure == ENOMEM ? 0 : UINTPTR_MAX, 0, ARC_STACK_UNCERTAIN};
    void *low = NULL;
    size_t size = 0;
    pthread_attr_getstack(&attributes, &low, &size);
    pthread_attr_destroy(&attributes);
    return (arc_os_stack){(uintptr_t)low + size, size, ARC_STACK_MAPPED};
}

static bool stack_holds(arc_os_stack stack, uintptr_t address) {
    return stack.top - address < stack.size;
}

/* In the child of a fork, the first thread may be on the stack of any thread of the parent. */
static arc_os_stack find_stack(void) {
    if (syscall(SYS_gettid) != getpid())
        return thread_stack();
    arc_os_stack first = process_stack();
    if (stack_holds(first, arc_stack_pointer()))
        return first;
    arc_os_stack own = thread_stack();
    return own.size && !stack_holds(first, own.top - arc_os_page_size()) ? own : first;
}

ARC_COLD arc_os_stack arc_os_find_stack(void) {
    int saved = errno;
    arc_os_stack stack = find_stack();
    errno = saved;
    return stack;
}
