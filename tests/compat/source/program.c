/* A program for 1.0 that uses the descriptors of types.c. It prints nothing if all is well. */
#include "types.h"

#include <stdlib.h>

#define REQUIRE(condition) ((condition) ? (void)0 : fail(#condition))

static void fail(const char *condition) {
    fprintf(stderr, "not true: %s\n", condition);
    exit(1);
}

/* Which fields the death of an instance releases: 1 for `first`, and 2 for `second`. */
static int released_once(const arc_type *type) {
    Pair *pair = (Pair *)arc_alloc(type, sizeof(Pair));
    Pair *children[] = {arc_new(Fixed), arc_new(Fixed)};
    arc_weak observers[] = {arc_weak_make(children[0]), arc_weak_make(children[1])};
    pair->first = children[0];
    pair->second = children[1];
    arc_release(pair);
    int fields = 0;
    for (int i = 0; i < 2; i++)
        if (arc_weak_expired(&observers[i]))
            fields |= 1 << i;
        else
            arc_release(children[i]);
    return fields;
}

/* The first instance is made by the library, and the next may be made by inline code. */
static int released(const arc_type *type) {
    int fields = released_once(type);
    REQUIRE(released_once(type) == fields);
    return fields;
}

static void reserved_words_can_be_read_and_zeroed(void) {
    arc_type built[2] = {Fixed_arc_type, Fixed_arc_type};
    for (int i = 0; i < 4; i++) {
        REQUIRE(spelled_out.reserved[i] == 0 && positional.reserved[i] == 0);
        built[0].reserved[i] = 0;
    }
    REQUIRE((char *)&built[0].reserved[3] + sizeof(uintptr_t) == (char *)&built[1]);
    REQUIRE(built[1].name == Fixed_arc_type.name && released(&built[0]) == 1);
}

static void a_table_may_change_between_instances(void) {
    REQUIRE(released(&Changing_arc_type) == 1 && released(&OnChanging_arc_type) == 1);
    changing_table[0].offset = offsetof(Pair, second);
    REQUIRE(released(&Changing_arc_type) == 2 && released(&OnChanging_arc_type) == 2);
}

int main(void) {
    REQUIRE(released(&spelled_out) == 1);
    REQUIRE(released(&positional) == 1);
    REQUIRE(released(this_threads_type()) == 1);
    REQUIRE(released(&Named_arc_type) == 1);
    reserved_words_can_be_read_and_zeroed();
    a_table_may_change_between_instances();
#ifdef INLINE_ACROSS_FILES
    REQUIRE(arc_diag_enabled() || arc_impl_shape(&Fixed_arc_type) == 1);
    REQUIRE(arc_diag_enabled() || arc_impl_shape(&Named_arc_type) == 1);
#endif
}
