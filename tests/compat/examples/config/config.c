/* A configuration that one thread replaces while others read it, with no lock in the program.
 * A reader keeps the version that it loaded for as long as it likes; the last one frees it. */
#include <arcrt.h>

#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>

enum {
    READERS = 3,
    VERSIONS = 200
};

typedef struct Limits {
    arc_header arc;
    int connections;
} Limits;

typedef struct Config {
    arc_header arc;
    int version;
    Limits *limits;
} Config;

static arc_atomic current;
static atomic_bool seen[VERSIONS + 1];
static atomic_int bad_reads;
static atomic_int freed;

static void config_finalize(void *self) {
    (void)self;
    freed++;
}

static ARC_TYPE(Limits);
static ARC_TYPE(Config, ARC_FIELDS(ARC_STRONG_OF(Config, limits, Limits)),
                .finalize = config_finalize);

/* Built while private, and never written to once the store has published it and its limits. */
static void install(int version) {
    ARC_AUTO Config *config = arc_new(Config);
    config->version = version;
    config->limits = arc_new(Limits);
    config->limits->connections = 10 * version;
    arc_atomic_store(&current, config);
}

static void *read_until_last(void *unused) {
    for (int version = 0; version < VERSIONS;) {
        ARC_AUTO Config *config = arc_atomic_load(&current);
        seen[config->version] = true;
        sched_yield(); /* stands for serving a request, while `current` may be replaced */
        if (config->version < version || config->limits->connections != 10 * config->version)
            bad_reads++;
        version = config->version;
    }
    return unused;
}

int main(void) {
    pthread_t readers[READERS];
    install(1);
    for (int i = 0; i < READERS; i++) {
        if (pthread_create(&readers[i], NULL, read_until_last, NULL) != 0) {
            fputs("config: cannot start a thread\n", stderr);
            return 1;
        }
    }
    for (int version = 2; version <= VERSIONS; version++) {
        install(version);
        while (!seen[version])
            sched_yield(); /* so that readers and replacements overlap */
    }
    for (int i = 0; i < READERS; i++)
        pthread_join(readers[i], NULL);
    arc_atomic_store(&current, NULL);
    printf("%d versions installed, %d freed, %d bad reads\n", VERSIONS, freed, bad_reads);
}
