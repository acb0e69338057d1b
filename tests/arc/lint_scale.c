/* arc_type_lint on generated types: against a naive oracle, and at sizes that only linear time can
 * finish. */
#include "support/support.h"

#include <stdlib.h>

enum {
    MOST_FIELDS = 3,
    FEW = 14
};

typedef struct Made {
    arc_type type;
    arc_field fields[MOST_FIELDS];
    char name[12];
} Made;

static Made *made;
static const arc_type **given;

static void make_types(size_t count) {
    made = calloc(count, sizeof(Made));
    given = calloc(count, sizeof(void *));
    for (size_t i = 0; i < count; i++) {
        snprintf(made[i].name, sizeof made[i].name, "%u", (unsigned)i);
        made[i].type = (arc_type){made[i].name, 64, .fields = made[i].fields};
        given[i] = &made[i].type;
    }
}

static void free_types(void) {
    free(made);
    free(given);
}

static void add_field(size_t from, uint32_t kind, const Made *target) {
    static const char *const names[MOST_FIELDS] = {"a", "b", "c"};
    size_t i = made[from].type.field_count++;
    made[from].fields[i] = (arc_field){names[i], kind, 0, 16 + 8 * i, 0, (const arc_type *)target};
}

static bool derives(const arc_type *type, const arc_type *base) {
    while (type && type != base)
        type = type->base;
    return type != NULL;
}

/* Whether an edge of that name, or of any if it is NULL, leads from one type to the other. */
static bool may_own(size_t from, const char *name, size_t to) {
    for (const arc_type *level = &made[from].type; level; level = level->base) {
        if (level->traverse && (!name || strcmp(name, "(traverse)") == 0))
            return true;
        for (size_t i = 0; i < level->field_count; i++) {
            const arc_field *field = &level->fields[i];
            if (field->kind != ARC_FIELD_WEAK && (!name || strcmp(name, field->name) == 0) &&
                (!field->target || derives(&made[to].type, field->target)))
                return true;
        }
    }
    return false;
}

/* Lints, and checks that each line is a cycle of real edges. Sets `lengths` for each type printed.
 */
static size_t lint_and_check(size_t count, size_t *lengths) {
    char *text = NULL;
    size_t size = 0;
    FILE *out = open_memstream(&text, &size);
    size_t found = arc_type_lint(given, count, out);
    fclose(out);

    size_t lines = 0;
    bool sound = true;
    char *rest = NULL;
    for (char *line = strtok_r(text, "\n", &rest); line; line = strtok_r(NULL, "\n", &rest)) {
        size_t start = strtoul(line + strlen("arcrt: "), &line, 10);
        size_t at = strtoul(strchr(line, ':') + 1, &line, 10);
        sound = sound && at == start && lengths[start] == 0;
        while (*line == '.') {
            const char *name = line + 1;
            line = strchr(line, ' ');
            *line = '\0';
            size_t next = strtoul(line + strlen(" -> "), &line, 10);
            sound = sound && may_own(at, name, next);
            at = next;
            lengths[start]++;
        }
        sound = sound && at == start;
        lines++;
    }
    free(text);
    ck_assert(sound);
    ck_assert_uint_eq(lines, found);
    ck_assert_uint_eq(arc_type_lint(given, count, NULL), found);
    return found;
}

static void no_edges(const void *self, arc_visitor *visitor) {
    (void)self;
    (void)visitor;
}

static void make_a_few_at_random(uint64_t *seed) {
    make_types(FEW);
    for (size_t i = 0; i < FEW; i++) {
        if (i > 0 && next_random(seed) % 3 == 0)
            made[i].type.base = &made[next_random(seed) % i].type;
        if (next_random(seed) % 40 == 0)
            made[i].type.traverse = no_edges;
        for (uint64_t n = next_random(seed) % MOST_FIELDS; n > 0; n--) {
            uint32_t kind = next_random(seed) % 5 ? ARC_FIELD_STRONG : ARC_FIELD_WEAK;
            add_field(i, kind, next_random(seed) % 30 ? &made[next_random(seed) % FEW] : NULL);
        }
    }
}

/* Adds to `known` the types that its types' fields name. */
static void close_over_targets(bool known[FEW]) {
    for (size_t step = 0; step < (size_t)FEW * FEW; step++)
        for (const arc_type *level = &made[step % FEW].type; level; level = level->base)
            for (size_t i = 0; known[step % FEW] && i < level->field_count; i++)
                if (level->fields[i].target)
                    known[(const Made *)level->fields[i].target - made] = true;
}

/* The length of the shortest cycle through `start` among the known types, or 0. */
static size_t shortest_by_oracle(size_t start, const bool known[FEW]) {
    unsigned reached = 1U << start;
    for (size_t length = 1; length <= FEW; length++) {
        unsigned next = 0;
        for (size_t from = 0; from < FEW; from++)
            for (size_t to = 0; reached >> from & 1 && to < FEW; to++)
                next |= (unsigned)(known[to] && may_own(from, NULL, to)) << to;
        if (next >> start & 1)
            return length;
        reached = next;
    }
    return 0;
}

START_TEST(random_types_get_the_oracles_verdicts_and_shortest_paths)
{
    uint64_t seed = 11;
    size_t cycles = 0;
    for (size_t round = 0; round < 10 + scaled(1000); round++) {
        make_a_few_at_random(&seed);
        bool asked[FEW] = {false};
        bool known[FEW] = {false};
        size_t count = 1 + next_random(&seed) % FEW;
        for (size_t i = 0; i < count; i++) {
            size_t pick = next_random(&seed) % FEW;
            given[i] = &made[pick].type;
            asked[pick] = known[pick] = true;
        }
        close_over_targets(known);

        size_t lengths[FEW] = {0};
        cycles += lint_and_check(count, lengths);
        for (size_t i = 0; i < FEW; i++)
            ck_assert_uint_eq(lengths[i], asked[i] ? shortest_by_oracle(i, known) : 0);
        free_types();
    }
    ck_assert_uint_gt(cycles, 0);
}
END_TEST

static size_t many(void) {
    return 100 + scaled(200000);
}

/* Every type must be printed, with a path of at most that many edges. */
static void expect_all_printed(size_t count, size_t longest) {
    size_t *lengths = calloc(count + 1, sizeof(size_t));
    ck_assert_uint_eq(lint_and_check(count, lengths), count);
    size_t within = 0;
    for (size_t i = 0; i < count; i++)
        within += lengths[i] <= longest;
    ck_assert_uint_eq(within, count);
    free(lengths);
    free_types();
}

START_TEST(a_huge_chain_has_no_cycle_and_a_huge_ring_has_them_all)
{
    make_types(many());
    for (size_t i = 1; i < many(); i++)
        add_field(i - 1, ARC_FIELD_STRONG, &made[i]);
    ck_assert_uint_eq(arc_type_lint(given, many(), NULL), 0);
    add_field(many() - 1, ARC_FIELD_STRONG, made);
    ck_assert_uint_eq(arc_type_lint(given, many(), NULL), many());
    free_types();
}
END_TEST

START_TEST(a_huge_doubly_linked_chain_prints_its_short_cycles)
{
    make_types(many());
    for (size_t i = 1; i < many(); i++) {
        add_field(i - 1, ARC_FIELD_STRONG, &made[i]);
        add_field(i, ARC_FIELD_STRONG, &made[i - 1]);
    }
    expect_all_printed(many(), 2);
}
END_TEST

START_TEST(very_many_types_may_lead_anywhere)
{
    make_types(many());
    for (size_t i = 0; i < many(); i++)
        add_field(i, ARC_FIELD_STRONG, i % 2 ? &made[i - 1] : NULL);
    expect_all_printed(many(), 2);
}
END_TEST

START_TEST(very_many_subtypes_may_inherit_the_largest_table)
{
    static arc_field table[ARC_MAX_FIELDS];
    make_types(many());
    for (size_t i = 0; i < ARC_MAX_FIELDS; i++)
        table[i] = (arc_field){"a", ARC_FIELD_STRONG, 0, 16 + 8 * i, 0, given[0]};
    made[0].type.fields = table;
    made[0].type.field_count = ARC_MAX_FIELDS;
    for (size_t i = 1; i < many(); i++)
        made[i].type.base = given[0];
    expect_all_printed(many(), 1);
}
END_TEST

/* Every cycle is long, and the ways out of each type branch, so a bounded search finds none. */
START_TEST(a_huge_tangle_prints_real_cycles)
{
    uint64_t seed = 5;
    size_t count = many() / 4;
    make_types(count);
    for (size_t i = 0; i < count; i++) {
        add_field(i, ARC_FIELD_STRONG, &made[(i + 1) % count]);
        add_field(i, ARC_FIELD_STRONG, &made[next_random(&seed) % count]);
    }
    expect_all_printed(count, 100);
}
END_TEST

static void lint_a_type_that_is_its_own_base(void) {
    static const arc_type endless = {"Endless", 16, .base = &endless};
    arc_type_lint((const arc_type *[]){&endless}, 1, NULL);
}

START_TEST(a_malformed_type_is_a_fault)
{ expect_fault(lint_a_type_that_is_its_own_base, ARC_FAULT_BAD_TYPE, "Endless"); }
END_TEST

SUITE("lint_scale", random_types_get_the_oracles_verdicts_and_shortest_paths,
      a_huge_chain_has_no_cycle_and_a_huge_ring_has_them_all,
      a_huge_doubly_linked_chain_prints_its_short_cycles, very_many_types_may_lead_anywhere,
      very_many_subtypes_may_inherit_the_largest_table, a_huge_tangle_prints_real_cycles,
      a_malformed_type_is_a_fault)
