/* Any bytes may be a baseline file; and whatever a leak's names are, the baseline that is written
 * for it has it when it is read back. */
#include "fuzz.h"

#include "diag/analysis/baseline.h"

static size_t parse(arc_dbg_baseline *baseline, const char *text, size_t size) {
    complaints said;
    size_t bad = arc_dbg_baseline_parse(baseline, text, size, "input", listen_for(&said));
    require_complaints_for(&said, bad);
    return bad;
}

static void require_round_trip(arc_dbg_baseline *first) {
    char *text = NULL;
    size_t size = 0;
    FILE *out = open_memstream(&text, &size);
    assert(out && arc_dbg_baseline_write(first, out));
    (void)fclose(out);
    arc_dbg_baseline second = {0};
    assert(parse(&second, text, size) == 0 && second.amounts.all.count == first->amounts.all.count);
    for (size_t i = 0; i < first->amounts.all.count; i++) {
        const arc_dbg_atom *key = first->amounts.all.items[i];
        const arc_dbg_amount *amount = arc_dbg_baseline_find(&second, key->bytes);
        assert(amount && memcmp(amount, key->value, sizeof *amount) == 0);
    }
    free(text);
    arc_dbg_arena_free_all(&second.arena);
    arc_dbg_arena_free_all(&first->arena);
}

static void try_as_a_name(const char *name) {
    arc_dbg_frame frame = {.function = name};
    arc_dbg_stack stack = {
        .frames = {&frame, 1, 1}, .signature = name, .reach.failing = 2, .failing_objects = 3};
    arc_dbg_finding finding = {.kind = "cycle", .stacks = {(arc_dbg_stack *[]){&stack}, 1, 1}};
    arc_dbg_report report = {.findings = {(arc_dbg_finding *[]){&finding}, 1, 1}};
    arc_dbg_baseline baseline = {0};
    assert(arc_dbg_baseline_cover(&baseline, &report) && baseline.amounts.all.count == 1);
    require_round_trip(&baseline);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    arc_dbg_baseline baseline = {0};
    parse(&baseline, (const char *)data, size);
    require_round_trip(&baseline);
    char *name = strndup((const char *)data, size);
    if (name && *name)
        try_as_a_name(name);
    free(name);
    return 0;
}
