/* Saving and loading a snapshot. This suite links no runtime. */
#include "heaps.h"

#include "diag/snapshot/file.h"
#include "diag/snapshot/layout.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

static unsigned char bytes[4096];
static size_t size;

static bool collect(int descriptor, const void *more, size_t count) {
    (void)descriptor;
    ck_assert_uint_le(size + count, sizeof bytes);
    if (count)
        memcpy(bytes + size, more, count);
    size += count;
    return true;
}

static arc_dbg_snapshot *encoded_sample(void) {
    uint32_t window = add_object("Window");
    add_edge(add_child(window, "toolbar", "Toolbar"), "owner", window);
    add_extra(add_child(hold("app", add_object("App")), "icon", "Image"), 5000);
    arc_dbg_snapshot *heap = finish_heap();
    heap->objects.items[window].label = arc_dbg_add_string(heap, "main");
    size = 0;
    ck_assert(arc_dbg_encode(heap, -1, collect));
    return heap;
}

/* The refusal of the first `count` bytes, or else the report on them. */
static const char *outcome_of(size_t count) {
    int file = memfd_create("snapshot", 0);
    ck_assert_int_eq(pwrite(file, bytes, count, 0), count);
    arc_dbg_snapshot loaded = {0};
    const char *outcome = arc_dbg_load(&loaded, file);
    outcome = outcome ? outcome : report_on(&loaded, (arc_dbg_request){0}, ARC_FORMAT_JSON);
    arc_dbg_snapshot_free(&loaded);
    close(file);
    return outcome;
}

START_TEST(a_loaded_snapshot_gives_the_same_report)
{
    char *before = strdup(report_on(encoded_sample(), (arc_dbg_request){0}, ARC_FORMAT_JSON));
    const char *after = outcome_of(size);
    ck_assert_str_eq(after, before);
    ck_assert_has(after, "\"label\": \"main\"");
    free(before);
}

START_TEST(every_prefix_is_refused_as_truncated)
{
    encoded_sample();
    ck_assert_has(outcome_of(0), "empty");
    for (size_t count = 1; count < size; count++)
        ck_assert_has(outcome_of(count), "truncated");
    ck_assert_has(outcome_of(size + 1), "other bytes follow");
}

START_TEST(a_newer_or_foreign_file_is_refused)
{
    encoded_sample();
    bytes[offsetof(arc_dbg_file_header, version)] = 2;
    ck_assert_has(outcome_of(size), "newer");
    bytes[8] = '\n';
    ck_assert_has(outcome_of(size), "copied as text");
    bytes[0] = '{';
    ck_assert_has(outcome_of(size), "not an arcrt snapshot");
}

START_TEST(a_table_that_a_later_release_adds_is_skipped)
{
    encoded_sample();
    bytes[offsetof(arc_dbg_file_header, tables)]++;
    collect(-1, &(arc_dbg_table_header){3, 2}, sizeof(arc_dbg_table_header));
    collect(-1, "abcdef", 6);
    ck_assert_has(outcome_of(size), "Toolbar.owner,Window.toolbar");
}

START_TEST(a_changed_byte_is_refused_or_harmless)
{
    encoded_sample();
    size_t refused = 0;
    for (size_t i = 0; i < size; i++) {
        bytes[i] ^= 0x41;
        refused += outcome_of(size)[0] != '{';
        bytes[i] ^= 0x41;
    }
    ck_assert_uint_gt(refused, size / 4);
}

START_TEST(saving_replaces_a_readable_file_with_a_private_one)
{
    char directory[] = "/tmp/arcsnap-XXXXXX";
    char path[64];
    ck_assert(mkdtemp(directory));
    (void)snprintf(path, sizeof path, "%s/a", directory);
    umask(0);
    close(creat(path, 0666));
    arc_dbg_snapshot *heap = encoded_sample();
    struct stat file;
    ck_assert(arc_dbg_save(heap, path) && stat(path, &file) == 0);
    ck_assert_int_eq(file.st_mode & 0777, 0600);
    ck_assert_int_eq(file.st_size, size);
    ck_assert(unlink(path) == 0 && rmdir(directory) == 0);
    ck_assert(!arc_dbg_save(heap, path) && errno == ENOENT);
    ck_assert(!arc_dbg_save(heap, "/dev/full") && errno == ENOSPC);
}

Suite *file_suite(void) {
    Suite *suite = suite_create("snapshot file");
    TCase *all = tcase_create("snapshot file");
    tcase_set_timeout(all, 120);
    tcase_add_checked_fixture(all, NULL, free_heaps);
    tcase_add_test(all, a_loaded_snapshot_gives_the_same_report);
    tcase_add_test(all, every_prefix_is_refused_as_truncated);
    tcase_add_test(all, a_newer_or_foreign_file_is_refused);
    tcase_add_test(all, a_table_that_a_later_release_adds_is_skipped);
    tcase_add_test(all, a_changed_byte_is_refused_or_harmless);
    tcase_add_test(all, saving_replaces_a_readable_file_with_a_private_one);
    suite_add_tcase(suite, all);
    return suite;
}
