/* Blocks must never overlap or be lost, whichever thread frees them and whichever has ended. Each
 * object is filled with a pattern that is checked when it is released. */
#include "arc/fixtures.h"

typedef struct Stamped {
    arc_header arc;
    uint16_t size;
    unsigned char stamp;
    unsigned char data[];
} Stamped;

static ARC_TYPE(Stamped, .flags = ARC_TYPE_SHARED);

static Stamped *stamped(size_t size, uint64_t stamp) {
    Stamped *object = arc_new_flex(Stamped, data, size);
    require(all_bytes_are(object->data, size, 0));
    object->size = (uint16_t)size;
    object->stamp = (unsigned char)stamp;
    memset(object->data, object->stamp, size);
    return object;
}

static void check_and_release(Stamped *object) {
    if (!object)
        return;
    require(arc_count(object) == 1 && all_bytes_are(object->data, object->size, object->stamp));
    arc_release(object);
}

typedef struct batch {
    size_t count;
    size_t size;
    size_t stride; /* of the objects that drop_batch releases */
    Stamped **objects;
} batch;

static batch new_batch(size_t count, size_t size) {
    return (batch){count, size, 1, calloc(count, sizeof(void *))};
}

static void *fill_batch(void *argument) {
    batch *self = argument;
    for (size_t i = 0; i < self->count; i++)
        if (!self->objects[i])
            self->objects[i] = stamped(self->size, i);
    return NULL;
}

static void *drop_batch(void *argument) {
    batch *self = argument;
    for (size_t i = 0; i < self->count; i += self->stride)
        check_and_release(arc_take(&self->objects[i]));
    return NULL;
}

static void end_batch(batch *self) {
    self->stride = 1;
    drop_batch(self);
    free(self->objects);
}

START_TEST(objects_of_many_sizes_and_lifetimes_never_overlap)
{
    uint64_t seed = 1;
    batch live = new_batch(scaled(30000), 0);
    for (size_t phase = 0; phase < 6; phase++) {
        for (size_t i = 0; i < 2 * live.count; i++) {
            Stamped **slot = &live.objects[next_random(&seed) % live.count];
            check_and_release(arc_take(slot));
            if (phase % 2 == 0)
                *slot = stamped(next_random(&seed) % 600, i);
        }
    }
    end_batch(&live);
}
END_TEST

START_TEST(emptied_pages_serve_another_size)
{
    for (size_t size = 0; size < 500; size += 70) {
        batch all = new_batch(scaled(20000), size);
        fill_batch(&all);
        end_batch(&all);
    }
}
END_TEST

START_TEST(the_holes_that_another_thread_makes_can_be_filled_again)
{
    const size_t strides[] = {1, 2, 7, 50, 1000};
    batch all = new_batch(scaled(30000), 100);
    for (size_t i = 0; i < 2 * COUNT_OF(strides); i++) {
        fill_batch(&all);
        /* Freeing a few here first makes this thread the owner of the pages. */
        all.stride = 97;
        if (i % 2)
            drop_batch(&all);
        all.stride = strides[i / 2];
        run_threads(1, drop_batch, &all);
    }
    end_batch(&all);
}
END_TEST

START_TEST(objects_outlive_the_thread_that_made_them)
{
    batch all = new_batch(scaled(5000), 40);
    for (size_t round = 0; round < 40; round++) {
        run_threads(1, fill_batch, &all);
        all.stride = 1 + round % 5;
        if (round % 3)
            drop_batch(&all);
        else
            run_threads(1, drop_batch, &all);
    }
    end_batch(&all);
}
END_TEST

static Stamped *exchange_board[4096];
static size_t traders;

static void *trade(void *unused) {
    uint64_t seed = bump(&traders);
    for (size_t i = scaled(20000); i > 0; i--) {
        uint64_t draw = next_random(&seed);
        Stamped *made = stamped(draw % 4 * 150, draw >> 8);
        Stamped **slot = &exchange_board[(draw >> 16) % COUNT_OF(exchange_board)];
        check_and_release(__atomic_exchange_n(slot, made, __ATOMIC_ACQ_REL));
    }
    return unused;
}

START_TEST(threads_that_come_and_go_may_free_one_anothers_objects_at_once)
{
    for (int generation = 0; generation < 6; generation++)
        run_threads(4, trade, NULL);
    for (size_t i = 0; i < COUNT_OF(exchange_board); i++)
        check_and_release(arc_take(&exchange_board[i]));
}
END_TEST

SUITE("heap", objects_of_many_sizes_and_lifetimes_never_overlap, emptied_pages_serve_another_size,
      the_holes_that_another_thread_makes_can_be_filled_again,
      objects_outlive_the_thread_that_made_them,
      threads_that_come_and_go_may_free_one_anothers_objects_at_once)
