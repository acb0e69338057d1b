/* usage: stress [SECONDS [SEED [THREADS]]]
 *
 * Each round starts new threads, ends them, lets go of everything and checks the ledger. A seed
 * fixes each thread's dice, but not how the threads interleave. */
#include "stress.h"

#include "support/support.h"

#include <errno.h>
#include <inttypes.h>
#include <time.h>

__thread worker *self;

static worker workers[MAX_WORKERS + 1]; /* the last is the main thread */
static uint64_t round_seed;

/* Valgrind would call an immortal that nothing points to lost. */
static Item **immortals;
static size_t immortal_count;

void stress_failed(const char *condition, const char *file, int line) {
    (void)fprintf(stderr, "%s:%d: failed: %s, in the round with seed %" PRIu64 "\n", file, line,
                  condition, round_seed);
    abort();
}

unsigned below(unsigned bound) {
    return (unsigned)((next_random(&self->random) >> 32) * bound >> 32);
}

static void *work(void *argument) {
    self = argument;
    for (unsigned left = 2000 + below(20000); left > 0; left--)
        operate();
    /* The main thread inherits the other half. */
    for (unsigned i = 0; i < HANDS; i += 2)
        arc_release(arc_take(&self->hands[i].item));
    return NULL;
}

static void retire(worker *ended) {
    for (unsigned i = 0; i < HANDS; i++)
        arc_release(use(ended->hands[i].item));
    if (!ended->pinned)
        return;
    immortals = reallocarray(immortals, immortal_count + 1, sizeof(void *));
    REQUIRE(immortals);
    immortals[immortal_count++] = ended->pinned;
}

/* Adds the round's operations and items to the totals. */
static void run_round(unsigned threads, uint64_t *operations, uint64_t *items) {
    pthread_t running[MAX_WORKERS];
    uint64_t seeds = round_seed;
    for (unsigned i = 0; i <= MAX_WORKERS; i++)
        workers[i] = (worker){.index = i, .random = next_random(&seeds)};
    for (unsigned i = 0; i < threads; i++)
        REQUIRE(pthread_create(&running[i], NULL, work, &workers[i]) == 0);
    for (unsigned i = 0; i < threads; i++)
        REQUIRE(pthread_join(running[i], NULL) == 0);

    size_t earlier = immortal_count;
    for (unsigned i = 0; i < threads; i++)
        retire(&workers[i]);
    empty_the_globals();
    /* Tokens go last: until then, a finalizer may still come across an immortal. */
    for (size_t i = earlier; i < immortal_count; i++) {
        arc_store(immortals[i], guarded, NULL);
        arc_atomic_store(&immortals[i]->cell, NULL);
    }
    for (size_t i = earlier; i < immortal_count; i++)
        arc_teardown(immortals[i]);

    ledger total = {0};
    for (unsigned i = 0; i <= MAX_WORKERS; i++) {
        total.made += workers[i].ledger.made;
        total.finalized += workers[i].ledger.finalized;
        total.serials += workers[i].ledger.serials;
        *operations += workers[i].operations;
    }
    REQUIRE(total.made == total.finalized && total.serials == 0);
    *items += total.made;
}

static uint64_t number(const char *text, const char *name, uint64_t least, uint64_t most) {
    char *end = NULL;
    errno = 0;
    uint64_t value = strtoull(text, &end, 10);
    if (*text >= '0' && *text <= '9' && !*end && !errno && value >= least && value <= most)
        return value;
    (void)fprintf(stderr,
                  "usage: stress [SECONDS [SEED [THREADS]]]\n"
                  "%s must be a number from %" PRIu64 " to %" PRIu64 ", not \"%s\"\n",
                  name, least, most, text);
    exit(2);
}

int main(int argc, char **argv) {
    time_t seconds = argc > 1 ? (time_t)number(argv[1], "SECONDS", 1, UINT32_MAX) : 0;
    uint64_t seed = argc > 2 ? number(argv[2], "SEED", 0, UINT64_MAX) : 1;
    unsigned threads = argc > 3 ? (unsigned)number(argv[3], "THREADS", 1, MAX_WORKERS) : 4;
    self = &workers[MAX_WORKERS];

    uint64_t rounds = 0;
    uint64_t operations = 0;
    uint64_t items = 0;
    for (time_t end = time(NULL) + seconds; seconds ? time(NULL) < end : rounds < 2 + scaled(40);
         rounds++) {
        round_seed = seed + rounds;
        run_round(threads, &operations, &items);
    }
    if (arc_diag_enabled())
        REQUIRE(arc_diag_expect_no_leaks(0));
    printf("%" PRIu64 " rounds on %u threads: %" PRIu64 " operations, %" PRIu64
           " items, each finalized once\n",
           rounds, threads, operations, items);
    return 0;
}
