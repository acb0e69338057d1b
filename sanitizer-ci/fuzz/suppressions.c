/* Any bytes may be a suppression file; and whatever a finding's signature and frames are, the line
 * that the report suggests for it does suppress it. */
#include "fuzz.h"

#include "diag/analysis/suppress.h"

static size_t parse(arc_dbg_suppressions *set, const char *text, size_t size) {
    complaints said;
    size_t bad = arc_dbg_suppressions_parse(set, text, size, "input", listen_for(&said));
    require_complaints_for(&said, bad);
    return bad;
}

static void try_as_a_file(const char *text, size_t size) {
    arc_dbg_suppressions set = {0};
    parse(&set, text, size);
    for (size_t i = 0, last_line = 0; i < set.entries.count; i++) {
        const arc_dbg_suppression *entry = &set.entries.items[i];
        assert(entry->line > last_line && *entry->glob && !strpbrk(entry->glob, "\r\n"));
        assert(!arc_dbg_suppression_matches(entry, "neither", entry->glob));
        (void)arc_dbg_suppression_matches(entry, entry->kind, "Toolbar.owner,Window.toolbar");
        last_line = entry->line;
    }
    arc_dbg_arena_free_all(&set.arena);
}

static void try_as_a_signature(const char *signature) {
    arc_dbg_suppressions set = {0};
    const char *line = arc_dbg_suppression_for(&set.arena, "cycle", signature);
    assert(line && parse(&set, line, strlen(line)) == 0 && set.entries.count == 1);
    assert(arc_dbg_suppression_matches(set.entries.items, "cycle", signature));

    arc_dbg_frame frame = {.function = signature, .path = "", .file = ""};
    line = arc_dbg_suppression_through(&set.arena, "cycle", signature, &signature, 1);
    assert(line && parse(&set, line, strlen(line)) == 0 && set.entries.count == 2);
    assert(arc_dbg_suppression_matches(set.entries.items + 1, "cycle", signature));
    assert(
        arc_dbg_suppression_matches_stack(set.entries.items + 1, (arc_dbg_frames){&frame, 1, 1}));
    arc_dbg_arena_free_all(&set.arena);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    try_as_a_file((const char *)data, size);
    char *signature = strndup((const char *)data, size);
    if (signature && *signature)
        try_as_a_signature(signature);
    free(signature);
    return 0;
}
