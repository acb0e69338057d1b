#include "diag/run/files.h"

#include "diag/os/inspect.h"
#include "diag/os/server.h"
#include "diag/support/cli_protocol.h"
#include "diag/support/stream.h"
#include "diag/track/state.h"

#include <fcntl.h>

typedef enum file_kind {
    LOG,
    CHILDS_LOG,
    RUN_FILE,
    MODULE
} file_kind;

static char run_directory[PATH_MAX - 128];

const char *arc_dbg_find_run_directory(void) {
    const char *directory = arc_os_trusted_variable(ARC_DBG_RUN_VARIABLE);
    (void)snprintf(run_directory, sizeof run_directory, "%s", directory ? directory : "");
    return run_directory;
}

/* A forked child adds its id to a path that has no %p, so that neither report is overwritten.
 * Whatever gets cut is too long to open anyway. */
static void make_log_path(char path[PATH_MAX + 16], int process, bool forked) {
    const char *pattern = arc_dbg_settings.log_path;
    size_t used = 0;
    for (const char *at = pattern; *at && used < PATH_MAX; at++) {
        if (at[0] == '%' && at[1] == 'p' && at++)
            used += (size_t)snprintf(path + used, PATH_MAX + 16 - used, "%d", process);
        else
            path[used++] = *at;
    }
    path[used] = '\0';
    if (forked && !strstr(pattern, "%p") && !arc_dbg_is_stream(path))
        (void)snprintf(path + used, PATH_MAX + 16 - used, ".%d", process);
}

static int create_run_file(const char *name) {
    char path[PATH_MAX];
    (void)snprintf(path, sizeof path, "%s/%.100s", run_directory, name);
    return open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0644);
}

/* Runs in the keeper process (see diag/os/server.h). That may be root while the process that asks
 * is not, so it opens only the files of reports and of loaded modules. */
static int answer(const arc_os_question *question) {
    if (question->kind == MODULE)
        return arc_os_open_loaded(question->text);
    if (question->kind == RUN_FILE)
        return run_directory[0] && !strchr(question->text, '/') ? create_run_file(question->text)
                                                                : -1;
    char path[PATH_MAX + 16];
    make_log_path(path, question->number, question->kind == CHILDS_LOG);
    return arc_dbg_is_stream(path)
               ? -1
               : open(path, O_WRONLY | O_CREAT | O_TRUNC | O_NOFOLLOW | O_CLOEXEC, 0666);
}

void arc_dbg_keep_files(void) {
    arc_os_prepare_keeper(answer);
}

int arc_dbg_open_log(char path[PATH_MAX + 16]) {
    arc_os_question question = {arc_dbg_forked ? CHILDS_LOG : LOG, arc_os_process_id(), ""};
    make_log_path(path, question.number, arc_dbg_forked);
    int file = arc_os_ask_keeper(&question);
    int mode = arc_dbg_is_stream(path) ? O_APPEND : O_TRUNC;
    return file >= 0 ? file : open(path, O_WRONLY | O_CREAT | O_CLOEXEC | mode, 0666);
}

int arc_dbg_create_run_file(const char *stem, const char *suffix) {
    arc_os_question question = {.kind = RUN_FILE};
    (void)snprintf(question.text, sizeof question.text, "%s%s", stem, suffix);
    int file = arc_os_ask_keeper(&question);
    return file >= 0 ? file : create_run_file(question.text);
}

int arc_dbg_open_module(const arc_dbg_module *module, void *unused) {
    (void)unused;
    arc_os_question question = {.kind = MODULE};
    memcpy(question.text, module->path, sizeof question.text);
    return arc_os_ask_keeper(&question);
}
