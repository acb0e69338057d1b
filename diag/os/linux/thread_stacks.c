#include "diag/os/linux/thread_stacks.h"

#include "diag/os/linux/malloc_heap.h"

#if defined(__x86_64__) || defined(__i386__)
#define RECORD_FOLLOWS_POINTER true
#else
#define RECORD_FOLLOWS_POINTER false
#endif

#define LARGEST_THREAD_STACK ((uintptr_t)1 << (sizeof(void *) == 8 ? 40 : 30))
#define LOWEST_MAPPING (16 * ARC_OS_LEAST_PAGE)

/* A record has its stack's address and then its size, and lies near that stack's top. Returns the
 * address of those two words, or 0. */
static uintptr_t find_stack_bounds(const arc_os_roots *self, uintptr_t storage) {
    uintptr_t first = RECORD_FOLLOWS_POINTER ? storage : storage - ARC_THREAD_RECORD_SIZE;
    size_t reach =
        (size_t)2 * ARC_THREAD_RECORD_SIZE + (RECORD_FOLLOWS_POINTER ? 0 : self->thread_local_size);
    for (arc_os_bounds used = {.high = first & -sizeof first};
         (used = arc_os_used_from(self, used.high)).low < first + ARC_THREAD_RECORD_SIZE;) {
        uintptr_t end = arc_min(used.high, first + ARC_THREAD_RECORD_SIZE);
        for (uintptr_t at = used.low; at + 3 * sizeof at <= end; at += sizeof at) {
            uintptr_t start = arc_word_at(at, 0);
            uintptr_t top = start + arc_word_at(at, 1);
            if (start < storage && top > arc_max(storage, at) && top - storage <= reach &&
                storage - start >= ARC_OS_LEAST_PAGE && top - start < LARGEST_THREAD_STACK &&
                start % sizeof start == 0 && start >= LOWEST_MAPPING)
                return at;
        }
    }
    return 0;
}

static arc_os_extent stack_described_at(uintptr_t bounds) {
    uintptr_t start = arc_word_at(bounds, 0);
    return (arc_os_extent){start, start + arc_word_at(bounds, 1), .use = ARC_OS_STACK};
}

void arc_find_stacks(arc_os_roots *self) {
    for (size_t i = 0; i <= self->process->threads.other_count; i++) {
        const arc_os_thread *thread = arc_thread_at(self, i);
        uintptr_t bounds = thread->storage ? find_stack_bounds(self, thread->storage) : 0;
        if (!bounds)
            continue;
        arc_os_extent stack = stack_described_at(bounds);
        stack.owner = thread->id;
        arc_add_extent(self, &self->stacks, stack);
        if (thread->stack >= stack.start && thread->stack < stack.end)
            stack.start = thread->stack;
        arc_add_extent(self, &self->roots, stack);
    }
    arc_os_sort_extents(&self->stacks);
}

/* What a core file lacks is a block of its own, since it may be memory that was never touched. */
static void add_plain_memory(arc_os_roots *self, uintptr_t start, uintptr_t end) {
    arc_os_use use = self->unknown_malloc ? ARC_OS_UNKNOWN : ARC_OS_MAPPING;
    for (const arc_os_mapping *gap = NULL; (gap = arc_os_missing_in(self, start, end));) {
        arc_add_block(self, start, gap->start, use);
        arc_add_block(self, arc_max(start, gap->start), arc_min(end, gap->end), use);
        start = gap->end;
    }
    arc_add_block(self, start, end, use);
}

/* glibc keeps the stack of a thread that has ended. On x86 the record is in its top page, and
 * starts with its own address. Only a stack that glibc made has a guard's size after its bounds.
 * Returns the record in this page, or 0. */
static uintptr_t ended_thread_in(const arc_os_roots *self, uintptr_t page, arc_os_extent *stack) {
    for (uintptr_t at = page; at < page + ARC_OS_LEAST_PAGE; at += 64) {
        if (arc_word_at(at, 0) != at || arc_word_at(at, 2) != at)
            continue;
        uintptr_t bounds = find_stack_bounds(self, at);
        if (bounds && arc_word_at(bounds, 2) && arc_word_at(bounds, 2) % ARC_OS_LEAST_PAGE == 0) {
            *stack = stack_described_at(bounds);
            return at;
        }
    }
    return 0;
}

/* The record has the thread's result until it is joined, when its id there becomes -1. */
static bool was_joined(const arc_os_roots *self, uintptr_t record, uintptr_t end) {
    const arc_os_thread *caller = self->process->threads.caller;
    for (size_t i = 0; caller->storage && i < (end - record) / sizeof(int); i++)
        if (((const int *)caller->storage)[i] == caller->id)
            return ((const int *)record)[i] == -1;
    return false;
}

static void add_around_ended_threads(arc_os_roots *self, uintptr_t start, uintptr_t end) {
    bool may_have_any = RECORD_FOLLOWS_POINTER && !self->process->musl &&
                        self->process->threads.complete && !self->process->incomplete;
    for (uintptr_t page = (start + ARC_OS_LEAST_PAGE - 1) & -ARC_OS_LEAST_PAGE;
         may_have_any && (page = arc_os_used_from(self, page).low) < end;
         page += ARC_OS_LEAST_PAGE) {
        arc_os_extent stack;
        uintptr_t record = ended_thread_in(self, page, &stack);
        if (!record || record < start || stack.end > end)
            continue;
        add_plain_memory(self, start, stack.start);
        if (!was_joined(self, record, stack.end))
            arc_add_block(self, record, stack.end, ARC_OS_MAPPING);
        start = stack.end;
    }
    add_plain_memory(self, start, end);
}

void arc_add_stretch(arc_os_roots *self, uintptr_t start, uintptr_t end) {
    for (size_t i = ARC_FIRST_ABOVE(&self->stacks, end, start);
         i < self->stacks.count && self->stacks.items[i].start < end; i++) {
        add_around_ended_threads(self, start, self->stacks.items[i].start);
        start = arc_max(start, self->stacks.items[i].end);
    }
    add_around_ended_threads(self, start, end);
}
