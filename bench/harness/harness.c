/* A worker's command line, clock and result. */
#include "harness.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

enum {
    MAX_WORKLOADS = 96,
    USAGE_ERROR = 2
};

static struct {
    const char *name;
    bench_workload *run;
} offers[MAX_WORKLOADS];
static size_t offer_count;

static uint64_t started;
static uint64_t elapsed;
static bool stopped;
static double size;
static bool has_size;

void bench_fail(const char *cause) {
    (void)fprintf(stderr, "bench: %s\n", cause);
    _Exit(EXIT_FAILURE);
}

void bench_offer(const char *name, bench_workload *workload) {
    if (offer_count == MAX_WORKLOADS)
        bench_fail("too many workloads: raise MAX_WORKLOADS");
    offers[offer_count].name = name;
    offers[offer_count++].run = workload;
}

uint64_t bench_now(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (uint64_t)now.tv_sec * 1000000000U + (uint64_t)now.tv_nsec;
}

void bench_start(void) {
    stopped = false;
    started = bench_now();
}

void bench_set_time(uint64_t nanoseconds) {
    elapsed = nanoseconds;
    stopped = true;
}

void bench_stop(void) {
    bench_set_time(bench_now() - started);
}

void bench_set_bytes(double bytes) {
    size = bytes;
    has_size = true;
}

/* The value of a "Key: 123 kB" line. */
static uint64_t read_kib(const char *path, const char *key) {
    FILE *file = fopen(path, "r");
    if (!file)
        bench_fail("cannot open the memory figures in /proc/self");
    char line[256];
    while (fgets(line, sizeof line, file)) {
        if (strncmp(line, key, strlen(key)) == 0) {
            (void)fclose(file);
            return strtoull(line + strlen(key), NULL, 10);
        }
    }
    bench_fail("a memory figure is missing from /proc/self");
}

double bench_resident_bytes(void) {
    return 1024.0 * (double)read_kib("/proc/self/smaps_rollup", "Anonymous:");
}

void bench_report(uint64_t checksum) {
    /* Not getrusage, whose peak includes the process that forked this one. */
    uint64_t peak = read_kib("/proc/self/status", "VmHWM:");
    printf("{\"checksum\": %" PRIu64 ", \"ns\": %" PRIu64 ", \"peak_kib\": %" PRIu64, checksum,
           elapsed, peak);
    if (has_size)
        printf(", \"bytes\": %.3f", size);
    if (puts("}") < 0 || fflush(stdout) != 0)
        bench_fail("cannot write the result");
}

static bool parse_count(const char *text, uint64_t *count) {
    char *end = NULL;
    errno = 0;
    *count = strtoull(text, &end, 10);
    return text[0] >= '0' && text[0] <= '9' && *end == '\0' && errno == 0;
}

static int usage(const char *program, const char *cause) {
    (void)fprintf(stderr, "%s\nusage: %s WORKLOAD N [WARMUP]\nworkloads:", cause, program);
    for (size_t i = 0; i < offer_count; i++)
        (void)fprintf(stderr, " %s", offers[i].name);
    (void)fputc('\n', stderr);
    return USAGE_ERROR;
}

int bench_main(int argc, char **argv) {
    uint64_t n = 0;
    uint64_t warmup = 0;
    if (argc < 3 || argc > 4)
        return usage(argv[0], "two or three arguments are needed");
    if (!parse_count(argv[2], &n) || n == 0 || (argc == 4 && !parse_count(argv[3], &warmup)))
        return usage(argv[0], "N and WARMUP are whole numbers, and N is at least 1");
    for (size_t i = 0; i < offer_count; i++) {
        if (strcmp(offers[i].name, argv[1]) != 0)
            continue;
        if (warmup)
            offers[i].run(warmup);
        bench_start();
        uint64_t checksum = offers[i].run(n);
        if (!stopped)
            bench_stop();
        bench_report(checksum);
        return EXIT_SUCCESS;
    }
    return usage(argv[0], "this worker has no such workload");
}
