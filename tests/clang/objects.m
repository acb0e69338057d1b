/* Managed structs: counts, __weak, finalizers, results, pools and ordinary arcrt code. */
#include "clang/model.h"

ARC_STRUCT(Bare, long double number;);
ARC_STRUCT_TYPE(Bare);

START_TEST(a_new_struct_is_zeroed_shared_and_of_its_type)
{
    HELD Bare *bare = arc_try_make(Bare);
    ck_assert(bare->number == 0);
    ck_assert(arc_is_shared((__bridge void *)bare));
    ck_assert(arc_is_a((__bridge void *)bare, &Bare_arc_type));
    ck_assert_uint_eq(Bare_arc_type.size, sizeof(arc_header) + sizeof(long double));
    ck_assert(!Bare_arc_type.traverse && !Bare_arc_type.clear);
}
END_TEST

START_TEST(members_die_in_the_order_of_their_entries_and_open_ones_last)
{
    {
        Node *root = node_new('r');
        Node *captured = node_new('d');
        root->action = ^{
          use((__bridge void *)captured);
        };
        root->any = node_new('e');
        root->pair[0] = node_new('c');
        root->pair[1] = node_new('a');
        root->child = node_new('b');
        root->bits = 7;
        captured = NULL;
        same(root);
    }
    ck_assert_str_eq(deaths, "rabcde");
}
END_TEST

START_TEST(assignment_releases_the_old_value_and_survives_itself)
{
    HELD Node *root = node_new('r');
    root->child = node_new('a');
    root->child->child = node_new('b');
    root->child = same(root->child);
    ck_assert_str_eq(deaths, "");
    root->child = root->child->child;
    ck_assert_str_eq(deaths, "a");
}
END_TEST

START_TEST(a_weak_variable_is_null_once_its_target_has_died)
{
    HELD Node *child = node_new('c');
    __weak Node *observer;
    {
        HELD Node *parent = node_new('p');
        parent->child = child;
        observer = child->parent = parent;
        __weak Node *copy = observer;
        ck_assert(copy == parent && child->parent == parent);
    }
    ck_assert_str_eq(deaths, "p");
    ck_assert(!observer && !child->parent);
}
END_TEST

static void use_the_dying(Node *self) {
    Node *child = self->child;
    __weak Node *observer = self;
    use(NULL); /* or the optimizer takes the load's result from the store */
    ck_assert(!observer && !child->parent);
    ck_assert_int_eq(child->id, 'c');
    __autoreleasing Node *pooled = same(self);
    Getter getter = ^{
      return self->id;
    };
    ck_assert_int_eq(getter(), pooled->id);
}

START_TEST(a_finalizer_may_pass_autorelease_and_capture_its_object)
{
    {
        Node *root = node_new('r');
        root->child = node_new('c');
        root->child->parent = root;
        root->at_death = use_the_dying;
    }
    ck_assert_str_eq(deaths, "rc");
}
END_TEST

static Node *survivor;

static void survive(Node *self) {
    survivor = self;
}

static void resurrect(void) {
    node_new('z')->at_death = survive;
    use((__bridge void *)survivor);
}

START_TEST(a_finalizer_that_keeps_its_object_is_a_fault)
{ expect_fault(resurrect, ARC_FAULT_RESURRECTION, "Node"); }
END_TEST

START_TEST(a_result_dies_with_its_last_use_and_needs_no_pool)
{
    for (size_t i = 1; i <= 100; i++) {
        same(same(node_new(0)));
        ck_assert_uint_eq(death_count(), i);
    }
}
END_TEST

static Node *inlined(size_t i) {
    if (i % 2)
        return node_new(0);
    Node *node = node_new(0);
    node->bits = 1;
    return i % 4 ? same(node) : node;
}

static Action inlined_block(Node *node) {
    return ^{
      use((__bridge void *)node);
    };
}

START_TEST(so_does_the_result_of_a_function_that_may_be_inlined)
{
    for (size_t i = 1; i <= 100; i++) {
        inlined_block(inlined(i))();
        ck_assert_uint_eq(death_count(), i);
    }
}
END_TEST

static __attribute__((noinline)) void make_into(Node **out, char id) {
    *out = node_new(id);
}

START_TEST(an_out_parameter_lives_until_its_pool_is_popped)
{
    @autoreleasepool {
        Node *node;
        make_into(&node, 'a');
        @autoreleasepool {
            make_into(&node, 'b');
            node = NULL;
            ck_assert_str_eq(deaths, "");
        }
        ck_assert_str_eq(deaths, "b");
    }
    ck_assert_str_eq(deaths, "ba");
}
END_TEST

static Node *make_x(void) {
    return node_new('x');
}

static __attribute__((noinline)) void pass_through_c(void *borrowed) {
    HELD Node *imported = arc_import(borrowed);
    HELD Node *returned = same_without_arc(borrowed);
}

START_TEST(a_caller_without_arc_keeps_a_result_until_the_pool_is_popped)
{
    @autoreleasepool {
        void *result = call_without_arc(make_x);
        pass_through_c(result);
        ck_assert_str_eq(deaths, "");
    }
    ck_assert_str_eq(deaths, "x");
}
END_TEST

START_TEST(an_imported_object_is_published_and_counted)
{
    Plain *borrowed = plain_new('a');
    borrowed->next = plain_new('b');
    {
        HELD Node *root = node_new('r');
        root->any = arc_import(borrowed);
        ck_assert(arc_is_shared(borrowed->next));
        ck_assert_uint_eq(arc_count(borrowed), 2);
        arc_release(borrowed);
        root->any = arc_import_move(plain_new('c'));
        ck_assert_str_eq(deaths, "ab");
        ck_assert(arc_is_shared((__bridge void *)root->any));
    }
    ck_assert_str_eq(deaths, "abrc");
}
END_TEST

START_TEST(a_private_object_that_comes_in_by_a_cast_is_published)
{
    HELD Node *root = node_new('r');
    ARC_AUTO Plain *strong = plain_new('s');
    ARC_AUTO Plain *weak = plain_new('w');
    root->any = (__bridge id)(void *)strong;
    __weak id observer = (__bridge id)(void *)weak;
    ck_assert(arc_is_shared(strong) && arc_is_shared(weak) && observer);
}
END_TEST

START_TEST(ordinary_code_can_own_exported_structs_and_blocks)
{
    Plain *holder = plain_new('h');
    arc_store_move(holder, next, arc_export(node_new('n')));
    ck_assert_str_eq(deaths, "");
    arc_store_move(holder, next, arc_export(^{
                     return 'g';
                   }));
    ck_assert_str_eq(deaths, "n");
    ck_assert_str_eq(arc_type_of(holder->next)->name, "block");
    ck_assert_int_eq(((Getter)arc_import(holder->next))(), 'g');
    arc_release(holder);
}
END_TEST

static void *drop_long_chains(void *unused) {
    Node *list = NULL;
    Action chain = NULL;
    for (int i = 0; i < 5000; i++) {
        Node *node = node_new(0);
        node->child = list;
        list = node;
        Node *captured = node_new(0);
        Action rest = chain;
        chain = kept(^{
          use((__bridge void *)captured), rest();
        });
    }
    return unused;
}

START_TEST(long_chains_of_structs_and_of_blocks_die_on_a_small_stack)
{
    run_on_small_stack(drop_long_chains, NULL);
    ck_assert_uint_eq(death_count(), 10000);
}
END_TEST

TESTS(a_new_struct_is_zeroed_shared_and_of_its_type,
      members_die_in_the_order_of_their_entries_and_open_ones_last,
      assignment_releases_the_old_value_and_survives_itself,
      a_weak_variable_is_null_once_its_target_has_died,
      a_finalizer_may_pass_autorelease_and_capture_its_object,
      a_finalizer_that_keeps_its_object_is_a_fault,
      a_result_dies_with_its_last_use_and_needs_no_pool,
      so_does_the_result_of_a_function_that_may_be_inlined,
      an_out_parameter_lives_until_its_pool_is_popped,
      a_caller_without_arc_keeps_a_result_until_the_pool_is_popped,
      an_imported_object_is_published_and_counted,
      a_private_object_that_comes_in_by_a_cast_is_published,
      ordinary_code_can_own_exported_structs_and_blocks,
      long_chains_of_structs_and_of_blocks_die_on_a_small_stack)
