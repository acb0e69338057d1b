/* Dominators, groups, growth and the report on a snapshot. This suite links no runtime. */
#include "heaps.h"

#include "diag/analysis/grouping.h"

static const arc_dbg_request plain;

static uint32_t next_random(uint64_t *state, uint32_t limit) {
    *state = *state * 6364136223846793005U + 1442695040888963407U;
    return (uint32_t)(*state >> 33) % limit;
}

static size_t lines_in(const char *text) {
    size_t lines = 0;
    for (; *text; text++)
        lines += *text == '\n';
    return lines;
}

/* Returns the table. */
static uint32_t add_server(int entries, int listeners) {
    uint32_t server = hold("server", add_object("Server"));
    uint32_t table = add_child(server, "cache", "Table");
    for (int i = 0; i < listeners; i++)
        add_child(server, "listeners", "Listener");
    for (int i = 0; i < entries; i++)
        add_extra(add_child(add_child(table, "value", "Entry"), "body", "Blob"), 8128);
    return table;
}

enum {
    MOST_NODES = 24
};

static void mark_reachable(const arc_dbg_snapshot *heap, uint32_t at, uint32_t without,
                           bool *reached) {
    if (at == without || reached[at])
        return;
    reached[at] = true;
    for (uint32_t i = heap->objects.items[at].first_edge; i < arc_dbg_edges_end(heap, at); i++)
        mark_reachable(heap, heap->edges.items[i].target, without, reached);
}

static bool dominates_by_removal(const arc_dbg_snapshot *heap, uint32_t above, uint32_t below) {
    bool reached[MOST_NODES] = {false};
    for (size_t i = 0; i < heap->holders.count; i++)
        mark_reachable(heap, heap->holders.items[i].object, above, reached);
    return !reached[below];
}

START_TEST(an_object_dominates_what_its_removal_would_free)
{
    uint64_t state = 1;
    for (int round = 0; round < 600; round++) {
        uint32_t count = 2 + next_random(&state, MOST_NODES - 1);
        hold("first", add_object("Node"));
        for (uint32_t i = 1; i < count; i++) {
            add_child(round % 2 ? next_random(&state, i) : i - 1, "next", "Node");
            if (next_random(&state, 12) == 0)
                hold(round % 3 ? "other" : NULL, i);
        }
        for (uint32_t more = next_random(&state, count); more; more--) {
            uint32_t from = next_random(&state, count);
            add_edge(from, "other", next_random(&state, count));
        }
        arc_dbg_analysis analysis = {.snapshot = finish_heap()};
        arc_dbg_classify(&analysis);
        const uint32_t *dominators = arc_dbg_find_dominators(&analysis, &analysis.graph);
        for (uint32_t below = 0; below < count; below++) {
            bool found[MOST_NODES] = {false};
            for (uint32_t at = below; at != ARC_DBG_NONE && !found[at]; at = dominators[at])
                found[at] = true;
            for (uint32_t above = 0; above < count; above++)
                if (found[above] != dominates_by_removal(analysis.snapshot, above, below))
                    ck_abort_msg("round %d: %u over %u", round, above, below);
        }
        arc_dbg_arena_free_all(&analysis.arena);
        free_heaps();
    }
}

START_TEST(the_report_starts_with_what_retains_the_most)
{
    add_server(1280, 9);
    ck_assert_str_eq(
        report_on(finish_heap(), plain, ARC_FORMAT_TEXT),
        "arcrt: process 42 has 2,571 objects, 10 MiB\n"
        "arcrt: most retained: server (global) → Server.cache → Table.value → Entry: 1,280 "
        "objects, 10 MiB\n"
        "arcrt: no leaked cycle, and no lost object\n"
        "\n"
        "What retains the most:\n"
        "   server (global) → Server.cache → Table.value → Entry: 1,280 objects, 10 MiB\n"
        "       with 1,280 Blob (10200 KiB)\n"
        "   server (global) → Server.listeners → Listener: 9 objects, 288 bytes\n"
        "   server (global) → Server: 1 object, 32 bytes\n"
        "   server (global) → Server.cache → Table: 1 object, 32 bytes\n"
        "\n"
        "By type: 1,280 Blob (10200 KiB), 1,280 Entry (40 KiB), 9 Listener (288 bytes), 1 Server "
        "(32 bytes), 1 Table (32 bytes)\n");
    ck_assert(!last_report()->has_leaks && last_report()->findings.count == 0);
}

START_TEST(neither_of_two_owners_retains_what_they_share)
{
    uint32_t app = hold("app", add_object("App"));
    uint32_t image = add_child(add_child(app, "left", "View"), "image", "Image");
    add_edge(add_child(app, "right", "Panel"), "icon", image);
    add_extra(image, 5000);
    arc_dbg_snapshot *heap = finish_heap();
    ck_assert_has(report_on(heap, (arc_dbg_request){.type = "View"}, ARC_FORMAT_TEXT),
                  "App.left → View: 1 object, 32 bytes\n");
    ck_assert_has(report_on(heap, (arc_dbg_request){.type = "App"}, ARC_FORMAT_TEXT),
                  "App: 1 object, 5128 bytes\n");
    ck_assert_has(
        report_on(heap, plain, ARC_FORMAT_TEXT),
        "View.image → Image: 1 object, 5032 bytes\n       also held through Panel.icon\n");
}

START_TEST(a_long_chain_is_one_group)
{
    uint32_t last = hold("head", add_object("Node"));
    for (int i = 1; i < 100000; i++)
        last = add_child(last, "next", "Node");
    ck_assert_has(report_on(finish_heap(), plain, ARC_FORMAT_TEXT),
                  "   head (global) → (Node.next, repeated) → Node: 100,000 objects, 3125 KiB\n");
    ck_assert_uint_eq(last_report()->usage->listed.count, 1);
}

START_TEST(a_chain_of_two_types_collapses)
{
    uint32_t last = hold("head", add_object("Cell"));
    for (int i = 0; i < 1000; i++)
        last = add_child(add_child(last, "box", "Box"), "cell", "Cell");
    const char *text = report_on(finish_heap(), plain, ARC_FORMAT_TEXT);
    ck_assert_has(text, "(Cell.box, Box.cell, repeated)");
    ck_assert_uint_le(last_report()->usage->listed.count, 4);
}

START_TEST(a_table_within_a_table_keeps_its_own_path)
{
    uint32_t outer = add_child(hold("app", add_object("App")), "sessions", "Table");
    uint32_t session = add_child(add_child(outer, "slot", "Slot"), "value", "Session");
    uint32_t inner = add_child(session, "notes", "Table");
    for (int i = 0; i < 100; i++)
        add_child(inner, "slot", "Slot");
    ck_assert_has(report_on(finish_heap(), plain, ARC_FORMAT_TEXT),
                  "Slot.value → Session.notes → Table.slot → Slot: 100 objects");
}

START_TEST(a_reference_on_a_stack_does_not_change_a_path)
{
    hold(NULL, add_server(100, 0));
    hold(NULL, add_object("Request"));
    hold("", add_object("Secret"));
    const char *text = report_on(finish_heap(), plain, ARC_FORMAT_TEXT);
    ck_assert_has(text, "server (global) → Server.cache → Table.value → Entry: 100 objects");
    ck_assert_has(text, "a thread's stack → Request: 1 object");
    ck_assert_has(text, "0x4658 (global) → Secret: 1 object");
}

START_TEST(an_array_with_no_symbol_is_one_holder_in_both_snapshots)
{
    arc_dbg_snapshot *heaps[2];
    for (int time = 0; time < 2; time++) {
        hold("", add_object("Config"));
        hold("", add_object("Config"));
        for (int i = 0; i < (time ? 200 : 3); i++)
            hold("", add_object("Bucket"));
        heaps[time] = finish_heap();
    }
    const char *text = report_on(heaps[1], plain, ARC_FORMAT_TEXT);
    ck_assert_has(text, "   0x4010..0x4648 (global) → Bucket: 200 objects");
    ck_assert_has(text, "   0x4008 (global) → Config: 1 object");
    text = report_on(heaps[1], (arc_dbg_request){.earlier = heaps[0]}, ARC_FORMAT_TEXT);
    ck_assert_has(text, "   0x4010..0x4648 (global) → Bucket: +197 objects");
}

START_TEST(the_verdict_counts_what_only_looks_over_retained)
{
    for (int leaks = 0; leaks < 2; leaks++) {
        uint32_t config = hold("config", add_object("Config"));
        if (leaks)
            lose(add_object("Request"));
        arc_dbg_snapshot *heap = finish_heap();
        heap->objects.items[config].references = 9;
        heap->holders.items[0].pointers = 1;
        ck_assert_has(report_on(heap, plain, ARC_FORMAT_TEXT),
                      leaks ? "leaked, 1 finding; 1 other finding looks over-retained\n"
                            : "no lost object; 1 finding looks over-retained\n");
    }
}

START_TEST(resident_memory_is_shown_as_far_as_it_is_known)
{
    add_server(3, 0);
    arc_dbg_request since = {.earlier = finish_heap()};
    add_server(3, 0);
    arc_dbg_snapshot *now = finish_heap();
    ck_assert_lacks(report_on(now, since, ARC_FORMAT_TEXT), "Resident");
    now->summary.resident = 50 << 20;
    ck_assert_has(report_on(now, since, ARC_FORMAT_TEXT), "\nResident: 50 MiB in the whole");
    ck_assert_lacks(report_on(now, since, ARC_FORMAT_JSON), "resident_bytes_growth");
    since.earlier->summary.resident = 20 << 20;
    ck_assert_has(report_on(now, since, ARC_FORMAT_TEXT), "\nResident: 50 MiB (+30 MiB) in");
    ck_assert_has(report_on(now, since, ARC_FORMAT_JSON),
                  "\"resident_bytes\": 52428800, \"resident_bytes_growth\": 31457280,");
}

START_TEST(resident_growth_that_the_objects_lack_is_pointed_out)
{
    add_server(3, 0);
    arc_dbg_request since = {.earlier = finish_heap()};
    add_server(3, 0);
    arc_dbg_snapshot *now = finish_heap();
    now->summary.resident = since.earlier->summary.resident = 20 << 20;
    ck_assert_lacks(report_on(now, since, ARC_FORMAT_TEXT), "resident memory grew");
    ck_assert_lacks(report_on(now, since, ARC_FORMAT_TEXT), "A malloc block counts");
    now->summary.resident = 50 << 20;
    ck_assert_has(report_on(now, since, ARC_FORMAT_TEXT),
                  "arcrt: resident memory grew by 30 MiB, and the objects did not\n");
    ck_assert_has(report_on(now, since, ARC_FORMAT_TEXT), "A malloc block counts");
}

static arc_dbg_snapshot *queues_of(int waiting, int running, int records) {
    for (int i = 0; i < waiting + running; i++)
        hold(i < waiting ? "waiting" : "running", add_object("Job"));
    for (int i = 0; i < records; i++)
        hold("log", add_object("Record"));
    return finish_heap();
}

START_TEST(what_moved_between_holders_is_no_growth)
{
    arc_dbg_request since = {.earlier = queues_of(100, 0, 0)};
    const char *text = report_on(queues_of(20, 80, 10), since, ARC_FORMAT_TEXT);
    ck_assert_has(text, "most growth: log (global)");
    ck_assert_lacks(text, "running");
    text = report_on(queues_of(20, 85, 10), since, ARC_FORMAT_TEXT);
    ck_assert_has(text, "most growth: log (global)");
    ck_assert_has(text, "running (global) → Job: +85 objects");
    ck_assert_has(text, "up to 2560 bytes of that may have moved here from other paths");
}

START_TEST(cycles_of_one_shape_are_one_row)
{
    for (int i = 0; i < 20; i++) {
        uint32_t first = add_object(i % 2 ? "Parser" : "Session");
        add_edge(add_child(first, "peer", i % 2 ? "Session" : "Parser"), "peer", first);
    }
    arc_dbg_snapshot *heap = finish_heap();
    heap->summary.release = true;
    ck_assert_has(report_on(heap, plain, ARC_FORMAT_TEXT), "Parser: 20 objects, 1280 bytes");
    ck_assert_uint_eq(last_report()->usage->listed.count, 1);
}

START_TEST(cycles_and_lost_objects_are_leaks_and_take_nothing_that_is_in_use)
{
    uint32_t request = lose(add_object("Request"));
    add_edge(request, "cache", add_server(100, 0));
    uint32_t window = add_object("Window");
    add_edge(add_child(window, "toolbar", "Toolbar"), "owner", window);
    arc_dbg_snapshot *heap = finish_heap();
    const char *text = report_on(heap, plain, ARC_FORMAT_TEXT);
    ck_assert_ptr_eq(strstr(text, "arcrt: 3 objects leaked, 2 findings\n"), text);
    ck_assert_has(text, "signature: Toolbar.owner,Window.toolbar\n");
    ck_assert_has(text, "(lost) → Request: 1 object, 32 bytes\n");
    ck_assert_has(text, "(leaked cycle) → Window: 1 object, 64 bytes\n");
    ck_assert(last_report()->has_leaks);
    ck_assert_has(text, "older object");
    heap->summary.release = true;
    ck_assert_lacks(report_on(heap, plain, ARC_FORMAT_TEXT), "older object");
}

START_TEST(any_heap_fits_a_screen_and_every_byte_is_listed_once)
{
    uint64_t state = 7;
    char name[16];
    uint32_t count = 40000;
    for (uint32_t i = 0; i < count; i++) {
        (void)snprintf(name, sizeof name, "T%u", next_random(&state, 40));
        uint32_t parent = i < 60 ? 0 : i - 1 - next_random(&state, i % 2 ? i : 50);
        if (i < 60)
            i < 30 ? lose(add_object(name)) : hold(name, add_object(name));
        else
            add_edge(parent, "child", add_object(name));
        if (i > 60 && i % 5 == 0)
            add_edge(next_random(&state, i), "other", i);
    }
    arc_dbg_snapshot *heap = finish_heap();
    ck_assert_uint_le(lines_in(report_on(heap, plain, ARC_FORMAT_TEXT)), 50);
    for (int profile = 0; profile < 2; profile++) {
        report_on(heap, plain, profile ? ARC_FORMAT_PPROF : ARC_FORMAT_JSON);
        const arc_dbg_usage *usage = profile ? last_report()->profile : last_report()->usage;
        int64_t bytes = 0;
        for (size_t i = 0; i < usage->listed.count; i++)
            bytes += usage->listed.items[i]->retained[ARC_DBG_NOW].bytes;
        ck_assert_int_eq(bytes, (int64_t)count * OBJECT_SIZE);
    }
}

START_TEST(growth_is_by_path_and_type_with_the_stacks_of_new_objects)
{
    add_server(1280, 20);
    arc_dbg_request since = {.earlier = finish_heap()};
    uint32_t table = add_server(1280, 20);
    for (int i = 0; i < 10; i++)
        add_child(table - 1, "listeners", "Listener");
    arc_dbg_snapshot *now = finish_heap();
    const char *text = report_on(now, since, ARC_FORMAT_TEXT);
    ck_assert_has(text, "What grew, most first:\n"
                        "   server (global) → Server.listeners → Listener: +10 objects, +320 bytes "
                        "(to 30, 960 bytes)\n"
                        "       10 made in make_Listener, app.c:7\n\n"
                        "By type: +10 Listener (+320 bytes)\n");
    ck_assert_lacks(text, "Entry");
    ck_assert_lacks(text, "Debug");
    now->summary.release = true;
    ck_assert_has(report_on(now, since, ARC_FORMAT_TEXT), "With Debug");
    text = report_on(since.earlier, (arc_dbg_request){.earlier = now}, ARC_FORMAT_TEXT);
    ck_assert_has(text, "snapshot, -10 objects, -320 bytes\narcrt: nothing grew\n");
}

START_TEST(a_type_is_shown_with_each_path_that_holds_it)
{
    add_server(3, 0);
    add_child(hold("queue", add_object("Job")), "result", "Blob");
    arc_dbg_snapshot *heap = finish_heap();
    const char *text = report_on(heap, (arc_dbg_request){.type = "Blob"}, ARC_FORMAT_TEXT);
    ck_assert_has(text, "has 4 objects, 24 KiB, of the type Blob\n");
    ck_assert_has(text, "Table.value → Entry.body → Blob: 3 objects, 24 KiB\n");
    ck_assert_has(text, "queue (global) → Job.result → Blob: 1 object, 32 bytes\n");
    text = report_on(heap, (arc_dbg_request){.type = "blob"}, ARC_FORMAT_TEXT);
    ck_assert_has(text, "has no objects of the type blob\n");
    ck_assert_has(text, "By type: 4 Blob");
}

START_TEST(names_stay_text_in_every_format)
{
    add_child(hold("g\033\"", add_object("A\n\"\xFF")), "f\\\"", "B");
    arc_dbg_snapshot *heap = finish_heap();
    ck_assert_has(report_on(heap, plain, ARC_FORMAT_TEXT),
                  "g\\x1b\" (global) → A\\x0a\".f\\\" → B");
    ck_assert_has(report_on(heap, plain, ARC_FORMAT_JSON), "\"A\\u000a\\\".f\\\\\\\"\"");
    ck_assert_has(report_on(heap, plain, ARC_FORMAT_DOT), "\" A\\\\x0a\\\".f\\\\\\\" \"");
    ck_assert_has(report_on(heap, plain, ARC_FORMAT_HEAPSNAPSHOT), "\"g\\u001b\\\" (global)\"");
}

START_TEST(ids_are_unique_even_if_serials_are_not)
{
    add_server(2, 0);
    arc_dbg_snapshot *heap = finish_heap();
    for (size_t i = 0; i < heap->objects.count; i++)
        heap->objects.items[i].serial = i % 2;
    report_on(heap, plain, ARC_FORMAT_HEAPSNAPSHOT);
    const arc_dbg_devtools_graph *devtools = last_report()->devtools;
    ck_assert_uint_eq(devtools->nodes.count, 7);
    for (size_t i = 0; i < devtools->nodes.count; i++)
        for (size_t k = 0; k < i; k++)
            ck_assert_uint_ne(devtools->nodes.items[i].id, devtools->nodes.items[k].id);
}

START_TEST(a_busy_thread_may_have_one_reference_in_transit)
{
    for (uint32_t references = 2; references <= 3; references++) {
        hold(NULL, add_object("Job"));
        arc_dbg_snapshot *heap = finish_heap();
        heap->objects.items[0].references = references;
        heap->objects.items[0].flags |= ARC_DBG_IS_IN_USE;
        heap->holders.items[0].pointers = 1;
        heap->holders.items[0].places = 1U << ARC_DBG_IN_STACK;
        const char *text = report_on(heap, plain, ARC_FORMAT_TEXT);
        ck_assert_int_eq(strstr(text, "over-retained") != NULL, references == 3);
    }
}

Suite *usage_suite(void) {
    Suite *suite = suite_create("usage");
    TCase *all = tcase_create("usage");
    tcase_set_timeout(all, 120);
    tcase_add_checked_fixture(all, NULL, free_heaps);
    tcase_add_test(all, an_object_dominates_what_its_removal_would_free);
    tcase_add_test(all, the_report_starts_with_what_retains_the_most);
    tcase_add_test(all, neither_of_two_owners_retains_what_they_share);
    tcase_add_test(all, a_long_chain_is_one_group);
    tcase_add_test(all, a_chain_of_two_types_collapses);
    tcase_add_test(all, a_table_within_a_table_keeps_its_own_path);
    tcase_add_test(all, a_reference_on_a_stack_does_not_change_a_path);
    tcase_add_test(all, an_array_with_no_symbol_is_one_holder_in_both_snapshots);
    tcase_add_test(all, the_verdict_counts_what_only_looks_over_retained);
    tcase_add_test(all, resident_memory_is_shown_as_far_as_it_is_known);
    tcase_add_test(all, resident_growth_that_the_objects_lack_is_pointed_out);
    tcase_add_test(all, what_moved_between_holders_is_no_growth);
    tcase_add_test(all, cycles_of_one_shape_are_one_row);
    tcase_add_test(all, cycles_and_lost_objects_are_leaks_and_take_nothing_that_is_in_use);
    tcase_add_test(all, any_heap_fits_a_screen_and_every_byte_is_listed_once);
    tcase_add_test(all, growth_is_by_path_and_type_with_the_stacks_of_new_objects);
    tcase_add_test(all, a_type_is_shown_with_each_path_that_holds_it);
    tcase_add_test(all, names_stay_text_in_every_format);
    tcase_add_test(all, ids_are_unique_even_if_serials_are_not);
    tcase_add_test(all, a_busy_thread_may_have_one_reference_in_transit);
    suite_add_tcase(suite, all);
    return suite;
}
