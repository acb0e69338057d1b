/* Snapshots built by hand, as a scan would leave them, and reports on them. */
#ifndef TESTS_DIAG_HEAPS_H
#define TESTS_DIAG_HEAPS_H

#include "diag/analysis/analysis.h"
#include "diag/report/report.h"

#include <check.h>
#include <string.h>

#define ck_assert_has(text, part) ck_assert_msg(strstr(text, part), "no \"%s\" in:\n%s", part, text)
#define ck_assert_lacks(text, part) ck_assert_msg(!strstr(text, part), "\"%s\" in:\n%s", part, text)

enum {
    OBJECT_SIZE = 32
};

/* These add to the heap that is being built. An object is made in the function "make_TYPE". */
uint32_t add_object(const char *type);
uint32_t add_child(uint32_t parent, const char *field, const char *type);
void add_edge(uint32_t from, const char *field, uint32_t to);
void add_extra(uint32_t object, uint64_t bytes);

/* Gives the object one reference from outside. With no symbol, that is on a stack. */
uint32_t hold(const char *symbol, uint32_t object);
uint32_t lose(uint32_t object);

/* Ends the heap and starts another. The snapshot, like a report's text, lasts until free_heaps. */
arc_dbg_snapshot *finish_heap(void);
const char *report_on(arc_dbg_snapshot *snapshot, arc_dbg_request request, arc_diag_format format);
const arc_dbg_report *last_report(void);
void free_heaps(void);

Suite *usage_suite(void);
Suite *file_suite(void);

#endif
