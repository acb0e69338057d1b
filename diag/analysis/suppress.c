#include "diag/analysis/suppress.h"

#include "diag/support/lines.h"

#include <fnmatch.h>
#include <inttypes.h>
#include <limits.h>
#include <string.h>
#include <strings.h>

#define EXPECTED "expected cycle:GLOB or outstanding:GLOB"
#define NO_MEMORY "out of memory"

static bool skip_word(char **cursor, const char *word) {
    bool found = strncasecmp(*cursor, word, strlen(word)) == 0;
    if (found)
        *cursor += strlen(word) + strspn(*cursor + strlen(word), ARC_DBG_BLANKS);
    return found;
}

/* A frame's glob ends at a blank or a colon, but C++'s "::" is part of it. */
static const char *read_frame(arc_dbg_suppressions *set, arc_dbg_suppression *entry,
                              char **cursor) {
    const char *start = *cursor;
    char *end = *cursor;
    while (*end && (!strchr(ARC_DBG_BLANKS ":", *end) || strncmp(end, "::", 2) == 0))
        end += (*end == '\\' || *end == ':') && end[1] ? 2 : 1;
    if (end == start)
        return "the glob after frame= is missing";
    *cursor = end;
    const char *copy = arc_dbg_arena_copy(&set->arena, start, (size_t)(end - start));
    const char **glob = copy ? ARC_DBG_APPEND(&set->arena, entry->frames) : NULL;
    if (glob)
        *glob = copy;
    return glob ? NULL : NO_MEMORY;
}

/* Conditions stand before the colon, because any text after it is part of the glob. */
static const char *read_conditions(arc_dbg_suppressions *set, arc_dbg_suppression *entry,
                                   char **cursor) {
    const char *start = *cursor;
    const char *end = start;
    while (*(*cursor += strspn(*cursor, ARC_DBG_BLANKS)) != ':') {
        const char *problem = NULL;
        if (*cursor == end || !**cursor)
            return EXPECTED;
        if (skip_word(cursor, "frame="))
            problem = read_frame(set, entry, cursor);
        else if (!skip_word(cursor, "max="))
            problem = EXPECTED ", with only frame=GLOB and max=COUNT before the colon";
        else if (!arc_dbg_read_count(cursor, &entry->most) || !strchr(ARC_DBG_BLANKS ":", **cursor))
            problem = "the count after max= must be a number, in digits only";
        if (problem)
            return problem;
        end = *cursor;
    }
    entry->conditions = arc_dbg_arena_copy(&set->arena, start, (size_t)(end - start));
    return entry->conditions ? NULL : NO_MEMORY;
}

static const char *add_entry(void *context, char *at, size_t line) {
    static const char *const kinds[] = {"cycle", "outstanding"};
    arc_dbg_suppressions *set = context;
    arc_dbg_suppression entry = {.line = line, .most = SIZE_MAX};
    for (size_t i = 0; i < 2; i++)
        if (strncasecmp(at, kinds[i], strlen(kinds[i])) == 0)
            entry.kind = kinds[i];
    if (!entry.kind)
        return EXPECTED;
    at += strlen(entry.kind);
    const char *problem = read_conditions(set, &entry, &at);
    if (problem)
        return problem;
    skip_word(&at, ":");
    if (!*at)
        return "the glob after the colon is missing";
    entry.glob = arc_dbg_arena_copy(&set->arena, at, strlen(at));
    arc_dbg_suppression *added = entry.glob ? ARC_DBG_APPEND(&set->arena, set->entries) : NULL;
    if (added)
        *added = entry;
    return added ? NULL : NO_MEMORY;
}

static arc_dbg_line_reader reader_for(arc_dbg_suppressions *set) {
    return (arc_dbg_line_reader){"suppression", "suppressions", add_entry, set};
}

size_t arc_dbg_suppressions_parse(arc_dbg_suppressions *set, const char *text, size_t size,
                                  const char *name, FILE *errors) {
    return arc_dbg_parse_lines(reader_for(set), text, size, name, errors);
}

size_t arc_dbg_suppressions_load(arc_dbg_suppressions *set, const char *path, FILE *errors) {
    return arc_dbg_load_lines(reader_for(set), path, errors);
}

bool arc_dbg_suppression_matches(const arc_dbg_suppression *entry, const char *kind,
                                 const char *signature) {
    /* A signature that is pasted as it is may have [], which a glob reads otherwise. */
    return strcmp(entry->kind, kind) == 0 &&
           (strcmp(entry->glob, signature) == 0 || fnmatch(entry->glob, signature, 0) == 0);
}

static bool names_frame(const char *glob, const arc_dbg_frame *frame) {
    const char *module = frame->module ? arc_dbg_file_name(frame->module) : "?";
    char address[NAME_MAX + 24];
    (void)snprintf(address, sizeof address, "%s+0x%" PRIx64, module, frame->offset);
    const char *const names[] = {frame->function, frame->file, frame->path, module, address};
    for (size_t i = 0; i < sizeof names / sizeof *names; i++)
        if (fnmatch(glob, names[i], 0) == 0)
            return true;
    return false;
}

bool arc_dbg_suppression_matches_stack(const arc_dbg_suppression *entry, arc_dbg_frames stack) {
    for (size_t i = 0; i < entry->frames.count; i++) {
        size_t k = 0;
        while (k < stack.count && !names_frame(entry->frames.items[i], &stack.items[k]))
            k++;
        if (k == stack.count)
            return false;
    }
    return true;
}

/* Writes a glob for the text, in at most twice its length. A line cannot hold control characters,
 * and loses the spaces at its ends. A C1 control is one character or two, by the locale. */
static char *put_glob(char *out, const char *text, bool is_frame) {
    for (const char *at = text; *at; at++) {
        bool lost =
            (unsigned char)*at < ' ' || *at == '\x7F' || (*at == ' ' && (at == text || !at[1]));
        if (*at == '\xC2' && (at[1] & 0xE0) == 0x80) {
            out = stpcpy(out, "?*");
            at++;
        } else if (strncmp(at, "::", 2) == 0) {
            out = stpcpy(out, "::");
            at++;
        } else {
            if (!lost && strchr(is_frame ? "*?[\\# :" : "*?[\\#", *at))
                *out++ = '\\';
            *out++ = (char)(lost ? '?' : *at);
        }
    }
    return out;
}

char *arc_dbg_suppression_through(arc_dbg_arena *arena, const char *kind, const char *signature,
                                  const char *const *frames, size_t count) {
    size_t size = strlen(kind) + sizeof " :" + 2 * strlen(signature);
    for (size_t i = 0; i < count; i++)
        size += sizeof " frame=" + 2 * strlen(frames[i]);
    char *line = arc_dbg_arena_new(arena, size, 1);
    if (!line)
        return NULL;
    char *out = stpcpy(line, kind);
    for (size_t i = 0; i < count; i++)
        out = put_glob(stpcpy(out, " frame="), frames[i], true);
    put_glob(stpcpy(out, count && *signature == ':' ? " :" : ":"), signature, false);
    return line;
}

char *arc_dbg_suppression_for(arc_dbg_arena *arena, const char *kind, const char *signature) {
    return arc_dbg_suppression_through(arena, kind, signature, NULL, 0);
}
