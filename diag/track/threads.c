#include "diag/track/threads.h"

#include "arc/os/process.h"
#include "diag/os/inspect.h"
#include "diag/track/gates.h"
#include "diag/track/lasting.h"
#include "diag/track/state.h"

/* A bit for each number says whether it is in use. The numbers start again after 2^25, which bounds
 * the bits at 4 MiB in a process that makes a context for each request. */
enum {
    NUMBERS = ARC_DBG_NUMBERS,
    TAGS = 127, /* the next would make a user that has another meaning */
    BLOCK_BITS = 1 << 18
};

ARC_THREAD_LOCAL arc_dbg_thread *arc_dbg_self;

/* All atomic. */
static arc_atomic_u64 *in_use[NUMBERS / BLOCK_BITS];
static uint32_t last_number;
static arc_dbg_thread *all_threads;
static uint32_t threads_made;

static arc_dbg_pool unused_threads;
static arc_dbg_pool unused_contexts;

static arc_atomic_u64 *word_of(uint32_t number) {
    arc_atomic_u64 *block = __atomic_load_n(&in_use[number / BLOCK_BITS], __ATOMIC_ACQUIRE);
    return block ? &block[number % BLOCK_BITS / 64] : NULL;
}

static uint64_t bit_of(uint32_t number) {
    return (uint64_t)1 << number % 64;
}

/* 0 for want of memory. */
static uint32_t take_number(void) {
    for (;;) {
        uint32_t number = __atomic_add_fetch(&last_number, 1, __ATOMIC_RELAXED) % NUMBERS;
        if (!arc_dbg_keep_in(&in_use[number / BLOCK_BITS], BLOCK_BITS / 8))
            return 0;
        if (number && !(__atomic_fetch_or(word_of(number), bit_of(number), __ATOMIC_RELAXED) &
                        bit_of(number)))
            return number;
    }
}

static void give_up_number(uint32_t number) {
    __atomic_fetch_and(word_of(number), ~bit_of(number), __ATOMIC_RELAXED);
}

bool arc_dbg_is_near_user(uint32_t user) {
    uint32_t me = arc_dbg_my_number();
    uint32_t number = arc_dbg_number_of(user);
    if (!me || user / NUMBERS >= TAGS)
        return false;
    if (number == arc_dbg_number_of(me) || number == arc_dbg_self->own.number)
        return true;
    /* Another thread's own context is never near, even if the tags are the same. */
    return user - number == arc_dbg_self->tag &&
           (__atomic_load_n(&threads_made, __ATOMIC_RELAXED) < TAGS || !arc_dbg_thread_tid(number));
}

bool arc_dbg_thread_has_ended(uint32_t user) {
    uint32_t number = arc_dbg_number_of(user);
    const arc_atomic_u64 *word = user / NUMBERS < TAGS ? word_of(number) : NULL;
    return !word || !(__atomic_load_n(word, __ATOMIC_RELAXED) & bit_of(number));
}

static bool begin(arc_dbg_context *context) {
    __atomic_store_n(&context->number, take_number(), __ATOMIC_RELAXED);
    __atomic_fetch_add(&context->interruptions, 1, __ATOMIC_RELAXED);
    context->hook = (arc_dbg_open_hook){0};
    __atomic_store_n(&context->suspended.frame, NULL, __ATOMIC_RELAXED);
    return context->number != 0;
}

static void list_thread(arc_dbg_thread *thread) {
    thread->ordinal = __atomic_add_fetch(&threads_made, 1, __ATOMIC_RELAXED);
    thread->tag = thread->ordinal % TAGS * NUMBERS;
    thread->next = __atomic_load_n(&all_threads, __ATOMIC_RELAXED);
    while (!__atomic_compare_exchange_n(&all_threads, &thread->next, thread, true, __ATOMIC_RELEASE,
                                        __ATOMIC_RELAXED))
        continue;
}

static void identify(arc_dbg_thread *thread) {
    __atomic_store_n(&thread->process, arc_os_process_id(), __ATOMIC_RELAXED);
    __atomic_store_n(&thread->tid, arc_os_thread_id(), __ATOMIC_RELAXED);
}

arc_dbg_thread *arc_dbg_enrol_thread(void) {
    arc_dbg_start();
    arc_thread_attach();
    arc_dbg_thread *self = arc_dbg_pool_take(&unused_threads, sizeof *self);
    if (!self)
        return NULL;
    if (!self->ordinal)
        list_thread(self);
    if (!begin(&self->own)) {
        arc_dbg_pool_give(&unused_threads, self);
        return NULL;
    }
    self->unwinder = (arc_unwinder){0};
    /* A late destructor of thread-local data has called in. No further end may be announced. */
    if (arc_this_thread()->ended)
        give_up_number(self->own.number);
    else
        identify(self);
    arc_dbg_choose_gate(self->ordinal);
    arc_this_thread()->own.debug = &self->own;
    return arc_dbg_self = self;
}

arc_dbg_context *arc_dbg_enrol_context(void) {
    arc_context *here = arc_here();
    if (!arc_dbg_thread_here() || here->debug)
        return here->debug;
    arc_dbg_context *context = arc_dbg_pool_take(&unused_contexts, sizeof *context);
    if (context && begin(context))
        here->debug = context;
    else if (context)
        arc_dbg_pool_give(&unused_contexts, context);
    return here->debug;
}

static void mark_ended(arc_dbg_thread *thread) {
    if (__atomic_exchange_n(&thread->tid, 0, __ATOMIC_RELAXED))
        give_up_number(thread->own.number);
}

void arc_dbg_retire_thread(void) {
    arc_dbg_thread *self = arc_take(&arc_dbg_self);
    arc_this_thread()->own.debug = NULL;
    mark_ended(self);
    arc_dbg_pool_give(&unused_threads, self);
}

void arc_dbg_retire_context(arc_context *context) {
    arc_dbg_context *state = arc_take(&context->debug);
    give_up_number(state->number);
    arc_dbg_pool_give(&unused_contexts, state);
}

arc_dbg_thread *arc_dbg_first_thread(void) {
    return __atomic_load_n(&all_threads, __ATOMIC_ACQUIRE);
}

static int tid_of(const arc_dbg_thread *thread) {
    return __atomic_load_n(&thread->tid, __ATOMIC_RELAXED);
}

int arc_dbg_thread_tid(uint32_t number) {
    for (const arc_dbg_thread *thread = arc_dbg_first_thread(); thread; thread = thread->next)
        if (__atomic_load_n(&thread->own.number, __ATOMIC_RELAXED) == number)
            return tid_of(thread);
    return 0;
}

/* The state of a thread that was left behind may be half changed, so it is not reused. A thread of
 * another process id was started by a fork handler that ran earlier, and stays. */
bool arc_dbg_threads_after_fork(int parent) {
    bool left_behind = false;
    for (arc_dbg_thread *thread = arc_dbg_first_thread(); thread; thread = thread->next) {
        if (!tid_of(thread) || __atomic_load_n(&thread->process, __ATOMIC_RELAXED) != parent)
            continue;
        left_behind |= thread != arc_dbg_self;
        if (thread == arc_dbg_self)
            identify(thread);
        else
            mark_ended(thread);
    }
    return left_behind;
}

bool arc_dbg_other_threads_run(void) {
    for (const arc_dbg_thread *thread = arc_dbg_first_thread(); thread; thread = thread->next)
        if (thread != arc_dbg_self && tid_of(thread))
            return true;
    return arc_os_other_threads_exist(arc_dbg_forked);
}
