/* The analysis and the formats, on snapshots built by hand. This suite links no runtime. */
#include "diag/analysis/analysis.h"
#include "diag/report/report.h"

#include <check.h>
#include <string.h>

#define ck_assert_has(text, part) ck_assert_msg(strstr(text, part), "no \"%s\" in:\n%s", part, text)

static arc_dbg_snapshot heap;
static arc_dbg_report *report;
static char *text;

static void clean_up(void) {
    arc_dbg_snapshot_free(&heap);
    arc_dbg_report_free(report);
    free(text);
    report = NULL;
    text = NULL;
}

/* With no function, the site's frames are left to a source. */
static uint32_t site(const char *type, const char *function) {
    arc_dbg_site_row row = {.type = arc_dbg_add_string(&heap, type), .resolved = function != NULL};
    if (function) {
        row.frames = (arc_dbg_rows){(uint32_t)heap.frames.count, 1};
        ARC_DBG_ADD_ROW(&heap, frames,
                        {.function = arc_dbg_add_string(&heap, function),
                         .path = arc_dbg_add_string(&heap, "/src/app.c"),
                         .line = 7});
    }
    ARC_DBG_ADD_ROW(&heap, sites, row);
    return (uint32_t)heap.sites.count - 1;
}

static void object(uint32_t made_at, uint32_t references, uint16_t flags) {
    ARC_DBG_ADD_ROW(&heap, objects,
                    {.serial = heap.objects.count + 1,
                     .size = 32,
                     .flags = flags,
                     .references = references,
                     .first_edge = (uint32_t)heap.edges.count,
                     .site = made_at});
}

/* From the latest object. */
static void edge(const char *type, const char *field, uint32_t target) {
    ARC_DBG_ADD_ROW(&heap, edges, {target, arc_dbg_add_step(&heap, type, field)});
}

static const char *written(arc_dbg_request request, arc_diag_format format) {
    arc_dbg_report_free(report);
    free(text);
    request.detailed = true;
    report = arc_dbg_analyze(&heap, request);
    ck_assert(report && !heap.failed);
    size_t size = 0;
    FILE *out = open_memstream(&text, &size);
    if (request.explain)
        arc_dbg_write_holder(report, ARC_DBG_COLOR_NEVER, out);
    else
        arc_dbg_write(report, format, ARC_DBG_COLOR_NEVER, out);
    ck_assert_int_eq(fclose(out), 0);
    return text;
}

static const arc_dbg_request at_exit = {.occasion = ARC_DBG_VERDICT};

static void add_window_cycle(void) {
    uint32_t first = (uint32_t)heap.objects.count;
    object(site("Window", "window_open"), 1, 0);
    heap.objects.items[first].label = arc_dbg_add_string(&heap, "ma\xFFin");
    edge("Window", "toolbar", first + 1);
    object(site("Toolbar", "toolbar_new"), 1, 0);
    edge("Toolbar", "owner", first);
    edge("Toolbar", "icon", first + 2);
    object(site("Icon", "toolbar_new"), 1, 0);
}

START_TEST(an_empty_snapshot_is_clean)
{
    ck_assert_str_eq(written(at_exit, ARC_FORMAT_TEXT), "");
    ck_assert(!report->has_leaks);
}

START_TEST(a_cycle_is_written_in_each_format)
{
    add_window_cycle();
    heap.summary.pid = 4242;
    ck_assert_str_eq(written(at_exit, ARC_FORMAT_TEXT),
                     "arcrt: 3 objects (96 bytes) leaked, 1 finding\n\n"
                     "#1 strong cycle, 1 time, keeping 3 objects (96 bytes)\n"
                     "   ┌─▶ Window \"main\"        made in window_open, app.c:7\n"
                     "   │     .toolbar\n"
                     "   │   Toolbar              made in toolbar_new, app.c:7\n"
                     "   └──── .owner             hint: points back to an older object; make it "
                     "weak or unowned\n"
                     "   also holds 1 Icon\n"
                     "   signature: Toolbar.owner,Window.toolbar\n"
                     "   to suppress: cycle:Toolbar.owner,Window.toolbar\n");
    written(at_exit, ARC_FORMAT_JSON);
    ck_assert_has(text, "\"version\": 1, \"pid\": 4242, \"leaks\": true");
    ck_assert_has(text, "\"cycle\": 2, \"held_by_cycle\": 1");
    written(at_exit, ARC_FORMAT_DOT);
    ck_assert_has(text, "n1_1 -> n1_0 [label=\" .owner\\n make it weak");
}

START_TEST(flags_and_counts_decide_the_classes)
{
    uint32_t made_at = site("Node", "make");
    object(made_at, 1, ARC_DBG_IS_ROOT);
    edge("Node", "next", 1);
    object(made_at, 1, 0);
    object(made_at, 1, ARC_DBG_IS_FOREIGN);
    object(made_at, 1, 0);
    written(at_exit, ARC_FORMAT_TEXT);
    ck_assert(report->counts.rooted == 2 && report->counts.unexamined == 1);
    ck_assert(report->counts.outstanding == 1 && report->has_leaks);
    written((arc_dbg_request){.explain = true, .subject = 1}, ARC_FORMAT_TEXT);
    ck_assert_has(text, "held by a root");
    ck_assert_has(text, ".next");
    heap.summary.unread = true;
    written(at_exit, ARC_FORMAT_TEXT);
    ck_assert(report->counts.unexamined == 2 && !report->has_leaks);
}

START_TEST(more_edges_than_references_are_a_problem)
{
    object(site("Pair", "make"), 1, ARC_DBG_IS_ROOT);
    edge("Pair", "first", 1);
    edge("Pair", "first", 1);
    object(site("Leaf", "make"), 1, 0);
    written(at_exit, ARC_FORMAT_TEXT);
    ck_assert_has(text, "misuse: Pair.first is one of more edges");
    ck_assert_uint_eq(report->problems.count, 1);
}

START_TEST(suppressions_and_a_fork_take_findings_away)
{
    add_window_cycle();
    arc_dbg_suppressions set = {0};
    ck_assert_uint_eq(arc_dbg_suppressions_parse(&set, "cycle:Toolbar.*", 15, "set", stderr), 0);
    written((arc_dbg_request){.suppressions = &set}, ARC_FORMAT_TEXT);
    ck_assert(report->findings.items[0]->suppressed && !report->has_leaks);
    arc_dbg_arena_free_all(&set.arena);
    heap.summary.fork_serial = 3;
    ck_assert_str_eq(written(at_exit, ARC_FORMAT_TEXT), "");
}

START_TEST(a_history_is_paired_off)
{
    object(site("Session", "main"), 1, 0);
    ARC_DBG_ADD_ROW(&heap, changes, {.times = 1, .change = ARC_DBG_MADE});
    uint32_t handle = site("", "handle");
    ARC_DBG_ADD_ROW(&heap, changes, {.times = 5, .change = ARC_DBG_RETAINED, .site = handle});
    ARC_DBG_ADD_ROW(&heap, changes, {.times = -4, .change = ARC_DBG_RELEASED, .site = handle});
    ARC_DBG_ADD_ROW(&heap, changes, {.times = -1, .change = ARC_DBG_RELEASED});
    written(at_exit, ARC_FORMAT_TEXT);
    ck_assert_has(text, "left unbalanced:\n       +1 retained in handle, app.c:7\n   signature");
}

static int frames_asked;

static void add_frames(arc_dbg_source *source, uint32_t index) {
    (void)source;
    frames_asked++;
    heap.sites.items[index].resolved = true;
}

START_TEST(a_source_is_asked_once_and_only_for_what_is_shown)
{
    for (int i = 0; i < 1000; i++)
        object(site("Kept", NULL), 1, ARC_DBG_IS_ROOT);
    object(site("Leaked", NULL), 1, 0);
    arc_dbg_source source = {.add_frames = add_frames};
    written((arc_dbg_request){.source = &source}, ARC_FORMAT_TEXT);
    ck_assert_has(text, "Leaked");
    written((arc_dbg_request){.source = &source}, ARC_FORMAT_TEXT);
    ck_assert_int_eq(frames_asked, 1);
}

int main(void) {
    TCase *tests = tcase_create("snapshots");
    tcase_add_checked_fixture(tests, NULL, clean_up);
    tcase_add_test(tests, an_empty_snapshot_is_clean);
    tcase_add_test(tests, a_cycle_is_written_in_each_format);
    tcase_add_test(tests, flags_and_counts_decide_the_classes);
    tcase_add_test(tests, more_edges_than_references_are_a_problem);
    tcase_add_test(tests, suppressions_and_a_fork_take_findings_away);
    tcase_add_test(tests, a_history_is_paired_off);
    tcase_add_test(tests, a_source_is_asked_once_and_only_for_what_is_shown);
    Suite *suite = suite_create("snapshots");
    suite_add_tcase(suite, tests);
    SRunner *runner = srunner_create(suite);
    srunner_run_all(runner, CK_ENV);
    int failed = srunner_ntests_failed(runner);
    srunner_free(runner);
    return failed != 0;
}
