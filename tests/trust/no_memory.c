/* Each allocation that the runtime makes fails in turn. The call must work without it, or fault
 * having changed nothing, and then work when it is made again. */
#include "counted.h"
#include "injector.h"

#include "arc/chains.h"

#include <sys/wait.h>
#include <unistd.h>

typedef struct Vector {
    arc_header arc;
    size_t length;
    Node *items[];
} Vector;

static ARC_TYPE(Vector, ARC_FIELDS(ARC_STRONG_ARRAY(Vector, items, length)));

/* Longer than the queue that publication keeps on the stack, and than that queue doubled. */
enum {
    LONG = 150
};

/* The operands are static, since longjmp may spoil automatic ones. */
static Node *list, *owner, *result;
static Vector *vector;
static size_t size;
static arc_weak observer;
static arc_atomic cell;
static arc_region *region;
static arc_reuse token;
static arc_type dynamic_type;

/* Defines a call for `attempt`. */
#define CALL(name, statement)                                                                      \
    static void name(void) {                                                                       \
        statement;                                                                                 \
    }

/* Makes the call. If it faults, `unchanged` must hold, and it is made again. */
#define INSIST(call, unchanged)                                                                    \
    do {                                                                                           \
        if (!attempt(call)) {                                                                      \
            ck_assert(unchanged);                                                                  \
            call();                                                                                \
        }                                                                                          \
    } while (0)

#define SCENARIO(name)                                                                             \
    static void name##_scenario(void);                                                             \
    static void name##_to_the_end(void) {                                                          \
        name##_scenario();                                                                         \
        ck_assert_int_eq(live_nodes(), 0);                                                         \
    }                                                                                              \
    START_TEST(name)                                                                               \
    { fail_each_allocation_of(name##_to_the_end); }                                                \
    static void name##_scenario(void)

static size_t shared_nodes(const Node *node) {
    size_t count = 0;
    for (; node; node = node->next)
        count += arc_is_shared(node);
    return count;
}

static bool list_is_untouched(void) {
    return shared_nodes(list) == 0 && arc_count(list) == 1;
}

CALL(allocate, result = counted(arc_alloc(&Node_arc_type, size)))
CALL(try_to_allocate, result = counted(arc_try_alloc(&Node_arc_type, size)))

SCENARIO(allocation_faults_and_works_the_next_time) {
    for (size = sizeof(Node); size < 100000; size *= 6) {
        INSIST(allocate, !result);
        arc_release(arc_take(&result));
    }
}

SCENARIO(the_try_form_returns_null_and_never_faults) {
    for (size = sizeof(Node); size < 100000; size *= 6) {
        ck_assert(attempt(try_to_allocate));
        ck_assert(result || allocation_failed());
        arc_release(arc_take(&result));
    }
}

CALL(make_instance, result = counted(arc_alloc(&dynamic_type, sizeof(Node))))

SCENARIO(a_failed_instance_does_not_hold_the_owner_of_its_type) {
    list = new_list(LONG, false);
    dynamic_type = (arc_type){.name = "Instance",
                              .size = sizeof(Node),
                              .base = &Node_arc_type,
                              .flags = ARC_TYPE_SHARED,
                              .owner = list};
    INSIST(make_instance, arc_count(list) == 1 && shared_nodes(list) % LONG == 0);
    ck_assert_uint_eq(shared_nodes(list), LONG);
    arc_release(arc_take(&list));
    arc_release(arc_take(&result));
}

CALL(publish, (void)arc_publish(list))

SCENARIO(a_failed_publication_takes_all_of_its_marks_back) {
    list = new_list(LONG, true);
    observer = arc_weak_make(list->next);
    INSIST(publish, list_is_untouched() && !arc_weak_expired(&observer));
    ck_assert_uint_eq(shared_nodes(list), LONG);
    arc_release(arc_take(&list));
    ck_assert(arc_weak_expired(&observer));
}

CALL(store, arc_store(owner, next, list))
CALL(store_weakly, arc_weak_store(owner, peer, list))
CALL(store_atomically, arc_atomic_store(&cell, list))

SCENARIO(a_failed_store_leaves_the_slot_and_the_value_alone) {
    owner = arc_publish(new_list(2, false));
    list = new_list(LONG, false);
    INSIST(store, list_is_untouched() && live_nodes() == LONG + 2 && owner->next != list);
    arc_release(arc_take(&list));
    list = new_list(LONG, false);
    INSIST(store_atomically, list_is_untouched() && !arc_atomic_load(&cell));
    arc_release(arc_take(&list));
    ck_assert_int_eq(live_nodes(), 2 * LONG + 1);
    arc_atomic_store(&cell, NULL);
    arc_release(arc_take(&owner));
}

SCENARIO(a_failed_weak_store_leaves_the_slot_empty_and_the_target_whole) {
    owner = arc_publish(new_list(1, false));
    list = new_list(LONG, false);
    INSIST(store_weakly,
           arc_weak_expired(&owner->peer) && arc_is_unique(list) && shared_nodes(list) % LONG == 0);
    ck_assert(!arc_weak_expired(&owner->peer) && shared_nodes(list) == LONG);
    arc_release(arc_take(&list));
    ck_assert(arc_weak_expired(&owner->peer));
    arc_release(arc_take(&owner));
}

CALL(observe, observer = arc_weak_make(list))

SCENARIO(a_failed_first_observer_leaves_the_target_unique) {
    list = new_list(1, false);
    INSIST(observe, arc_is_unique(list));
    ck_assert(!arc_weak_expired(&observer));
    arc_release(arc_take(&list));
    ck_assert(arc_weak_expired(&observer));
}

static arc_weak_map *map;
static arc_collector *collector;
static size_t notices;

static void count_notice(void *unused) {
    (void)unused;
    notices++;
}

CALL(add_notice, arc_on_death(list, count_notice, NULL))
CALL(make_map, map = arc_weak_map_new())
CALL(set_in_map, arc_weak_map_set(map, result, owner))
CALL(remove_from_map, arc_weak_map_remove(map, result))

SCENARIO(a_failed_notice_or_map_entry_is_not_there_and_removal_never_faults) {
    list = new_list(40, false);
    owner = new_list(1, false);
    INSIST(add_notice, notices == 0);
    INSIST(make_map, !map);
    for (result = list, size = 0; result; result = result->next, size++)
        INSIST(set_in_map, arc_weak_map_count(map) == size && arc_count(owner) == size + 1 &&
                               !arc_weak_map_get(map, result));
    /* NOLINTNEXTLINE(clang-analyzer-core.NullDereference): the list is not empty */
    for (result = list->next; result; result = result->next)
        ck_assert(attempt(remove_from_map));
    arc_release(arc_take(&list));
    ck_assert(notices == 1 && arc_count(owner) == 1);
    arc_release(arc_take(&map));
    arc_release(arc_take(&owner));
}

CALL(make_collector, collector = arc_collector_new(0))
CALL(add_candidate, arc_collector_add(collector, list))
CALL(collect, size = arc_collect_if_due(collector) + arc_collect(collector))

SCENARIO(a_collection_with_no_memory_frees_nothing_and_harms_nothing) {
    INSIST(make_collector, !collector);
    list = new_list(1000, false);
    INSIST(add_candidate, arc_is_unique(list));
    Node *last = list;
    while (last->next)
        last = last->next;
    last->next = arc_retain(list);
    ck_assert(attempt(collect) && size == 0 && arc_count(list) == 2 && arc_count(last) == 1);
    arc_release(arc_take(&list));
    ck_assert(attempt(collect));
    ck_assert(size == 1000 || (size == 0 && allocation_failed() && live_nodes() == 1000));
    ck_assert_uint_eq(size + arc_collect(collector), 1000);
    arc_release(arc_take(&collector));
}

static bool succeeded;
static arc_notice notice;
static void *buffer;

CALL(try_add, succeeded = arc_collector_try_add(collector, list))
CALL(try_observe, succeeded = arc_weak_try_make(list, &observer))
CALL(try_notice, succeeded = arc_try_on_death(list->next, count_notice, NULL, &notice))
CALL(try_make_map, succeeded = (map = arc_weak_map_try_new()))
CALL(try_set, succeeded = arc_weak_map_try_set(map, result, owner))
CALL(try_buffer, succeeded = (buffer = arc_buffer_alloc(100000)))

/* The call must not fault. If it reports failure, `unchanged` must hold, and it is made again. */
#define RETRY(call, unchanged)                                                                     \
    do {                                                                                           \
        ck_assert(attempt(call));                                                                  \
        ck_assert(succeeded || (unchanged));                                                       \
        if (!succeeded)                                                                            \
            call();                                                                                \
    } while (0)

SCENARIO(each_try_form_reports_failure_and_changes_nothing) {
    INSIST(make_collector, !collector);
    list = new_list(2, false);
    owner = new_list(1, false);
    result = new_list(1, false);
    RETRY(try_add, arc_collector_stats(collector).candidates == 0);
    RETRY(try_observe, arc_is_unique(list) && !observer.bits);
    RETRY(try_notice, arc_is_unique(list->next) && !notice.bits);
    RETRY(try_make_map, !map);
    RETRY(try_set, arc_is_unique(result) && arc_is_unique(owner) && !arc_weak_map_count(map));
    RETRY(try_buffer, !buffer);
    ck_assert(arc_collector_stats(collector).candidates == 1 && arc_count(owner) == 2);
    arc_buffer_free(buffer);
    arc_release(arc_take(&list));
    ck_assert(notices == 1 && arc_weak_expired(&observer));
    arc_release(arc_take(&result));
    arc_release(arc_take(&owner));
    arc_release(arc_take(&map));
    arc_release(arc_take(&collector));
}

CALL(make_incremental, collector = arc_collector_new(ARC_COLLECTOR_INCREMENTAL))
CALL(run_pass, for (int i = 0; i < 1000; i++) arc_collect_if_due(collector))

SCENARIO(a_pass_with_no_memory_leaves_its_garbage_for_later) {
    INSIST(make_incremental, !collector);
    list = new_list(2, false);
    INSIST(add_candidate, arc_is_unique(list));
    ck_assert(attempt(collect));
    list->next->next = list;
    buffer = arc_buffer_alloc(8 << 20);
    ck_assert(attempt(run_pass));
    ck_assert(live_nodes() == 0 || allocation_failed());
    arc_buffer_free(buffer);
    arc_collect(collector);
    arc_release(arc_take(&collector));
}

CALL(resize, vector = arc_resize_move(vector, items, size))

SCENARIO(a_failed_resize_keeps_the_object_and_its_elements) {
    static const size_t sizes[] = {2, 30, 1000, 50000, 100, 1};
    vector = arc_new_flex(Vector, items, 1);
    vector->items[vector->length++] = new_list(1, false);
    for (size_t i = 0; i < sizeof sizes / sizeof *sizes; i++) {
        size = sizes[i];
        INSIST(resize, arc_is_unique(vector) && vector->length == 1);
        ck_assert(live_nodes() == 1 && arc_is_a(vector->items[0], &Node_arc_type));
        ck_assert(size == 1 || !vector->items[size - 1]);
    }
    arc_release(arc_take(&vector));
}

CALL(reuse, result = counted(arc_alloc_reusing(&Node_arc_type, size, token)))

SCENARIO(a_failed_reuse_does_not_consume_its_token) {
    for (size = sizeof(Node); size < 5000; size *= 40) {
        token = arc_release_for_reuse(new_list(1, false));
        INSIST(reuse, !result);
        arc_release(arc_take(&result));
    }
}

CALL(begin_region, region = arc_region_begin(0))
CALL(fill_region, vector = arc_region_alloc(region, &dynamic_type))
CALL(end_region, arc_region_end(arc_take(&region)))

SCENARIO(a_region_survives_a_failed_allocation_and_ends_without_one) {
    INSIST(begin_region, !region);
    dynamic_type = (arc_type){.name = "Wide", .size = 8000, .base = &Vector_arc_type};
    for (int i = 0; i < 6; i++) {
        INSIST(fill_region, !vector);
        vector->items[vector->length++] = new_list(1, false);
        arc_release(arc_take(&vector));
    }
    ck_assert_int_eq(live_nodes(), 6);
    ck_assert(attempt(end_region));
}

/* A value too large to be set aside on the stack, in a type that a region accepts. */
typedef struct Row {
    Node *first, *second;
    char padding[1000];
} Row;

typedef struct Sheet {
    arc_header arc;
    struct Sheet *next;
    arc_weak watched;
    Row *rows;
    size_t length;
} Sheet;

static ARC_LAYOUT(Row, ARC_STRONG(Row, first), ARC_STRONG(Row, second));
static ARC_TYPE(Sheet, ARC_FIELDS(ARC_STRONG(Sheet, next), ARC_WEAK(Sheet, watched),
                                  ARC_EMBEDDED_BUFFER(Sheet, rows, length, Row)));

static Row source, target;
static Sheet *sheet, *copy;

CALL(copy_row, arc_value_copy(Row, &target, &source))
CALL(store_row, arc_value_store(Row, NULL, &target, &source))
CALL(move_row, arc_value_store_move(Row, NULL, &target, &source))
CALL(drop_row, arc_value_drop(Row, NULL, &target))

static bool source_is_untouched(void) {
    return target.first != source.first && arc_count(source.first) == 1 &&
           !arc_is_shared(source.first) && shared_nodes(source.second) == 0;
}

SCENARIO(a_failed_store_of_a_value_publishes_and_changes_nothing) {
    source = (Row){new_list(1, false), new_list(LONG, false), ""};
    INSIST(store_row, source_is_untouched());
    arc_value_drop(Row, NULL, &source);
    source = (Row){new_list(1, false), new_list(LONG, false), ""};
    INSIST(move_row, source_is_untouched() && live_nodes() == 2 * LONG + 2);
    ck_assert(!source.first && shared_nodes(target.second) == LONG);
    INSIST(drop_row, live_nodes() == LONG + 1 && target.first);
    source.first = new_list(1, false);
    ck_assert(attempt(copy_row) && arc_count(source.first) == 2);
    arc_release(source.first);
    drop_row();
}

static void count_edge(void *child, const char *name, void *count) {
    *(size_t *)count += child && name;
}

CALL(copy_out, copy = arc_region_copy_out(region, sheet))
CALL(count_edges, arc_each_edge(copy, count_edge, &size))

SCENARIO(a_failed_copy_out_leaves_nothing_behind) {
    list = new_list(1, false);
    region = arc_region_begin(0);
    for (int i = 0; i < 34; i++) {
        Sheet *added = arc_region_new(region, Sheet);
        added->next = sheet;
        sheet = added;
    }
    sheet->rows = calloc(2, sizeof(Row));
    sheet->rows[sheet->length++].second = arc_retain(list);
    arc_weak_store(sheet->next, watched, sheet);
    INSIST(copy_out, !copy && arc_count(list) == 2 && arc_count(sheet) == 1);
    arc_release(arc_take(&sheet));
    arc_region_end(region);
    ck_assert(attempt(count_edges) && size == 2 && !arc_weak_expired(&copy->next->watched));
    arc_release(arc_take(&copy));
    arc_release(arc_take(&list));
}

static Node storage;

static void use_the_stack(void) {
    ARC_LOCAL(Node, local);
    counted(local);
}

CALL(initialize, result = counted(arc_init(&storage, &Node_arc_type)))
CALL(lint, size = arc_type_lint((const arc_type *[]){&Node_arc_type, &Vector_arc_type}, 2, NULL))

SCENARIO(callers_storage_and_the_lint_fault_cleanly) {
    INSIST(initialize, !result);
    arc_release(arc_take(&result));
    INSIST(use_the_stack, live_nodes() == 0);
    INSIST(lint, size == 0);
    ck_assert_uint_eq(size, 2);
}

static arc_context *context;

CALL(make_context, context = arc_context_new())
CALL(enter_context, arc_context_switch(context))
CALL(free_context, arc_context_free(context))

SCENARIO(only_making_a_context_needs_memory) {
    INSIST(make_context, !context);
    ck_assert(attempt(enter_context));
    (void)arc_defer_begin();
    arc_release(new_list(LONG, true));
    arc_release(arc_region_new(arc_region_begin(0), Vector));
    arc_context_switch(NULL);
    ck_assert(attempt(free_context));
}

static void use_the_controls(void) {
    arc_heap_set_limit(arc_heap_stats().live + (1 << 20));
    arc_heap_trim();
}

SCENARIO(the_controls_need_no_memory_and_a_failure_is_not_charged_to_the_limit) {
    arc_release(new_list(3000, true));
    ck_assert(attempt(use_the_controls));
    size = 700 << 10;
    INSIST(allocate, !result);
    arc_release(arc_take(&result));
    ck_assert(attempt(use_the_controls));
}

CALL(release, arc_release(arc_take(&list)))

static void *attempt_the_release(void *unused) {
    ck_assert(attempt(release));
    return unused;
}

/* The thread is new, so it has no heap to take the pages into, and no place for the entries. */
SCENARIO(a_release_needs_no_memory_even_on_a_new_thread) {
    list = arc_publish(new_list(3000, true));
    join_thread(start_thread(attempt_the_release, NULL));
    arc_release(new_list(3000, true));
}

CALL(unlink_the_rest, arc_store(owner, next, NULL))

/* The nodes are too large for pages, so the record of the waiting death is the first to need one.
 */
SCENARIO(a_death_that_cannot_wait_is_not_lost) {
    owner = counted(arc_alloc(&Node_arc_type, 4000));
    owner->next = counted(arc_alloc(&Node_arc_type, 4000));
    arc_publish(owner);
    arc_defer_scope scope = arc_defer_begin();
    ck_assert(attempt(unlink_the_rest));
    arc_defer_end(scope);
    ck_assert_int_eq(live_nodes(), 1);
    arc_release(arc_take(&owner));
}

static arc_diag_result verdict;
static arc_diag_counts counts;
static FILE *report;

static void observe_and_check(void) {
    observe();
    verdict = arc_diag_check(&(arc_diag_options){.out = report}, &counts);
}

SCENARIO(a_leak_check_is_right_or_unavailable_but_never_clean) {
    report = tmpfile();
    list = new_list(3, false);
    list->next->next->next = list;
    INSIST(observe_and_check, arc_is_unique(list));
    if (verdict == ARC_DIAG_UNAVAILABLE)
        ck_assert(allocation_failed() || !arc_diag_enabled());
    else
        ck_assert(verdict == ARC_DIAG_LEAKS && counts.cycle == 3 && ftell(report) > 0);
    arc_teardown(arc_take(&list));
    (void)fclose(report);
}

typedef uint64_t Boxed;
#define BOX(tag, address) ((Boxed)(tag) << 48 | (uintptr_t)(address))
static ARC_BOXED_LAYOUT(Boxed, 48, 0xFFFC, 0xFFFC);

/* A chain through masks, arrays and boxed words, whose finalizers check their nearest owner's slot.
 */
typedef struct Link {
    Node node;
    const struct Link *above;
    size_t length;
    void *items[3];
    uint8_t boxed_length;
    Boxed boxed[3];
} Link;

static void link_finalize(void *self) {
    const Link *above = ((Link *)self)->above;
    if (above && (above->node.next || above->items[1] || above->items[0] != (void *)1))
        ck_abort_msg("a dying owner's slots are not NULL and its immediate");
    if (above && (above->boxed[0] != BOX(0x4000, 8) || above->boxed[1] != BOX(0xFFFC, NULL)))
        ck_abort_msg("a dying owner's boxed words are not its number and NULL");
    if (above && above->above && (uintptr_t)above->above->node.next % 8)
        ck_abort_msg("a dying owner's slot is neither NULL nor its value");
}

typedef Link MaskedLink;
static ARC_SUBTYPE(MaskedLink, Node, .finalize = link_finalize);
static ARC_SUBTYPE(Link, MaskedLink,
                   ARC_FIELDS(ARC_STRONG_ARRAY(Link, items, length),
                              ARC_EMBEDDED_ARRAY(Link, boxed, boxed_length, Boxed)));

static Node *new_chain(size_t length) {
    Node *head = NULL;
    Link *last = NULL;
    for (uint64_t seed = 1; length > 0; length--) {
        Link *link = next_random(&seed) % 2 ? arc_new(Link) : arc_new(MaskedLink);
        counted(link);
        if (!last)
            head = &link->node;
        else if (!arc_is_a(last, &Link_arc_type))
            last->node.next = &link->node;
        else if (next_random(&seed) % 2)
            last->items[1] = link;
        else
            last->boxed[1] = BOX(0xFFFC, link);
        link->boxed_length = 3;
        link->boxed[0] = BOX(0x4000, 8);
        link->boxed[1] = BOX(0xFFFC, NULL);
        link->above = last;
        link->length = 3;
        link->items[0] = (void *)1;
        last = link;
    }
    return head;
}

CALL(drain, arc_defer_drain(SIZE_MAX))

SCENARIO(a_deep_graph_dies_whole_wherever_memory_runs_out) {
    list = new_chain(150);
    ck_assert(attempt(release));
    arc_defer_scope scope = arc_defer_begin();
    arc_release(new_chain(50));
    ck_assert(attempt(drain));
    arc_defer_end(scope);
}

/* Long enough that quadratic time would not end. */
START_TEST(a_very_deep_graph_dies_with_no_memory_at_all)
{
    list = new_chain(200000 + scaled(800000));
    refuse_all_memory();
    ck_assert(attempt(release) && allocation_failed());
    ck_assert_int_eq(live_nodes(), 0);
}
END_TEST

static chain doomed;
static link_kind doomed_kind;

/* Release would make its records in the pages that it has left. The process ends without them. */
static void use_up_the_heap(void) {
    while (!arc_diag_enabled() && arc_try_new(ChainHolder))
        continue;
}

static void release_doomed(void) {
    use_up_the_heap();
    arc_release(doomed.head);
}

static void release_doomed_in_a_scope(void) {
    use_up_the_heap();
    arc_defer_scope scope = arc_defer_begin();
    arc_release(doomed.head);
    arc_defer_end(scope);
}

static void *release_doomed_with_no_memory(void *call) {
    build_chain(&doomed, doomed_kind, 3000 + scaled(7000), 0);
    refuse_all_memory();
    ck_assert(attempt(*(void (**)(void))call));
    ck_assert(allocation_failed());
    return NULL;
}

/* One attempt is all that a process has. */
static void chains_die_with_no_memory(void (*call)(void)) {
    for (link_kind kind = 0; kind <= BY_EACH_KIND; kind++) {
        pid_t child = fork();
        if (child == 0) {
            doomed_kind = kind;
            run_on_small_stack(release_doomed_with_no_memory, &call);
            _exit(doomed.ended == doomed.length ? 0 : 1);
        }
        int status = -1;
        ck_assert_msg(waitpid(child, &status, 0) == child && status == 0,
                      "links of kind %d: wait status %#x", kind, status);
    }
}

START_TEST(a_chain_through_any_hook_dies_with_no_memory_at_all)
{
    chains_die_with_no_memory(release_doomed);
    chains_die_with_no_memory(release_doomed_in_a_scope);
}
END_TEST

SUITE("no memory", a_chain_through_any_hook_dies_with_no_memory_at_all,
      a_leak_check_is_right_or_unavailable_but_never_clean,
      allocation_faults_and_works_the_next_time, the_try_form_returns_null_and_never_faults,
      a_failed_instance_does_not_hold_the_owner_of_its_type,
      a_failed_publication_takes_all_of_its_marks_back,
      a_failed_store_leaves_the_slot_and_the_value_alone,
      a_failed_weak_store_leaves_the_slot_empty_and_the_target_whole,
      a_failed_first_observer_leaves_the_target_unique,
      a_failed_notice_or_map_entry_is_not_there_and_removal_never_faults,
      each_try_form_reports_failure_and_changes_nothing,
      a_pass_with_no_memory_leaves_its_garbage_for_later,
      a_collection_with_no_memory_frees_nothing_and_harms_nothing,
      a_failed_store_of_a_value_publishes_and_changes_nothing,
      a_failed_copy_out_leaves_nothing_behind, a_failed_resize_keeps_the_object_and_its_elements,
      a_failed_reuse_does_not_consume_its_token,
      a_region_survives_a_failed_allocation_and_ends_without_one,
      callers_storage_and_the_lint_fault_cleanly, a_release_needs_no_memory_even_on_a_new_thread,
      a_death_that_cannot_wait_is_not_lost, a_deep_graph_dies_whole_wherever_memory_runs_out,
      a_very_deep_graph_dies_with_no_memory_at_all, only_making_a_context_needs_memory,
      the_controls_need_no_memory_and_a_failure_is_not_charged_to_the_limit)
