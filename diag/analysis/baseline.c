#include "diag/analysis/baseline.h"

#include "diag/support/lines.h"

#include <stdlib.h>
#include <string.h>

#define FORMAT "arcrt-baseline"

/* Part of the format. A key has no lines and few callers, so that it outlasts most edits. */
enum {
    VERSION = 1,
    KEY_FRAMES = 3
};

static arc_dbg_amount *amount_of(arc_dbg_baseline *self, const char *key) {
    arc_dbg_atom *atom = arc_dbg_intern(&self->arena, &self->amounts, key, strlen(key));
    if (atom && !atom->value)
        atom->value = arc_dbg_arena_new(&self->arena, 1, sizeof(arc_dbg_amount));
    return atom ? atom->value : NULL;
}

const arc_dbg_amount *arc_dbg_baseline_find(const arc_dbg_baseline *self, const char *key) {
    const arc_dbg_atom *atom = arc_dbg_find_atom(&self->amounts, key, strlen(key));
    return atom ? atom->value : NULL;
}

static bool raise_to(arc_dbg_baseline *self, const char *key, arc_dbg_amount least) {
    arc_dbg_amount *amount = amount_of(self, key);
    if (amount && amount->instances < least.instances)
        amount->instances = least.instances;
    if (amount && amount->objects < least.objects)
        amount->objects = least.objects;
    return amount != NULL;
}

typedef struct parser {
    arc_dbg_baseline *baseline;
    bool started;  /* the first entry has been read */
    bool readable; /* the last heading was of this version */
} parser;

static bool read_column(char **cursor, size_t *count) {
    bool found = arc_dbg_read_count(cursor, count) && strchr(ARC_DBG_BLANKS, **cursor);
    *cursor += strspn(*cursor, ARC_DBG_BLANKS);
    return found;
}

static void squeeze_blanks(char *text) {
    char *out = text;
    for (const char *at = text; *at;) {
        size_t blanks = strspn(at, ARC_DBG_BLANKS);
        *out++ = (char)(blanks ? ' ' : *at);
        at += blanks ? blanks : 1;
    }
    *out = '\0';
}

/* The heading may come again, since users concatenate baselines. */
static const char *add_entry(void *context, char *at, size_t line) {
    (void)line;
    parser *self = context;
    bool first = !self->started;
    self->started = true;
    squeeze_blanks(at);
    if (strncmp(at, FORMAT " ", sizeof FORMAT) == 0) {
        size_t version = 0;
        at += sizeof FORMAT;
        self->readable = read_column(&at, &version) && version == VERSION && !*at;
        return self->readable ? NULL : "this arcrt reads only version 1 of the format";
    }
    if (!self->readable)
        return first ? "a baseline starts with \"" FORMAT " 1\"" : NULL;
    arc_dbg_amount amount;
    if (!read_column(&at, &amount.instances) || !read_column(&at, &amount.objects))
        return "expected two counts, of instances and of objects, in digits only";
    if (strncmp(at, "cycle:", strlen("cycle:")) != 0 &&
        strncmp(at, "outstanding:", strlen("outstanding:")) != 0)
        return "expected cycle: or outstanding: after the two counts";
    return raise_to(self->baseline, at, amount) ? NULL : "out of memory";
}

static arc_dbg_line_reader reader_for(parser *self) {
    return (arc_dbg_line_reader){"baseline", "baseline's entries", add_entry, self};
}

static size_t refuse_empty(const parser *self, size_t bad, const char *name, FILE *errors) {
    if (bad || self->started)
        return bad;
    (void)fprintf(errors, "arcrt: %s is empty; a baseline starts with \"" FORMAT " 1\"\n", name);
    return 1;
}

size_t arc_dbg_baseline_parse(arc_dbg_baseline *self, const char *text, size_t size,
                              const char *name, FILE *errors) {
    parser state = {.baseline = self};
    size_t bad = arc_dbg_parse_lines(reader_for(&state), text, size, name, errors);
    return refuse_empty(&state, bad, name, errors);
}

size_t arc_dbg_baseline_load(arc_dbg_baseline *self, const char *path, FILE *errors) {
    parser state = {.baseline = self};
    size_t bad = arc_dbg_load_lines(reader_for(&state), path, errors);
    return refuse_empty(&state, bad, path, errors);
}

static int by_key(const void *a, const void *b) {
    return strcmp((*(arc_dbg_atom *const *)a)->bytes, (*(arc_dbg_atom *const *)b)->bytes);
}

bool arc_dbg_baseline_write(const arc_dbg_baseline *self, FILE *out) {
    size_t count = self->amounts.all.count;
    arc_dbg_atom **sorted = calloc(count + 1, sizeof(void *));
    if (!sorted)
        return false;
    for (size_t i = 0; i < count; i++)
        sorted[i] = self->amounts.all.items[i];
    qsort(sorted, count, sizeof(void *), by_key);
    (void)fprintf(out, FORMAT " %d\n# instances, objects, signature < callers\n", VERSION);
    for (size_t i = 0; i < count; i++) {
        const arc_dbg_amount *amount = sorted[i]->value;
        (void)fprintf(out, "%zu %zu %s\n", amount->instances, amount->objects, sorted[i]->bytes);
    }
    free(sorted);
    return fflush(out) == 0 && !ferror(out);
}

/* Spells out what a line could not hold, in at most four times the length. */
static char *put_name(char *out, const char *name) {
    for (const char *at = name; *at; at++) {
        bool stray = *at == ' ' && (at == name || !at[1] || at[1] == ' ');
        if ((unsigned char)*at < ' ' || strchr("\x7F\\#", *at) || stray)
            out += snprintf(out, sizeof "\\xff", "\\x%02x", (unsigned char)*at);
        else
            *out++ = *at;
    }
    return out;
}

/* The C library's functions have names on some machines only. */
static bool is_in_libc(const arc_dbg_frame *frame) {
    return frame->module &&
           strncmp(arc_dbg_file_name(frame->module), "libc.so", strlen("libc.so")) == 0;
}

char *arc_dbg_baseline_key(arc_dbg_arena *arena, const char *kind, const arc_dbg_stack *stack) {
    const arc_dbg_frame *frames = stack->frames.items;
    size_t size = strlen(kind) + sizeof ":" + 4 * strlen(stack->signature);
    size_t count = 0;
    for (; count < stack->frames.count && count < KEY_FRAMES && !is_in_libc(&frames[count]);
         count++)
        size += sizeof " < " + 4 * strlen(frames[count].function);
    char *key = arc_dbg_arena_new(arena, size, 1);
    if (!key)
        return NULL;
    char *out = put_name(stpcpy(stpcpy(key, kind), ":"), stack->signature);
    /* An outstanding object's signature has its first function already. */
    for (size_t i = strcmp(kind, "cycle") ? 1 : 0; i < count; i++)
        out = put_name(stpcpy(out, " < "), frames[i].function);
    return key;
}

bool arc_dbg_baseline_tally(arc_dbg_baseline *self, const arc_dbg_report *report) {
    for (size_t i = 0; i < report->findings.count; i++) {
        const arc_dbg_finding *finding = report->findings.items[i];
        for (size_t k = 0; k < finding->stacks.count; k++) {
            const arc_dbg_stack *stack = finding->stacks.items[k];
            if (stack->suppressed || !stack->reach.failing)
                continue;
            const char *key = arc_dbg_baseline_key(&self->arena, finding->kind, stack);
            arc_dbg_amount *amount = key ? amount_of(self, key) : NULL;
            if (!amount)
                return false;
            amount->instances += stack->reach.failing;
            amount->objects += stack->failing_objects;
        }
    }
    return true;
}

bool arc_dbg_baseline_cover(arc_dbg_baseline *self, const arc_dbg_report *report) {
    arc_dbg_baseline found = {0};
    bool covered = arc_dbg_baseline_tally(&found, report);
    for (size_t i = 0; covered && i < found.amounts.all.count; i++) {
        const arc_dbg_atom *atom = found.amounts.all.items[i];
        covered = raise_to(self, atom->bytes, *(arc_dbg_amount *)atom->value);
    }
    arc_dbg_arena_free_all(&found.arena);
    return covered;
}
