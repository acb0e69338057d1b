#include "diag/state.h"

#include "arc/process.h"
#include "arc/tools.h"
#include "diag/exit.h"
#include "diag/stats.h"

#include <dirent.h>
#include <pthread.h>
#include <string.h>
#include <sys/single_threaded.h>
#include <unistd.h>

diag_options diag_settings;
diag_suppressions diag_suppressed;
diag_arena diag_lasting;
uint64_t diag_last_serial;
uint64_t diag_fork_serial;
bool diag_forked;
ARC_THREAD_LOCAL uint32_t diag_my_number;

typedef struct known_thread {
    int tid;
    bool ended;
} known_thread;

static DIAG_VECTOR(known_thread) threads;
static size_t threads_running;

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static ARC_THREAD_LOCAL unsigned mutex_depth;

void diag_lock(void) {
    if (mutex_depth++ > 0)
        return;
    arc_tools_hide_begin();
    pthread_mutex_lock(&mutex);
}

void diag_unlock(void) {
    if (--mutex_depth > 0)
        return;
    pthread_mutex_unlock(&mutex);
    arc_tools_hide_end();
}

static void after_fork_in_child(void) {
    threads_running = 0;
    for (size_t i = 0; i < threads.count; i++) {
        known_thread *thread = &threads.items[i];
        thread->ended |= i + 1 != diag_my_number;
        thread->tid = i + 1 == diag_my_number ? gettid() : thread->tid;
        threads_running += !thread->ended;
    }
    diag_fork_serial = diag_last_serial;
    diag_forked = true;
    diag_stats_reset();
    diag_exit_after_fork();
    diag_unlock();
}

/* The program may change directory before it exits. The report expands %p in the whole path. */
static void make_absolute(char path[DIAG_MAX_VALUE]) {
    char *directory = path[0] && path[0] != '/' ? getcwd(NULL, 0) : NULL;
    char whole[DIAG_MAX_VALUE];
    if (directory && snprintf(whole, sizeof whole, "%s/%s", directory, path) < DIAG_MAX_VALUE)
        memcpy(path, whole, sizeof whole);
    free(directory);
}

static void start(void) {
    diag_options_parse(&diag_settings, secure_getenv("ARC_OPTIONS"), stderr);
    make_absolute(diag_settings.log_path);
    if (diag_settings.suppressions[0])
        diag_suppressions_load(&diag_suppressed, diag_settings.suppressions, stderr);
    diag_exit_start();
    /* Fork runs the later handler first, so the core's must be there already: see its lock order.
     */
    arc_thread_attach();
    if (pthread_atfork(diag_lock, diag_unlock, after_fork_in_child) != 0)
        (void)fputs("arcrt: no memory for a fork handler: a forked child must not use arcrt\n",
                    stderr);
}

/* Also called on first use, since other constructors may run before this one. */
__attribute__((constructor(102))) void diag_start(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    arc_tools_hide_begin();
    pthread_once(&once, start);
    arc_tools_hide_end();
}

uint32_t diag_enrol_thread(void) {
    diag_start();
    arc_thread_attach();
    diag_lock();
    known_thread *thread = DIAG_APPEND(&diag_lasting, threads);
    if (thread) {
        thread->tid = gettid();
        diag_my_number = (uint32_t)threads.count;
        threads_running++;
    }
    diag_unlock();
    return diag_my_number;
}

void diag_mark_thread_ended(void) {
    diag_lock();
    if (!diag_thread_has_ended(diag_my_number)) {
        threads.items[diag_my_number - 1].ended = true;
        threads_running--;
    }
    diag_unlock();
}

bool diag_thread_has_ended(uint32_t number) {
    return number == 0 || threads.items[number - 1].ended;
}

int diag_thread_tid(uint32_t number) {
    return number ? threads.items[number - 1].tid : gettid();
}

/* A joined thread stays listed for a moment, with PF_EXITING in the ninth field of its stat. */
static bool task_runs(const char *tid) {
    enum {
        PF_EXITING = 4,
        FIELDS_AFTER_NAME = 7
    };
    char text[512];
    (void)snprintf(text, sizeof text, "/proc/self/task/%s/stat", tid);
    FILE *file = fopen(text, "re");
    if (!file)
        return access(text, F_OK) == 0;
    text[fread(text, 1, sizeof text - 1, file)] = '\0';
    (void)fclose(file);
    const char *field = strrchr(text, ')');
    for (int i = 0; field && i < FIELDS_AFTER_NAME; i++)
        field = strchr(field + 1, ' ');
    return field && !(strtoul(field, NULL, 10) & PF_EXITING);
}

bool diag_other_threads_run(void) {
    if (threads_running > !diag_thread_has_ended(diag_my_number))
        return true;
    if (__libc_single_threaded)
        return false;
    DIR *tasks = opendir("/proc/self/task");
    if (!tasks)
        return true;
    size_t running = 0;
    for (const struct dirent *task = NULL; (task = readdir(tasks));)
        running += task->d_name[0] != '.' && task_runs(task->d_name);
    closedir(tasks);
    /* TSan has a thread of its own. */
    return running > 1U + arc_under_tsan();
}

diag_bounds diag_stack_bounds(void) {
    pthread_attr_t attributes;
    void *low = NULL;
    size_t size = SIZE_MAX;
    if (pthread_getattr_np(pthread_self(), &attributes) == 0) {
        pthread_attr_getstack(&attributes, &low, &size);
        pthread_attr_destroy(&attributes);
    }
    return (diag_bounds){(uintptr_t)low, (uintptr_t)low + size};
}
