/* Starting the program with the Debug library in front of the one that it was linked to. */
#include "diag/cli/cli.h"
#include "diag/support/cli_protocol.h"

#include <err.h>
#include <errno.h>
#include <libgen.h>
#include <signal.h>
#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

/* In an installation, or beside this program in a build tree. */
const char *find_installed(const char *name) {
    char *self = realpath("/proc/self/exe", NULL);
    if (!self)
        err(STATUS_UNCHECKED, "cannot find this program's own place");
    const char *place = dirname(text_of("%s", self));
    free(self);
    const char *beside = text_of("%s/%s", place, arc_dbg_file_name(name));
    const char *path =
        access(beside, R_OK) == 0 ? beside : text_of("%s/%s/%s", place, BIN_TO_LIB, name);
    if (access(path, R_OK) != 0)
        err(STATUS_UNCHECKED, "cannot read %s, which is installed with arc-leaks", path);
    return path;
}

/* LD_PRELOAD has no quoting, so a path with a separator in it goes by way of a link. */
static const char *preloadable(const char *library, const char *directory) {
    if (!strpbrk(library, " :"))
        return library;
    const char *link = text_of("%s/%s", directory, DEBUG_LIBRARY);
    if (strpbrk(link, " :") || symlink(library, link) != 0)
        errx(STATUS_UNCHECKED, "cannot preload %s: set TMPDIR to a path with no space or colon",
             library);
    return link;
}

static void extend(const char *name, const char *more) {
    const char *before = getenv(name);
    if (setenv(name, before && *before ? text_of("%s:%s", before, more) : more, 1) != 0)
        err(STATUS_UNCHECKED, "cannot set %s", name);
}

/* As ARC_OPTIONS reads it: a double quote can stand only between single ones. */
static const char *quoted(const char *value) {
    size_t plain = strcspn(value, "\"");
    const char *rest = value[plain] ? text_of("'\"'%s", quoted(value + plain + 1)) : "";
    return text_of("\"%.*s\"%s", (int)plain, value, rest);
}

void prepare_environment(const invocation *self, const char *directory) {
    const char *no_color = getenv("NO_COLOR");
    bool color = !self->output && isatty(STDERR_FILENO) && !(no_color && *no_color);
    const char *theirs = getenv("ARC_OPTIONS");
    /* The program's own options may override the colour, but not the rest. */
    const char *options = text_of("color=%s:%s:format=%s", color ? "always" : "never",
                                  theirs ? theirs : "", self->merge ? "json" : self->format);
    if (self->suppressions)
        options = text_of("%s:suppressions=%s", options, quoted(self->suppressions));
    if (self->baseline)
        options = text_of("%s:baseline=%s", options, quoted(self->baseline));
    if (setenv("ARC_OPTIONS", options, 1) != 0 || setenv(ARC_DBG_RUN_VARIABLE, directory, 1) != 0 ||
        setenv(ARC_DBG_BITS_VARIABLE, ARC_DBG_BITS, 1) != 0)
        err(STATUS_UNCHECKED, "cannot set the environment");
    extend("LD_PRELOAD", preloadable(find_installed(DEBUG_LIBRARY), directory));
    /* gcc's ASan refuses to start behind a preloaded library, in case that replaces malloc. */
    extend("ASAN_OPTIONS", "verify_asan_link_order=0");
}

outcome run_command(char *const *arguments) {
    sigset_t watched;
    sigset_t before;
    sigemptyset(&watched);
    const int signals[] = {SIGCHLD, SIGHUP, SIGINT, SIGQUIT, SIGTERM};
    for (size_t i = 0; i < sizeof signals / sizeof *signals; i++)
        sigaddset(&watched, signals[i]);
    (void)signal(SIGCHLD, SIG_DFL);
    sigprocmask(SIG_BLOCK, &watched, &before);

    prctl(PR_SET_CHILD_SUBREAPER, 1);
    posix_spawnattr_t attributes;
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setsigmask(&attributes, &before);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK);
    pid_t child = 0;
    int error = posix_spawnp(&child, arguments[0], NULL, &attributes, arguments, environ);
    posix_spawnattr_destroy(&attributes);

    int status = 0;
    /* Orphans that end meanwhile are reaped too. */
    for (pid_t ended = 0;
         !error && (ended = waitpid(-1, &status, WNOHANG)) != child && ended >= 0;) {
        if (ended)
            continue;
        siginfo_t sent;
        /* What the terminal sends reaches the program by itself. */
        if (sigwaitinfo(&watched, &sent) > 0 && sent.si_signo != SIGCHLD &&
            sent.si_code != SI_KERNEL)
            kill(child, sent.si_signo);
    }
    await_daemons(&watched);
    sigprocmask(SIG_SETMASK, &before, NULL);
    if (error) {
        warnx("cannot run %s: %s", arguments[0], strerror(error));
        return (outcome){0, error == ENOENT ? STATUS_NOT_FOUND : STATUS_CANNOT_RUN, 0};
    }
    if (WIFSIGNALED(status))
        return (outcome){child, STATUS_SIGNAL + WTERMSIG(status), WTERMSIG(status)};
    return (outcome){child, WEXITSTATUS(status), 0};
}
