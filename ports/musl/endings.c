/* usage: endings held|freed|aborts|destructor|ids STATUS
 *
 * The parts of Debug's exit report that depend on the C library. main returns STATUS. */
#include <arcrt.h>

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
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
    if (strcmp(ending, "ids") == 0 &&
        (pthread_create(&thread, NULL, wait_for_ever, NULL) != 0 || setuid(getuid()) != 0))
        return 3;
    (void)printf("done");
    return (int)strtol(arguments[2], NULL, 10);
}
