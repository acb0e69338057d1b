/* A finalizer that a collection runs may yield. */
#include "arc/fixtures.h"
#include "fiber.h"

static arc_collector *collector;
static size_t freed_by_fiber;

static void yield_in_finalizer(Node *self) {
    (void)self;
    require(arc_collect(collector) == 0);
    fiber_yield();
}

static void collect_on_fiber(void *unused) {
    (void)unused;
    freed_by_fiber = arc_collect(collector);
}

static Node *loop_of(Node *node) {
    arc_collector_add(collector, node);
    return node->left = node;
}

START_TEST(other_contexts_collect_while_a_finalizer_waits)
{
    for (unsigned flags = 0; flags <= ARC_COLLECTOR_INCREMENTAL;
         flags += ARC_COLLECTOR_INCREMENTAL) {
        collector = arc_collector_new(flags);
        Node *old = arc_retain(loop_of(leaf('o')));
        loop_of(acting('s', yield_in_finalizer, NULL))->right = leaf('h');
        fiber *waiting = fiber_new(collect_on_fiber, NULL, true);
        ck_assert(fiber_resume(waiting));
        size_t freed = 0;
        for (size_t i = 0; i < 20000; i++) {
            Pair *request = pair(NULL, NULL);
            arc_collector_add(collector, request->first = request);
            freed += arc_collect_if_due(collector);
            require(i < freed + 3000);
        }
        arc_release(old);
        ck_assert_uint_eq(freed + arc_collect(collector), 20001);
        ck_assert(!fiber_resume(waiting));
        ck_assert_uint_eq(freed_by_fiber, 2);
        ck_assert_journal("soh");
        arc_release(collector);
    }
}
END_TEST

/* The release of the key's value would wait in the scope, past the end of the collection. */
START_TEST(a_key_may_die_in_a_scope_while_its_map_is_being_collected)
{
    for (int on_cycle = 0; on_cycle < 2; on_cycle++) {
        collector = arc_collector_new(0);
        Node *key = leaf('k');
        Node *client = loop_of(acting('c', yield_in_finalizer, NULL));
        Pair *value = pair(on_cycle ? arc_retain(client) : NULL, NULL);
        arc_weak_map_set(client->right = arc_weak_map_new(), key, value);
        arc_release(value);
        fiber *waiting = fiber_new(collect_on_fiber, NULL, true);
        arc_defer_scope scope = arc_defer_begin();
        ck_assert(fiber_resume(waiting));
        arc_release(key);
        ck_assert(!fiber_resume(waiting));
        arc_defer_end(scope);
        ck_assert_uint_eq(freed_by_fiber, on_cycle ? 3 : 2);
        ck_assert_journal("ck");
        arc_release(collector);
    }
}
END_TEST

SUITE("fibers_collector", other_contexts_collect_while_a_finalizer_waits,
      a_key_may_die_in_a_scope_while_its_map_is_being_collected)
