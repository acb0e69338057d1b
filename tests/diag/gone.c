/* Descriptors, names and storage that are gone by the time of a report. */
#include "things.h"

#include <sys/mman.h>

enum {
    PAGE = 1 << 16
};

static void *map_page(void) {
    void *page = mmap(NULL, PAGE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    ck_assert_ptr_ne(page, MAP_FAILED);
    return page;
}

/* To the program this is as good as unmapping, and the test can still clean up afterwards. */
static void set_present(void *page, bool present) {
    ck_assert_int_eq(mprotect(page, PAGE, present ? PROT_READ | PROT_WRITE : PROT_NONE), 0);
}

typedef struct built_type {
    arc_type type;
    arc_field field;
    char name[8];
    char field_name[8];
} built_type;

static Node *abandon_instance(built_type *built, const char *name) {
    *built = (built_type){.field_name = "next"};
    (void)snprintf(built->name, sizeof built->name, "%s", name);
    built->field = (arc_field){built->field_name, ARC_FIELD_STRONG, .offset = offsetof(Node, left)};
    built->type = (arc_type){built->name, sizeof(Node), .fields = &built->field, .field_count = 1,
                             .describe = Node_arc_type.describe};
    Node *node = arc_alloc(&built->type, sizeof(Node));
    node->left = arc_retain(node);
    node->label = "described";
    return abandon(node);
}

START_TEST(a_cycle_keeps_its_names_when_its_descriptor_is_gone)
{
    built_type *built = map_page();
    abandon_instance(built, "Built");
    ck_assert_contains(report(), "Built \"described\"");
    set_present(built, false);
    const char *text = report();
    set_present(built, true);
    ck_assert_contains(text, "signature: Built.next\n");
    ck_assert_lacks(text, "described");
    built->type.size++;
    ck_assert_lacks(report(), "described");
    built->type.size--;
}

START_TEST(another_descriptor_in_the_same_place_is_another_type)
{
    static built_type built;
    abandon_instance(&built, "First");
    abandon_instance(&built, "Second");
    const char *text = report();
    ck_assert_contains(text, "signature: First.next\n");
    ck_assert_contains(text, "signature: Second.next\n");
}

START_TEST(the_hooks_of_a_gone_descriptor_are_not_called)
{
    arc_type *type = map_page();
    *type = Box_arc_type;
    Box *box = arc_alloc(type, sizeof(Box));
    box->item = arc_retain(box);
    abandon(box);
    set_present(type, false);
    assert_classes(0, .unexamined = 1);
    set_present(type, true);
    assert_classes(0, .cycle = 1);
}

START_TEST(an_object_whose_storage_is_gone_or_overwritten_is_unexamined)
{
    Box *box = arc_init(map_page(), &Box_arc_type);
    assert_classes(0, .outstanding = 1);
    set_present(box, false);
    assert_classes(0, .unexamined = 1);
    set_present(box, true);
    Box intact = *box;
    memset(box, 0x58, sizeof *box);
    assert_classes(0, .unexamined = 1);
    *box = intact;
    arc_release(box);
}

START_TEST(a_root_that_is_gone_is_ignored)
{
    Leaf **slot = map_page();
    ARC_AUTO Leaf *leaf = *slot = arc_new(Leaf);
    arc_diag_root(slot);
    set_present(slot, false);
    assert_classes(0, .outstanding = 1);
}

static void traverse_with_a_passing_name(const void *self, arc_visitor *visitor) {
    static char name[8];
    (void)snprintf(name, sizeof name, "kept");
    arc_visit(visitor, ((const Box *)self)->item, name);
    memset(name, 0, sizeof name);
}

START_TEST(the_name_given_to_a_visit_is_copied)
{
    static arc_type type;
    type = Box_arc_type;
    type.traverse = traverse_with_a_passing_name;
    Box *box = arc_alloc(&type, sizeof(Box));
    box->item = arc_retain(box);
    abandon(box);
    ck_assert_contains(report(), "signature: Box.kept\n");
}

SUITE("gone", a_cycle_keeps_its_names_when_its_descriptor_is_gone,
      another_descriptor_in_the_same_place_is_another_type,
      the_hooks_of_a_gone_descriptor_are_not_called,
      an_object_whose_storage_is_gone_or_overwritten_is_unexamined, a_root_that_is_gone_is_ignored,
      the_name_given_to_a_visit_is_copied)
