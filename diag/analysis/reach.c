/* What the scan for pointers means for a report: which outstanding objects are lost, what holds the
 * others, which of them fail the run, and how many objects could not be judged. */
#include "diag/analysis/stages.h"

static const char *origin_of(arc_dbg_analysis *self, const arc_dbg_holder_row *row,
                             const char *symbol) {
    switch (row->origin) {
    case ARC_DBG_IN_GLOBAL:
        return symbol ? arc_dbg_format(self, "the global %s", symbol) : "a global";
    case ARC_DBG_IN_STACK:
        return arc_dbg_format(self, "the stack of thread %d", row->thread);
    case ARC_DBG_IN_REGISTER:
        return arc_dbg_format(self, "a register of thread %d", row->thread);
    case ARC_DBG_IN_THREAD_LOCAL:
        return arc_dbg_format(self, "thread-local storage of thread %d", row->thread);
    case ARC_DBG_IN_EPOLL:
        return "an epoll registration";
    default:
        return "a rooted object";
    }
}

static void describe_holder(arc_dbg_analysis *self, arc_dbg_reach *reach, arc_dbg_holder_row *row) {
    static const char *const places[ARC_DBG_PLACES] = {
        [ARC_DBG_IN_UNREAD] = "object",     [ARC_DBG_IN_GLOBAL] = "global",
        [ARC_DBG_IN_MALLOC] = "malloc",     [ARC_DBG_IN_STACK] = "stack",
        [ARC_DBG_IN_REGISTER] = "register", [ARC_DBG_IN_THREAD_LOCAL] = "thread_local",
        [ARC_DBG_IN_MAPPING] = "mapping",   [ARC_DBG_IN_OBJECT] = "object",
        [ARC_DBG_IN_EPOLL] = "epoll"};
    arc_dbg_source *source = self->request.source;
    if (source && source->add_symbol && row->address && !row->symbol) {
        source->add_symbol(source, (uint32_t)(row - self->snapshot->holders.items));
        arc_dbg_require_memory(self, !self->snapshot->failed);
    }
    reach->place = places[row->place];
    reach->symbol = row->symbol ? arc_dbg_text_of(self, row->symbol) : NULL;
    reach->references = arc_dbg_object_at(&self->graph, row->object)->references;
    reach->pointers = row->pointers;
    const char *origin = origin_of(self, row, reach->symbol);
    if (row->place == ARC_DBG_IN_MALLOC)
        reach->holder = arc_dbg_format(self, "a malloc block, reached from %s", origin);
    else if (row->place == ARC_DBG_IN_MAPPING)
        reach->holder = arc_dbg_format(self, "mapped memory, reached from %s", origin);
    else if (row->place == ARC_DBG_IN_OBJECT)
        reach->holder = arc_dbg_format(self, "a member of a %s, reached from %s",
                                       arc_dbg_text_of(self, row->type), origin);
    else
        reach->holder = origin;
}

enum {
    IN_HAND = 1U << ARC_DBG_IN_STACK | 1U << ARC_DBG_IN_REGISTER
};

static bool is_lost(const arc_dbg_analysis *self, uint32_t node) {
    return self->snapshot->summary.scanned &&
           !(arc_dbg_object_at(&self->graph, node)->flags & ARC_DBG_IS_REACHED);
}

/* A thread that is about to store an object has retained it, and has only one pointer yet. */
static bool is_over_retained(const arc_dbg_analysis *self, const arc_dbg_holder_row *row) {
    const arc_dbg_object *object = arc_dbg_object_at(&self->graph, row->object);
    bool in_transit =
        object->flags & (ARC_DBG_IS_IN_USE | ARC_DBG_IS_POINTED_AT) && row->places & IN_HAND;
    return object->references > (uint64_t)row->pointers + in_transit;
}

/* Whether epoll or a caller of exit has the object. A row names a thread only if no global leads to
 * the object too. */
static bool is_held_to_the_end(const arc_dbg_analysis *self, const arc_dbg_holder_row *row) {
    int exiting = self->request.exiting_thread;
    if (row->origin == ARC_DBG_IN_EPOLL || row->places & 1U << ARC_DBG_IN_EPOLL)
        return true;
    return exiting && (row->thread ? row->thread == exiting && 1U << row->origin & IN_HAND
                                   : row->places & IN_HAND);
}

/* Whether it matters if the object is lost, and only unknown memory or epoll's unknown data says
 * that it is not. An object that memory holds may fail the run all the same, unlike one that epoll
 * does. */
static bool may_be_lost(const arc_dbg_analysis *self, uint32_t index) {
    arc_dbg_rule rule = self->request.rule;
    uint32_t obstacle = self->snapshot->summary.obstacle;
    bool held_would_pass = rule == ARC_DBG_FAIL_LOST ||
                           (rule == ARC_DBG_FAIL_UNUSED &&
                            (obstacle == ARC_DBG_NO_EPOLL || self->graph.nodes[index].foreign));
    return obstacle != ARC_DBG_NO_OBSTACLE && held_would_pass &&
           arc_dbg_object_at(&self->graph, index)->flags & ARC_DBG_IS_REACHED &&
           !arc_dbg_holder_of(self->snapshot, index);
}

static bool fails_the_run(const arc_dbg_analysis *self, uint32_t node) {
    arc_dbg_rule rule = self->request.rule;
    if (self->request.occasion != ARC_DBG_VERDICT)
        return false;
    if (is_lost(self, node) || rule == ARC_DBG_FAIL_ALL)
        return true;
    const arc_dbg_holder_row *row = arc_dbg_holder_of(self->snapshot, node);
    return rule == ARC_DBG_FAIL_UNUSED && !self->graph.nodes[node].foreign &&
           !may_be_lost(self, node) &&
           !(row && is_held_to_the_end(self, row) && !is_over_retained(self, row));
}

/* A report on a running process also shows an object whose extra reference may be in transit. */
bool arc_dbg_is_in_use(const arc_dbg_analysis *self, uint32_t node) {
    const arc_dbg_holder_row *row = arc_dbg_holder_of(self->snapshot, node);
    if (self->request.running)
        return !is_lost(self, node) &&
               (!row || arc_dbg_object_at(&self->graph, node)->references <= row->pointers);
    return self->request.occasion == ARC_DBG_VERDICT && row && !fails_the_run(self, node) &&
           !is_over_retained(self, row);
}

void arc_dbg_note_reach(arc_dbg_analysis *self, arc_dbg_reach *reach, uint32_t node) {
    if (self->graph.nodes[node].class == ARC_DBG_CYCLE) {
        reach->failing++;
        return;
    }
    reach->lost += is_lost(self, node);
    reach->failing += fails_the_run(self, node);
    arc_dbg_holder_row *row = arc_dbg_holder_of(self->snapshot, node);
    if (is_lost(self, node) || !row)
        return;
    bool over_retained = is_over_retained(self, row);
    if (!reach->reachable || (over_retained && !reach->over_retained))
        describe_holder(self, reach, row);
    reach->reachable++;
    reach->over_retained += over_retained;
}

static bool is_unjudged(const arc_dbg_analysis *self, uint32_t index) {
    const arc_dbg_summary *summary = &self->snapshot->summary;
    const arc_dbg_node *node = &self->graph.nodes[index];
    /* The hidden edges of a rooted object make other objects unexamined, if they matter. */
    if (node->class == ARC_DBG_ROOTED)
        return false;
    if (node->may_be_changing || arc_dbg_object_at(&self->graph, index)->flags & ARC_DBG_IS_UNREAD)
        return true;
    if (!arc_dbg_held_from_outside(node) || node->doubtful)
        return false;
    if (node->class == ARC_DBG_OUTSTANDING)
        return summary->scanned ? may_be_lost(self, index)
                                : self->request.rule == ARC_DBG_FAIL_LOST;
    return summary->unread || (node->foreign && !summary->settled);
}

void arc_dbg_count_unread(arc_dbg_analysis *self) {
    static const char *const obstacles[] = {
        [ARC_DBG_NO_OBSTACLE] = "a hook or a buffer hung, crashed or was gone",
#ifdef __wasm__
        [ARC_DBG_NO_COPY] = "memory cannot be scanned for pointers on WebAssembly",
#else
        [ARC_DBG_NO_COPY] = "the system refused a frozen copy of the process (if the other threads "
                            "are idle, use quiescent)",
#endif
        [ARC_DBG_NO_SCAN] = "memory cannot be scanned for pointers under a sanitizer or Valgrind, "
                            "or without /proc (if the other threads are idle, use quiescent)",
        [ARC_DBG_NO_REGISTERS] =
            "the system refused to stop the other threads, as it does under a "
            "debugger, after setuid or under a filter that forbids ptrace, so what their registers "
            "hold is unknown (if they are idle, use quiescent)",
        [ARC_DBG_HEAP_CHANGING] = "a thread was rearranging the heap (take another snapshot)",
        [ARC_DBG_MEMORY_MISSING] =
            "memory that may hold pointers was not read: --pid needs root for some shared memory, "
            "and the core file lacks memory after MADV_DONTDUMP or a change to coredump_filter",
        [ARC_DBG_UNKNOWN_MEMORY] =
            "their only pointers are in memory that may have been freed: malloc is not glibc's, "
            "musl's or jemalloc 5, or its heap was changing or damaged",
        [ARC_DBG_NO_EPOLL] =
            "the kernel may have their only pointers: in requests that wait in io_uring, or in "
            "epoll's data, which a core file lacks and /proc may refuse"};
    const arc_dbg_summary *summary = &self->snapshot->summary;
    size_t *of_site = ARC_DBG_NEW(self, size_t, self->snapshot->sites.count);
    size_t most = 0;
    uint32_t typical = 0;
    bool only_changing = true;
    for (uint32_t i = 0; i < self->graph.count; i++) {
        if (arc_dbg_serial(&self->graph, i) < self->request.since || !is_unjudged(self, i))
            continue;
        self->report.unread++;
        only_changing &= self->graph.nodes[i].may_be_changing;
        if (++of_site[arc_dbg_object_at(&self->graph, i)->site] > most) {
            most++;
            typical = i;
        }
    }
    if (!self->report.unread)
        return;
    const char *why = obstacles[summary->obstacle];
    if (only_changing)
        why = "they form a strong cycle that only plain pointers lead to, which is a leak unless a "
              "running thread was changing it";
    else if (summary->no_hooks && !summary->obstacle)
        why = "traverse hooks were not run, since no sandbox could be set up for them";
    self->report.why_unread =
        arc_dbg_format(self, "%s; the commonest type is %s", why,
                       arc_dbg_text_of(self, arc_dbg_type_name(self->snapshot, typical)));
}
