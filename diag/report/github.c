/* The report as GitHub's workflow commands, which become annotations on a pull request: one for
 * each stack of each finding. */
#include "diag/report/report.h"

#include <limits.h>
#include <string.h>

enum {
    SHOWN_BY_GITHUB = 10, /* of each level in a step; it drops the rest without a word */
    ANNOTATIONS = 200,
    FRAMES_SHOWN = 8
};

#define NEW_LINE "%0A"

static void put_escaped(FILE *out, const char *text, const char *special) {
    for (const unsigned char *at = (const unsigned char *)text; *at; at++) {
        if (strchr(special, *at))
            (void)fprintf(out, "%%%02X", *at);
        else if (at[0] == 0xC2 && at[1] >= 0x80 && at[1] < 0xA0)
            (void)fprintf(out, "\\x%02x", *++at);
        else if (*at < ' ' || *at == 0x7F)
            (void)fprintf(out, "\\x%02x", *at);
        else
            (void)fputc(*at, out);
    }
}

static void put(FILE *out, const char *before, const char *text) {
    (void)fputs(before, out);
    put_escaped(out, text, "%\r\n");
}

static void put_property(FILE *out, const char *name, const char *value) {
    (void)fputs(name, out);
    put_escaped(out, value, "%\r\n:,");
}

#ifdef __wasi__
/* WASI cannot resolve a path, so an absolute one is taken as it is. */
static char *resolve_path(const char *path, char *resolved) {
    if (path[0] != '/')
        return NULL;
    return resolved ? memcpy(resolved, path, strlen(path) + 1) : strdup(path);
}
#else
#define resolve_path realpath
#endif

/* GitHub knows a file by its path in the workspace. Returns whether the frame's file is there. */
static bool find_file(const arc_dbg_frame *frame, const char *workspace, char file[PATH_MAX]) {
    char whole[PATH_MAX];
    bool relative = frame->path[0] != '/' && frame->directory && frame->directory[0] == '/';
    (void)snprintf(whole, sizeof whole, "%s%s%s", relative ? frame->directory : "",
                   relative ? "/" : "", frame->path);
    if (whole[0] != '/' || !resolve_path(whole, file))
        (void)snprintf(file, PATH_MAX, "%s", whole + (strncmp(whole, "./", 2) ? 0 : 2));
    size_t length = strlen(workspace);
    if (length && strncmp(file, workspace, length) == 0 && file[length] == '/')
        memmove(file, file + length + 1, strlen(file + length));
    return file[0] != '/';
}

/* The annotation goes to the frame that tells the stack from the finding's others, or to the next
 * that is in the workspace, or else to any that has a line. */
static void put_location(FILE *out, const arc_dbg_stack *stack, const char *workspace) {
    size_t count = stack->frames.count;
    char file[PATH_MAX];
    for (size_t tried = 0; tried < 2 * count; tried++) {
        const arc_dbg_frame *frame = &stack->frames.items[(stack->telling + tried) % count];
        if (frame->line && (find_file(frame, workspace, file) || tried >= count)) {
            put_property(out, "file=", file);
            (void)fprintf(out, ",line=%d,", frame->line);
            return;
        }
    }
}

static void put_stack(FILE *out, const arc_dbg_finding *finding, const arc_dbg_stack *stack,
                      const char *workspace) {
    const char *heading = arc_dbg_heading(finding, &stack->reach);
    put_location(out, stack, workspace);
    (void)fprintf(out, "title=%c", heading[0] - 'a' + 'A');
    put_property(out, "", heading + 1);
    put_property(out, "%3A ", stack->signature);
    (void)fprintf(out, "::%zu time%s, keeping %zu object%s (%s)", stack->instances,
                  arc_dbg_plural(stack->instances), stack->objects, arc_dbg_plural(stack->objects),
                  arc_dbg_format_size(stack->kept).text);
    for (size_t i = 0; i < finding->path.count; i++) {
        if (finding->path.items[i].weaken) {
            put(out, NEW_LINE "hint: make ", finding->path.items[i].type);
            put(out, ".", finding->path.items[i].field);
            (void)fputs(" weak or unowned", out);
        }
    }
    if (stack->reach.holder)
        put(out,
            stack->reach.over_retained ? NEW_LINE "looks over-retained, and is held by "
                                       : NEW_LINE "held by ",
            stack->reach.holder);
    for (size_t i = 0; i < stack->frames.count && i < FRAMES_SHOWN; i++) {
        const arc_dbg_frame *frame = &stack->frames.items[i];
        put(out, i ? NEW_LINE "from " : NEW_LINE "made in ", frame->function);
        put(out, ", ", frame->file);
        (void)fputs(arc_dbg_format_place(frame).text, out);
    }
    for (size_t i = 0; i < finding->commands.count; i++)
        put(out, NEW_LINE "leaked by: ", finding->commands.items[i]);
    if (stack->excess)
        put(out, NEW_LINE, stack->excess);
    put(out,
        NEW_LINE "to suppress: ", stack->suppression ? stack->suppression : finding->suppression);
    (void)fputc('\n', out);
}

/* The annotations of one level, "error" or "notice". */
typedef struct level {
    FILE *out;
    const char *name;
    size_t count;
    size_t written;
} level;

/* Precedes each annotation. The last that GitHub shows accounts for those that only the log has.
 * Returns whether there is room for this one. */
static bool begin_annotation(level *self) {
    if (++self->written == SHOWN_BY_GITHUB && self->count > SHOWN_BY_GITHUB)
        (void)fprintf(
            self->out,
            "::%s title=arcrt::%zu more, of %zu in all, do not fit among the annotations; "
            "the step's log has %s\n",
            self->name, self->count - (SHOWN_BY_GITHUB - 1), self->count,
            self->count > ANNOTATIONS ? "the largest, and format=json all" : "them");
    if (self->written > ANNOTATIONS)
        return false;
    (void)fprintf(self->out, "::%s ", self->name);
    return true;
}

void arc_dbg_write_github(const arc_dbg_report *report, FILE *out) {
    level errors = {out, "error", report->problems.count, 0};
    level notices = {out, "notice", 0, 0};
    for (size_t i = 0; i < report->shown.count; i++)
        for (size_t k = 0; k < report->shown.items[i]->stacks.count; k++)
            (report->shown.items[i]->stacks.items[k]->reach.failing ? &errors : &notices)->count++;
    for (size_t i = 0; i < report->problems.count && begin_annotation(&errors); i++) {
        put(out, "title=Misuse of arcrt::", report->problems.items[i]);
        (void)fputc('\n', out);
    }
    const char *given = getenv("GITHUB_WORKSPACE");
    char *workspace = resolve_path(given && *given ? given : ".", NULL);
    for (size_t i = 0; i < report->shown.count; i++) {
        const arc_dbg_finding *finding = report->shown.items[i];
        for (size_t k = 0; k < finding->stacks.count; k++)
            if (begin_annotation(finding->stacks.items[k]->reach.failing ? &errors : &notices))
                put_stack(out, finding, finding->stacks.items[k], workspace ? workspace : "");
    }
    free(workspace);
    if (arc_dbg_blames_exit(report))
        (void)fputs("::warning title=arcrt::" ARC_DBG_SKIPPED_SCOPES "\n", out);
    size_t unjudged = report->counts.unexamined ? report->counts.unexamined : report->unread;
    if (unjudged) {
        (void)fprintf(out, "::warning title=arcrt::%zu object%s unexamined", unjudged,
                      arc_dbg_plural(unjudged));
        if (report->why_unread)
            put(out, ": ", report->why_unread);
        (void)fputc('\n', out);
    }
}
