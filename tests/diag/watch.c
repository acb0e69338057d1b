/* Runs with watch=1. */
#include "things.h"

/* Doubles the live set several times over, and returns what was printed meanwhile. */
static const char *grow(size_t objects) {
    capture_stderr();
    Node *chain = NULL;
    while (objects--) {
        Node *link = arc_new(Node);
        link->left = chain;
        chain = link;
    }
    arc_release(chain);
    return captured_stderr();
}

START_TEST(growth_without_a_cycle_prints_nothing)
{ ck_assert_str_eq(grow(3000), ""); }

START_TEST(each_signature_is_reported_once)
{
    abandon(make_ring(2));
    ck_assert_str_eq(grow(100), "");
    const char *text = grow(1500);
    ck_assert_uint_eq(occurrences(text, "arcrt: watch: new strong cycle"), 1);
    ck_assert_contains(text, "signature: Node.left\n");
    abandon(make_ring(3));
    Node *other = arc_new(Node);
    other->right = arc_retain(other);
    abandon(other);
    text = grow(5000);
    ck_assert_uint_eq(occurrences(text, "arcrt: watch:"), 1);
    ck_assert_contains(text, "signature: Node.right\n");
}

static int hook_calls;

static void count_traverse(const void *self, arc_visitor *visitor) {
    (void)self;
    (void)visitor;
    hook_calls++;
}

static void count_describe(const void *self, char *buffer, size_t size) {
    (void)self;
    (void)snprintf(buffer, size, "%d", ++hook_calls);
}

typedef struct Hooked {
    Node node;
} Hooked;
static ARC_SUBTYPE(Hooked, Node, .traverse = count_traverse, .describe = count_describe);

START_TEST(it_calls_no_hook_and_reads_no_buffer)
{
    ARC_AUTO List *half_grown = arc_new(List);
    half_grown->items = (void **)(uintptr_t)0x1000;
    half_grown->length = 4;
    Hooked *hooked = arc_new(Hooked);
    hooked->node.left = arc_retain(hooked);
    abandon(hooked);
    ck_assert_contains(grow(600), "signature: Hooked.left\n");
    ck_assert_int_eq(hook_calls, 0);
    half_grown->items = NULL;
}

SUITE("watch", growth_without_a_cycle_prints_nothing, each_signature_is_reported_once,
      it_calls_no_hook_and_reads_no_buffer)
