/* Blocks and __block variables under ARC, and the cycles that they make. */
#include "clang/model.h"

#pragma clang diagnostic ignored "-Warc-retain-cycles"

/* Padding and bit-fields are where clang's own account of a layout goes wrong. */
typedef struct Awkward {
    unsigned leading : 5;
    Node *first;
    unsigned between : 7;
    Node *second;
    long double aligned;
    __weak Node *observer;
    Action action;
    Node *rest[2];
} Awkward;

typedef struct __attribute__((packed)) Packed {
    char shift;
    Node *node;
} Packed;

static __attribute__((noinline)) Getter getter_of(Node *node) {
    Getter inner = ^{
      return node->id;
    };
    return ^{
      return inner();
    };
}

static void drop(__strong Getter *getter) {
    *getter = NULL;
}

START_TEST(a_block_keeps_its_captures_for_as_long_as_it_lives)
{
    {
        HELD Getter getter = getter_of(node_new('a'));
        ck_assert_int_eq(getter(), 'a');
        ck_assert_str_eq(deaths, "");
    }
    ck_assert_str_eq(deaths, "a");
}
END_TEST

START_TEST(a_weak_capture_keeps_nothing)
{
    Getter getter;
    {
        HELD Node *node = node_new('a');
        __weak Node *observer = node;
        __block __weak Node *variable = node;
        getter = ^{
          return (char)(!!observer + !!variable);
        };
        node->action = (Action)getter;
        ck_assert_int_eq(getter(), 2);
    }
    ck_assert_str_eq(deaths, "a");
    ck_assert_int_eq(getter(), 0);
}
END_TEST

START_TEST(blocks_and_their_scope_share_a_variable_that_outlives_the_scope)
{
    Getter getter;
    {
        __block char step = 1;
        __block Node *node = node_new('a');
        Action action = kept(^{
          node = node_new((char)(node->id + step++));
        });
        getter = ^{
          return (char)(node->id + step);
        };
        action();
        ck_assert_int_eq(node->id, 'b');
        step = 10;
    }
    ck_assert_int_eq(getter(), 'b' + 10);
    ck_assert_str_eq(deaths, "a");
    drop(&getter);
    ck_assert_str_eq(deaths, "ab");
}
END_TEST

static Awkward awkward(Node *observed) {
    Node *captured = node_new(0);
    return (Awkward){31, node_new(0), 127, node_new(0), 1.5, observed,
                     ^{
                         use((__bridge void *)captured);
}
, {
    node_new(0), node_new(0)
}
}
;
}

START_TEST(structs_are_captured_and_moved_whatever_their_layout)
{
    HELD Node *observed = node_new('o');
    Getter getter;
    {
        Awkward constant = awkward(observed);
        __block Awkward variable = awkward(observed);
        __block Packed packed = {1, node_new(0)};
        getter = ^{
          ck_assert(constant.aligned == 1.5 && variable.aligned == 1.5 && packed.node);
          ck_assert(constant.observer == variable.observer && variable.observer);
          variable.second = NULL;
          return (char)(constant.leading + variable.leading);
        };
    }
    ck_assert_uint_eq(death_count(), 0);
    ck_assert_int_eq(getter(), 62);
    ck_assert_uint_eq(death_count(), 1);
    drop(&getter);
    ck_assert_uint_eq(death_count(), 11);
}
END_TEST

START_TEST(a_block_with_no_captures_may_be_anywhere)
{
    {
        Node *node = node_new('a');
        __block Action variable = ^{
          note_death('1');
        };
        node->action = ^{
          note_death('2');
        };
        node->weak_action = node->action;
        node->any = ^{
          variable();
        };
        same(node)->weak_action();
        ((Action)node->any)();
        HELD Node *other = node_new('b');
        other->action = node->action;
        arc_teardown((__bridge void *)other);
        ck_assert(!same(other)->action);
    }
    ck_assert_uint_eq(death_count(), 4);
    ck_assert_msg(strncmp(deaths, "21", 2) == 0, "%s", deaths);
}
END_TEST

START_TEST(a_heap_block_can_be_observed)
{
    __weak Getter observer;
    {
        HELD Getter getter = getter_of(node_new('a'));
        observer = getter;
        ck_assert_int_eq(observer(), 'a');
    }
    ck_assert(!observer);
}
END_TEST

static __attribute__((noinline)) char call_now(__attribute__((noescape)) Getter getter) {
    ck_assert_ptr_eq(_Block_copy((__bridge void *)getter), (__bridge void *)getter);
    return getter();
}

START_TEST(a_noescape_block_is_never_copied)
{
    {
        Node *node = node_new('a');
        __block char offset = 1;
        ck_assert_int_eq(call_now(^{
                           return (char)(node->id + offset);
                         }),
                         'b');
    }
    ck_assert_str_eq(deaths, "a");
}
END_TEST

/* Each of these leaves a cycle, and an observer to break it by. */
static __weak Node *leaked;
static int copy_line;

static __attribute__((noinline)) void capture_the_owner(void) {
    Node *owner = node_new('a');
    copy_line = __LINE__ + 1;
    owner->action = ^{
      note_death(owner->id);
    };
    leaked = owner;
}

static __attribute__((noinline)) void capture_the_owner_in_a_struct_variable(void) {
    Node *owner = node_new('a');
    __block Awkward variable = {.leading = 1, .between = 1, .second = owner};
    owner->action = ^{
      variable.first = NULL;
    };
    leaked = owner;
}

static __attribute__((noinline)) void recurse_through_a_variable(void) {
    Node *node = node_new('a');
    __block Action again;
    again = ^{
      again = NULL, use((__bridge void *)node);
    };
    node->weak_action = again;
    leaked = node;
}

START_TEST(a_block_that_captures_its_owner_is_reported_where_it_was_copied)
{
    capture_the_owner();
    char place[64];
    (void)snprintf(place, sizeof place, "made in capture_the_owner, blocks.m:%d\n", copy_line);
    expect_cycle(2, place);
    expect_cycle(2, "signature: Node.action,block.capture\n");
    expect_cycle(2, "Node \"node a\"");
    same(leaked)->action = NULL;
    ck_assert_str_eq(deaths, "a");
}
END_TEST

START_TEST(a_cycle_through_a_struct_variable_is_reported)
{
    capture_the_owner_in_a_struct_variable();
    expect_cycle(3, "__block              made in capture_the_owner_in_a_struct_variable");
    expect_cycle(3, "signature: Node.action,__block.value,block.capture\n");
    same(leaked)->action = NULL;
    ck_assert_str_eq(deaths, "a");
}
END_TEST

START_TEST(a_block_that_holds_itself_in_a_variable_is_reported)
{
    recurse_through_a_variable();
    expect_cycle(2, "signature: __block.value,block.capture\n");
    {
        HELD Action again = same(leaked)->weak_action;
        again();
    }
    ck_assert_str_eq(deaths, "a");
}
END_TEST

TESTS(a_block_keeps_its_captures_for_as_long_as_it_lives, a_weak_capture_keeps_nothing,
      blocks_and_their_scope_share_a_variable_that_outlives_the_scope,
      structs_are_captured_and_moved_whatever_their_layout,
      a_block_with_no_captures_may_be_anywhere, a_heap_block_can_be_observed,
      a_noescape_block_is_never_copied,
      a_block_that_captures_its_owner_is_reported_where_it_was_copied,
      a_cycle_through_a_struct_variable_is_reported,
      a_block_that_holds_itself_in_a_variable_is_reported)
