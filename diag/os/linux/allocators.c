/* Which reader gets which memory, and whether the process's malloc bears the readers out. */
#include "diag/os/linux/malloc_heap.h"

#include "diag/os/linux/thread_stacks.h"

enum {
    TRIAL_SIZES = 64, /* one for each of glibc's caches of small blocks */
    TRIAL_STEP = 16,
    TRIAL_SAMPLES = 64,
    TRIAL_NANOSECONDS = 250000000
};

static void add_libc_blocks(arc_os_roots *self, uintptr_t start, uintptr_t end, bool may_be_break) {
    if (start >= end)
        return;
    if (self->unknown_malloc)
        arc_add_stretch(self, start, end);
    else if (self->process->musl)
        arc_musl_add_blocks(self, start, end, ARC_OS_LEAST_PAGE);
    else
        arc_glibc_add_blocks(self, start, end, may_be_break);
}

void arc_add_anonymous(arc_os_roots *self, uintptr_t start, uintptr_t end, bool may_be_break) {
    const arc_os_extents *owned = &self->jemalloc;
    for (size_t i = ARC_FIRST_ABOVE(owned, end, start);
         i < owned->count && owned->items[i].start < end; i++) {
        add_libc_blocks(self, start, owned->items[i].start, may_be_break);
        if (owned->items[i].start >= start)
            arc_jemalloc_add_blocks(self, &owned->items[i]);
        start = owned->items[i].end;
        may_be_break = false;
    }
    add_libc_blocks(self, start, end, may_be_break);
}

typedef struct malloc_trial {
    const arc_os_roots *roots;
    const arc_os_malloc *calls;
    size_t agreed;
    bool differed;
} malloc_trial;

static size_t ask_size(const malloc_trial *self, uintptr_t block) {
    arc_os_enter_program();
    size_t size = self->calls->usable_size((void *)block);
    arc_os_leave_program();
    return size;
}

static uintptr_t ask_for_block(const malloc_trial *self, size_t size) {
    arc_os_enter_program();
    uintptr_t block = (uintptr_t)self->calls->allocate(size);
    arc_os_leave_program();
    return block;
}

static bool is_listed_as_used(const malloc_trial *self, uintptr_t block) {
    const arc_os_extent *listed = arc_os_block_at(self->roots, block);
    return listed && listed->use == ARC_OS_MALLOC;
}

/* A block in a thread's cache looks as if in use. If malloc returns one, there is such a cache, and
 * the reader must have found it. */
static void try_jemalloc(void *context) {
    malloc_trial *self = context;
    const arc_os_extents *blocks = &self->roots->blocks;
    for (size_t i = 0; i < blocks->count && !self->differed;
         i += blocks->count / TRIAL_SAMPLES + 1) {
        arc_os_extent block = blocks->items[i];
        if (block.use != ARC_OS_MALLOC || !arc_os_extent_at(&self->roots->jemalloc, block.start))
            continue;
        size_t size = block.end - block.start;
        size_t padding =
            size - ask_size(self, block.start); /* of a large block that starts a page */
        self->differed =
            padding && (padding != ARC_OS_LEAST_PAGE || block.start % ARC_OS_LEAST_PAGE);
        self->agreed += !self->differed;
    }
    for (size_t i = 1;
         i <= TRIAL_SIZES && self->agreed && !self->differed && !self->roots->has_jemalloc_cache;
         i++)
        self->differed = is_listed_as_used(self, ask_for_block(self, i * TRIAL_STEP));
}

/* A new block must have the header that the reader expects, and must not be one that the reader
 * took to be in use, as it would if it had missed a cache. */
static void try_new_blocks(void *context) {
    malloc_trial *self = context;
    for (size_t i = 1; i <= TRIAL_SIZES && !self->differed; i++) {
        uintptr_t block = ask_for_block(self, i * TRIAL_STEP);
        if (!block)
            return;
        size_t size = ask_size(self, block);
        self->differed = is_listed_as_used(self, block) ||
                         !(self->roots->process->musl ? arc_musl_recognizes(block, size)
                                                      : arc_glibc_recognizes(block, size));
        self->agreed += !self->differed;
    }
}

static bool has_blocks(const arc_os_roots *self) {
    for (size_t i = 0; i < self->blocks.count; i++)
        if (self->blocks.items[i].use == ARC_OS_MALLOC)
            return true;
    return false;
}

/* A trial ends early if a frozen thread has malloc's lock. If it had no answer at all, what counts
 * is that a reader found a heap that passed its own checks. */
bool arc_os_malloc_agrees(const arc_os_roots *self, const arc_os_malloc *calls) {
    malloc_trial trial = {self, calls, 0, false};
    if (calls && self->jemalloc.count) {
        arc_os_guarded(try_jemalloc, &trial, TRIAL_NANOSECONDS);
        if (trial.agreed)
            return !trial.differed;
    }
    trial.differed = false;
    if (calls)
        arc_os_guarded(try_new_blocks, &trial, TRIAL_NANOSECONDS);
    return !trial.differed && (trial.agreed || has_blocks(self));
}
