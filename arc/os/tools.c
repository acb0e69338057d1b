#include "arc/os/tools.h"

#include <stdlib.h>
#include <string.h>

void tsan_ignore_sync_begin(const char *file, int line) ARC_WEAK_SYMBOL(AnnotateIgnoreSyncBegin);
void tsan_ignore_sync_end(const char *file, int line) ARC_WEAK_SYMBOL(AnnotateIgnoreSyncEnd);
void tsan_ignore_begin(const char *file, int line) ARC_WEAK_SYMBOL(AnnotateIgnoreWritesBegin);
void tsan_ignore_end(const char *file, int line) ARC_WEAK_SYMBOL(AnnotateIgnoreWritesEnd);
size_t sanitizer_allocated_size(const void *block) ARC_WEAK_SYMBOL(__sanitizer_get_allocated_size);

/* Valgrind preloads this library into its client. Asking that way needs none of its headers. */
bool arc_under_valgrind(void) {
    if (!ARC_TOOLS_EXIST)
        return false;
    static int known; /* 0 until asked, then 1 for no and 2 for yes */
    int answer = __atomic_load_n(&known, __ATOMIC_RELAXED);
    if (!answer) {
        const char *preload = getenv("LD_PRELOAD");
        answer = preload && strstr(preload, "vgpreload_memcheck") ? 2 : 1;
        __atomic_store_n(&known, answer, __ATOMIC_RELAXED);
    }
    return answer == 2;
}

bool arc_tools_watch_malloc(void) {
    return sanitizer_allocated_size || arc_lsan_ignore || arc_under_tsan() || arc_under_valgrind();
}

/* Valgrind has no such call, but is content with any pointer to the block. */
void arc_tools_keep(const void *object) {
    typedef struct kept {
        struct kept *next;
        const void *object;
    } kept;
    static kept *all;
    if (arc_lsan_ignore)
        arc_lsan_ignore(object);
    kept *added = arc_under_valgrind() ? malloc(sizeof *added) : NULL;
    if (added)
        *added = (kept){__atomic_exchange_n(&all, added, __ATOMIC_RELAXED), object};
}

void arc_tools_hide_begin(void) {
    if (!ARC_BUILT_WITH_TSAN && arc_under_tsan()) {
        tsan_ignore_sync_begin(__FILE__, __LINE__);
        tsan_ignore_begin(__FILE__, __LINE__);
    }
}

void arc_tools_hide_end(void) {
    if (!ARC_BUILT_WITH_TSAN && arc_under_tsan()) {
        tsan_ignore_end(__FILE__, __LINE__);
        tsan_ignore_sync_end(__FILE__, __LINE__);
    }
}

void arc_tools_peek_begin(void) {
    if (arc_under_tsan())
        tsan_ignore_begin(__FILE__, __LINE__);
}

void arc_tools_peek_end(void) {
    if (arc_under_tsan())
        tsan_ignore_end(__FILE__, __LINE__);
}
