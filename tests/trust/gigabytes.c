/* A heap of more than half of a 32-bit address space. Its pages are never touched. */
#include "support/support.h"

#define PIECE ((size_t)128 << 20)

enum {
    PIECES = 18
};

typedef struct Blob {
    arc_header arc;
    char data[];
} Blob;

static ARC_TYPE(Blob);

START_TEST(the_totals_stay_right_past_two_gibibytes)
{
    Blob *blobs[PIECES];
    for (size_t i = 0; i < PIECES; i++)
        ck_assert_ptr_nonnull(blobs[i] = arc_try_new_flex(Blob, data, PIECE));
    ck_assert_uint_eq(arc_heap_stats().live / PIECE, PIECES);
    ck_assert_uint_eq(arc_heap_stats().resident / PIECE, PIECES);
    for (size_t i = 0; i < PIECES; i++)
        arc_release(blobs[i]);
    arc_heap_trim();
    ck_assert_uint_lt(arc_heap_stats().resident, PIECE);
}
END_TEST

START_TEST(a_size_at_the_edge_of_the_largest_does_not_wrap_round)
{
    for (size_t short_by = 0; short_by <= 64; short_by += 8) {
        ck_assert_ptr_null(arc_try_alloc(&Blob_arc_type, PTRDIFF_MAX - short_by));
        ck_assert_ptr_null(arc_try_alloc(&Blob_arc_type, SIZE_MAX - short_by));
    }
    ck_assert_uint_eq(arc_heap_stats().live, 0);
}
END_TEST

SUITE("gigabytes", the_totals_stay_right_past_two_gibibytes,
      a_size_at_the_edge_of_the_largest_does_not_wrap_round)
