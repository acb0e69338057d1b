/* usage: endings held|freed|aborts|destructor|ids|spawns|blocks STATUS
 *
 * The parts of Debug's exit report that depend on the C library. main returns STATUS. */
#include <arcrt.h>

#include <pthread.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    BLOCKS = 400
};

typedef struct Item {
    arc_header arc;
} Item;
typedef Item Hostile;

static void describe_by_aborting(const void *self, char *text, size_t size) {
    (void)self;
    memset(text, 0, size);
    abort();
}

static ARC_TYPE(Item, .finalize = NULL);
static ARC_TYPE(Hostile, .describe = describe_by_aborting);

static void *volatile blocks[BLOCKS];
static Item *for_destructor;

/* The blocks have every size class, and the last have pages of their own. */
static __attribute__((noinline)) void fill_blocks(void) {
    for (size_t i = 0, words = 1; i < BLOCKS; i++, words += 1 + words / 48) {
        void *volatile *block = calloc(words, sizeof *block);
        if (!block)
            abort();
        block[words - 1] = arc_new(Item);
        blocks[i] = (void *)block;
    }
}

static void *wait_for_ever(void *unused) {
    pause();
    return unused;
}

/* musl holds the lock of SIGABRT's disposition throughout a posix_spawn. */
static void *spawn_for_ever(void *unused) {
    for (pid_t child = 0;; waitpid(child, NULL, 0))
        if (posix_spawn(&child, "/bin/true", NULL, NULL, (char *[]){"true", NULL}, NULL) != 0)
            return unused;
}

static bool checks_while_spawning(const char *program) {
    char path[4096];
    (void)snprintf(path, sizeof path, "%s.arcsnap", program);
    ARC_AUTO Hostile *hostile = arc_new(Hostile);
    pthread_t thread;
    bool looked = pthread_create(&thread, NULL, spawn_for_ever, NULL) == 0;
    for (int i = 0; looked && i < 30; i++)
        looked = arc_diag_snapshot(path);
    return looked;
}

/* The flush at exit fills standard output, a pipe, and then waits for its reader. */
static void leave_too_much_output(void) {
    static char buffer[1 << 20];
    (void)arc_new(Item);
    FILE *stream = fdopen(STDOUT_FILENO, "w"); /* stdout itself is flushed before the report */
    if (stream && setvbuf(stream, buffer, _IOFBF, sizeof buffer) == 0)
        (void)fprintf(stream, "%900000s", "");
}

__attribute__((destructor)) static void release_late(void) {
    arc_release(for_destructor);
}

int main(int count, char **arguments) {
    if (count != 3)
        return 2;
    const char *ending = arguments[1];
    pthread_t thread;
    if (strcmp(ending, "held") == 0 || strcmp(ending, "freed") == 0)
        fill_blocks();
    /* Each freed block keeps its stale pointer, between two blocks that are in use. */
    for (size_t i = 0; strcmp(ending, "freed") == 0 && i < BLOCKS; i += 2) {
        free(blocks[i]);
        blocks[i] = NULL;
    }
    if (strcmp(ending, "aborts") == 0)
        (void)arc_new(Hostile);
    if (strcmp(ending, "destructor") == 0)
        for_destructor = arc_new(Item);
    if (strcmp(ending, "spawns") == 0 && !checks_while_spawning(arguments[0]))
        return 3;
    if (strcmp(ending, "blocks") == 0)
        leave_too_much_output();
    if (strcmp(ending, "ids") == 0 &&
        (pthread_create(&thread, NULL, wait_for_ever, NULL) != 0 || setuid(getuid()) != 0))
        return 3;
    (void)printf("done");
    return (int)strtol(arguments[2], NULL, 10);
}
