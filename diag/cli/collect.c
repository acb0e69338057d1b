/* Gathering what the program's processes left in the run's directory (see
 * diag/support/cli_protocol.h). */
#include "diag/cli/cli.h"
#include "diag/support/cli_protocol.h"
#include "diag/support/stream.h"

#include <dirent.h>
#include <err.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

typedef struct process {
    int pid;
    const char *stem; /* the path of its files, without the suffix */
    const char *state;
    bool first; /* its report goes to the very file that was asked for */
} process;

static const char *suffix_of(const char *name) {
    const char *dot = strrchr(name, '.');
    return dot ? dot : "";
}

static int is_state(const struct dirent *entry) {
    return !strcmp(suffix_of(entry->d_name), ARC_DBG_STATE);
}

const char *with_pid(const char *pattern, int pid) {
    const char *mark = strstr(pattern, "%p");
    return mark ? text_of("%.*s%d%s", (int)(mark - pattern), pattern, pid, with_pid(mark + 2, pid))
                : pattern;
}

static const char *destination(const char *pattern, const process *owner) {
    if (owner->first || strstr(pattern, "%p") || arc_dbg_is_stream(pattern))
        return with_pid(pattern, owner->pid);
    return text_of("%s.%d", pattern, owner->pid);
}

static bool copy(const char *path, FILE *out) {
    FILE *in = fopen(path, "re");
    char buffer[BUFSIZ];
    bool copied = in != NULL;
    for (size_t size = 0; copied && (size = fread(buffer, 1, sizeof buffer, in)) > 0;)
        copied = fwrite(buffer, 1, size, out) == size;
    if (in)
        (void)fclose(in);
    return copied && fflush(out) == 0;
}

/* A report that cannot go where it should goes to standard error, unless it is for a viewer. */
static bool deliver_report(const invocation *self, const process *owner, bool several) {
    const char *report = text_of("%s" ARC_DBG_REPORT, owner->stem);
    if (self->output) {
        const char *path = destination(self->output, owner);
        FILE *out = arc_dbg_open_report(path);
        bool written = out && copy(report, out);
        if (out && fclose(out) == 0 && written) {
            if (!strcmp(owner->state, ARC_DBG_LEAKS))
                warnx("process %d has leaks: see %s", owner->pid, path);
            return true;
        }
        warn("cannot write the report to %s", path);
    }
    struct stat file;
    if (several && !strcmp(self->format, "text") && stat(report, &file) == 0 && file.st_size > 0)
        warnx("process %d:", owner->pid);
    return !is_for_viewer(self) && copy(report, stderr) && !self->output;
}

bool write_report(const char *path, const arc_dbg_report *report, arc_diag_format format,
                  arc_dbg_color color) {
    FILE *out = arc_dbg_open_report(path);
    if (out)
        arc_dbg_write(report, format, color, out);
    bool written = out && fflush(out) == 0 && !ferror(out);
    if (!written)
        warn("cannot write the report to %s", path);
    if (out)
        (void)fclose(out);
    return written;
}

bool draw_picture(const char *picture, const char *path) {
    char *arguments[] = {"dot", "-Tsvg", text_of("-o%s", path), text_of("%s", picture), NULL};
    unsetenv("LD_PRELOAD");
    bool drawn = run_command(arguments).status == 0;
    if (!drawn)
        warnx("cannot draw %s, which needs Graphviz's dot and a file that can be written", path);
    return drawn;
}

static bool has_line(const char *stem, const char *wanted) {
    FILE *in = fopen(text_of("%s" ARC_DBG_STATE, stem), "re");
    char line[64];
    bool found = false;
    while (in && !found && fgets(line, sizeof line, in))
        found = !strcmp(line, wanted);
    if (in)
        (void)fclose(in);
    return found;
}

static bool is_inherited(const process *all, int count, int pid) {
    const char *line = text_of(ARC_DBG_INHERITED, pid);
    for (int i = 0; i < count; i++)
        if (has_line(all[i].stem, line))
            return true;
    return false;
}

static process process_of(const char *directory, const char *name) {
    static const char *const verdicts[] = {ARC_DBG_CLEAN, ARC_DBG_UNREAD, ARC_DBG_LEAKS};
    process self = {(int)strtol(name, NULL, 10),
                    text_of("%s/%.*s", directory, (int)(suffix_of(name) - name), name),
                    ARC_DBG_STARTED, false};
    for (size_t i = 0; i < sizeof verdicts / sizeof *verdicts; i++)
        if (has_line(self.stem, verdicts[i]))
            self.state = verdicts[i];
    return self;
}

/* The program's own report comes first. If it has none, as a shell has none, the earliest does. */
static void choose_first(process *all, int count, int program) {
    process *first = NULL;
    for (process *next = all; next < all + count; next++)
        if (strcmp(next->state, ARC_DBG_STARTED) != 0 && (!first || next->pid == program))
            first = next;
    if (first)
        first->first = true;
}

static int is_foreign(const struct dirent *entry) {
    const char *suffix = suffix_of(entry->d_name);
    return !strcmp(suffix, ARC_DBG_FOREIGN) || !strcmp(suffix, ARC_DBG_OWN_COPY);
}

/* Names the processes that ran with Release. Returns how many there were. */
static int warn_of_foreign(const char *directory) {
    struct dirent **entries = NULL;
    int count = scandir(directory, &entries, is_foreign, versionsort);
    int bits = sizeof(void *) == 8 ? 32 : 64;
    if (count < 0)
        err(STATUS_UNCHECKED, "cannot read the reports in %s", directory);
    for (int i = 0; i < count; i++) {
        long pid = strtol(entries[i]->d_name, NULL, 10);
        if (!strcmp(suffix_of(entries[i]->d_name), ARC_DBG_OWN_COPY))
            warnx("process %ld used a Release that was not checked: it, or a plugin, is linked "
                  "to it statically (then link that to arcrt-debug instead)",
                  pid);
        else
            warnx("process %ld was not checked: it is a %d-bit program. Use a %d-bit arc-leaks, "
                  "or link it to arcrt-debug",
                  pid, bits, bits);
        free(entries[i]);
    }
    free(entries);
    return count;
}

int collect_reports(const invocation *self, const char *directory, outcome program) {
    struct dirent **entries = NULL;
    int states = scandir(directory, &entries, is_state, versionsort);
    process *all = states < 0 ? NULL : calloc((size_t)states + 1, sizeof *all);
    if (!all)
        err(STATUS_UNCHECKED, "cannot read the reports in %s", directory);
    int count = 0;
    bool strays = false;
    for (int i = 0; i < states; i++) {
        all[count] = process_of(directory, entries[i]->d_name);
        if (has_line(all[count].stem, ARC_DBG_STRAY)) {
            warnx("a child of process %d was not checked: it was forked after setuid or chroot, "
                  "and reported to stderr",
                  all[count].pid);
            strays = true;
        }
        count += has_line(all[count].stem, ARC_DBG_STARTED);
        free(entries[i]);
    }
    free(entries);
    choose_first(all, count, program.pid);

    bool leaks = false;
    int foreign = warn_of_foreign(directory);
    bool complete = count > 0 && foreign == 0 && !strays;
    if (program.signal)
        warnx("%s was killed by signal %d (%s)", self->program[0], program.signal,
              strsignal(program.signal));
    if (count == 0 && foreign == 0 && !strays)
        warnx(
            "nothing was checked: %s does not use arcrt, or is linked to it statically (then link "
            "it to arcrt-debug instead)",
            self->program[0]);
    for (const process *next = all; next < all + count; next++) {
        if (!strcmp(next->state, ARC_DBG_STARTED)) {
            if (is_inherited(all, count, next->pid))
                continue;
            warnx("process %d was not checked: it was killed, called _exit or exec, or still runs"
                  ", or its report went to stderr",
                  next->pid);
            complete = false;
            continue;
        }
        if (!strcmp(next->state, ARC_DBG_UNREAD)) {
            warnx("process %d was not fully checked: some objects stayed unread", next->pid);
            complete = false;
        }
        if (HAS_JANSSON && self->merge) {
            complete &= merge_process(self, text_of("%s" ARC_DBG_REPORT, next->stem));
            continue;
        }
        leaks |= !strcmp(next->state, ARC_DBG_LEAKS);
        complete &= deliver_report(self, next, count > 1);
        if (self->svg)
            complete &= draw_picture(text_of("%s" ARC_DBG_PICTURE, next->stem),
                                     destination(self->svg, next));
    }
    free(all);
    if (HAS_JANSSON && self->merge) {
        int status = deliver_merged(self);
        leaks = status == STATUS_LEAKS;
        complete &= status == 0;
    }
    return leaks ? STATUS_LEAKS : program.status ? program.status : complete ? 0 : STATUS_UNCHECKED;
}
