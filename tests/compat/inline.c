/* 1.0's inline code reads the thread's free lists and the registry's entries by itself. */
#include "support/support.h"

#ifdef ARCRT_HEAP_H
#error "this file must be compiled with 1.0's headers"
#endif

/* As if another part of the program, built later, called it. */
void arc_heap_trim(void);

enum {
    SPIKE = 40000
};

typedef struct Node {
    arc_header arc;
    struct Node *next;
    size_t serial;
    unsigned char bytes[];
} Node;
static ARC_TYPE(Node, ARC_FIELDS(ARC_STRONG(Node, next)));

static Node *nodes[SPIKE];
static arc_weak observers[3][SPIKE];

static size_t count_discarded(const arc_weak *all) {
    size_t count = 0;
    for (size_t i = 0; i < SPIKE; i++)
        count += arc_impl_entry_named((uint32_t)all[i].bits)->state == 0;
    return count;
}

static size_t count_loaded(const arc_weak *all) {
    size_t count = 0;
    for (size_t i = 0; i < SPIKE; i++) {
        ARC_AUTO Node *node = arc_weak_load(&all[i]);
        if (node && node != nodes[i])
            ck_abort_msg("observer %zu gave another object", i);
        count += node != NULL;
    }
    return count;
}

START_TEST(dead_observers_stay_dead_when_their_entries_are_discarded_and_used_again)
{
    for (size_t round = 0; round < 3; round++) {
        for (size_t i = 0; i < SPIKE; i++) {
            nodes[i] = round == 1 ? arc_publish(arc_new(Node)) : arc_new(Node);
            observers[round][i] = arc_weak_make(nodes[i]);
        }
        for (size_t other = 0; other <= round; other++)
            ck_assert_uint_eq(count_loaded(observers[other]), other == round ? SPIKE : 0);
        for (size_t i = 0; i < SPIKE; i++)
            arc_release(arc_take(&nodes[i]));
        arc_heap_trim();
        ck_assert_uint_gt(count_discarded(observers[round]), SPIKE / 2);
        for (size_t other = 0; other <= round; other++)
            ck_assert_uint_eq(count_loaded(observers[other]), 0);
    }
}
END_TEST

static void *replace_nodes(void *first) {
    uint64_t seed = (uintptr_t)first;
    for (size_t i = (uintptr_t)first; i < SPIKE; i += 2) {
        if (nodes[i] && nodes[i]->serial != i)
            ck_abort_msg("node %zu was overwritten", i);
        arc_release(nodes[i]);
        size_t length = (next_random(&seed) >> 32) % (i % 50 ? 600 : 5000);
        Node *node = i % 3 ? arc_new_flex(Node, bytes, length) : arc_new(Node);
        if (node->next || node->serial || (i % 3 && length && node->bytes[length - 1]))
            ck_abort_msg("node %zu is not zeroed", i);
        memset(node->bytes, 0xff, i % 3 ? length : 0);
        node->serial = i;
        nodes[i] = arc_publish(node);
    }
    arc_heap_trim();
    return NULL;
}

START_TEST(objects_of_every_size_are_zeroed_and_apart_across_threads_and_trims)
{
    for (int round = 0; round < 3; round++) {
        pthread_t other = start_thread(replace_nodes, (void *)(uintptr_t)(round % 2));
        replace_nodes((void *)(uintptr_t)(1 - round % 2));
        join_thread(other);
    }
    for (size_t i = 0; i < SPIKE; i++)
        arc_release(arc_take(&nodes[i]));
}
END_TEST

SUITE("1.0's inline code", dead_observers_stay_dead_when_their_entries_are_discarded_and_used_again,
      objects_of_every_size_are_zeroed_and_apart_across_threads_and_trims)
