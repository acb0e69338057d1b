#include "diag/analysis/suppress.h"

#include <errno.h>
#include <fnmatch.h>
#include <string.h>
#include <strings.h>

enum {
    MAX_FILE = 16 << 20,
    MAX_MESSAGES = 20
};

#define BYTE_ORDER_MARK "\xEF\xBB\xBF"

typedef struct span {
    const char *start;
    const char *end;
} span;

static size_t length_of(span text) {
    return (size_t)(text.end - text.start);
}

static bool is_blank(char c) {
    return c == ' ' || c == '\t';
}

static span trim(span text) {
    while (text.start < text.end && is_blank(*text.start))
        text.start++;
    while (text.start < text.end && is_blank(text.end[-1]))
        text.end--;
    return text;
}

/* The mark may start any line, since files get joined. A backslash keeps a # in the glob. */
static span content_of(span line) {
    if (length_of(line) >= 3 && memcmp(line.start, BYTE_ORDER_MARK, 3) == 0)
        line.start += 3;
    const char *at = line.start;
    while (at < line.end && *at != '#')
        at += *at == '\\' && at + 1 < line.end ? 2 : 1;
    return trim((span){line.start, at});
}

static const char *kind_named(span name) {
    static const char *const kinds[] = {"cycle", "outstanding"};
    for (size_t i = 0; i < 2; i++)
        if (length_of(name) == strlen(kinds[i]) &&
            !strncasecmp(name.start, kinds[i], length_of(name)))
            return kinds[i];
    return NULL;
}

/* Returns what is wrong with the line, or NULL. */
static const char *add_line(arc_dbg_suppressions *set, span line, size_t number) {
    if (memchr(line.start, '\0', length_of(line)))
        return "it holds a zero byte; the file must be UTF-8";
    line = content_of(line);
    if (length_of(line) == 0)
        return NULL;
    const char *colon = memchr(line.start, ':', length_of(line));
    const char *kind = colon ? kind_named(trim((span){line.start, colon})) : NULL;
    if (!kind)
        return "expected cycle:GLOB or outstanding:GLOB";
    span glob = trim((span){colon + 1, line.end});
    if (length_of(glob) == 0)
        return "the glob after the colon is missing";
    const char *copy = arc_dbg_arena_copy(&set->arena, glob.start, length_of(glob));
    arc_dbg_suppression *entry = copy ? ARC_DBG_APPEND(&set->arena, set->entries) : NULL;
    if (!entry)
        return "out of memory";
    *entry = (arc_dbg_suppression){kind, copy, number};
    return NULL;
}

size_t arc_dbg_suppressions_parse(arc_dbg_suppressions *set, const char *text, size_t size,
                                  const char *name, FILE *errors) {
    size_t bad = 0;
    for (size_t start = 0, number = 1; start < size; number++) {
        size_t end = start;
        while (end < size && text[end] != '\n' && text[end] != '\r')
            end++;
        const char *problem = add_line(set, (span){text + start, text + end}, number);
        if (problem && ++bad <= MAX_MESSAGES)
            (void)fprintf(errors, "arcrt: %s:%zu: bad suppression line: %s\n", name, number,
                          problem);
        start = end + (end + 1 < size && text[end] == '\r' && text[end + 1] == '\n' ? 2 : 1);
    }
    if (bad > MAX_MESSAGES)
        (void)fprintf(errors, "arcrt: %s: %zu more bad lines\n", name, bad - MAX_MESSAGES);
    return bad;
}

size_t arc_dbg_suppressions_load(arc_dbg_suppressions *set, const char *path, FILE *errors) {
    FILE *file = fopen(path, "re");
    char *text = file ? arc_dbg_arena_new(&set->arena, MAX_FILE + 1, 1) : NULL;
    size_t size = text ? fread(text, 1, MAX_FILE + 1, file) : 0;
    size_t bad = 1;
    if (!text || ferror(file))
        (void)fprintf(errors, "arcrt: cannot read the suppressions in %s: %s\n", path,
                      strerror(errno));
    else if (size > MAX_FILE)
        (void)fprintf(errors, "arcrt: the suppressions in %s exceed the limit of 16 MiB\n", path);
    else
        bad = arc_dbg_suppressions_parse(set, text, size, path, errors);
    arc_dbg_arena_free(&set->arena, text);
    if (file)
        (void)fclose(file);
    return bad;
}

bool arc_dbg_suppression_matches(const arc_dbg_suppression *entry, const char *kind,
                                 const char *signature) {
    return strcmp(entry->kind, kind) == 0 && fnmatch(entry->glob, signature, 0) == 0;
}

char *arc_dbg_suppression_for(arc_dbg_arena *arena, const char *kind, const char *signature) {
    char *line = arc_dbg_arena_new(arena, strlen(kind) + 2 * strlen(signature) + 2, 1);
    if (!line)
        return NULL;
    char *out = stpcpy(stpcpy(line, kind), ":");
    for (const char *at = signature; *at; at++) {
        /* A line cannot hold control characters, and loses the spaces at its ends. */
        bool lost = (unsigned char)*at < ' ' || *at == '\x7F' ||
                    (*at == ' ' && (at == signature || !at[1]));
        if (strchr("*?[\\#", *at))
            *out++ = '\\';
        *out++ = (char)(lost ? '?' : *at);
    }
    return line;
}
