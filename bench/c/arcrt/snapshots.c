/* arc-leaks --pid on this process. The snapshots have `n` objects, and give the time to capture and
 * report, and the memory for each object in whichever of arc-leaks' processes takes the most. The
 * pauses have `n` MiB, and give the longest time for which this thread did not run. It is a worker
 * of its own, which --against does not build: a runtime to compare with may have no snapshots. */
#include "harness.h"

#include <arcrt.h>
#include <signal.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

typedef struct Node {
    arc_header arc;
    struct Node *left, *right;
} Node;

typedef struct Array {
    arc_header arc;
    Node **items;
    size_t length;
} Array;

static ARC_TYPE(Node, ARC_FIELDS(ARC_STRONG(Node, left), ARC_STRONG(Node, right)));
static ARC_TYPE(Array, ARC_FIELDS(ARC_STRONG_BUFFER(Array, items, length)));

static void *volatile holder;

static Node **new_nodes(uint64_t n) {
    Node **nodes = malloc(n * sizeof(Node *));
    if (!nodes)
        bench_fail("out of memory");
    for (uint64_t i = 0; i < n; i++)
        nodes[i] = arc_new(Node);
    return nodes;
}

static void make_list(uint64_t n) {
    for (uint64_t i = 0; i < n; i++) {
        Node *node = arc_new(Node);
        node->left = holder;
        holder = node;
    }
}

static void make_array(uint64_t n) {
    Array *array = holder = arc_new(Array);
    array->items = new_nodes(n - 1);
    array->length = n - 1;
}

/* A chain in random order keeps every node reachable, and each has a second edge to any node. */
static void make_graph(uint64_t n) {
    Node **nodes = new_nodes(n);
    uint64_t state = 1;
    for (uint64_t i = 1; i < n; i++) {
        uint64_t other = bench_random(&state) % (i + 1);
        Node *moved = nodes[other];
        nodes[other] = nodes[i];
        nodes[i] = moved;
    }
    for (uint64_t i = 0; i < n; i++) {
        nodes[i]->left = i + 1 < n ? nodes[i + 1] : NULL;
        nodes[i]->right = arc_retain(nodes[bench_random(&state) % n]);
    }
    holder = nodes[0];
    free(nodes);
}

/* Forked before the heap is made, because a child's peak starts from its parent's size. The child
 * becomes arc-leaks once `*trigger` is closed. */
static pid_t start_reporter(FILE *report, int *trigger) {
    char pid[16];
    int ends[2];
    (void)snprintf(pid, sizeof pid, "%d", getpid());
    pid_t child = pipe(ends) == 0 ? fork() : -1;
    if (child < 0)
        bench_fail("cannot start arc-leaks");
    if (child == 0) {
        char unused = 0;
        close(ends[1]);
        if (read(ends[0], &unused, 1) == 0 && dup2(fileno(report), STDOUT_FILENO) >= 0)
            execl(ARC_LEAKS, "arc-leaks", "--pid", pid, "--format", "json", (char *)NULL);
        _exit(EXIT_FAILURE);
    }
    prctl(PR_SET_PTRACER, child);
    *trigger = ends[1];
    return child;
}

static uint64_t objects_in(FILE *report) {
    static const char key[] = "\"live\": ";
    char start[256] = "";
    rewind(report);
    const char *found = fread(start, 1, sizeof start - 1, report) ? strstr(start, key) : NULL;
    return found ? strtoull(found + strlen(key), NULL, 10) : 0;
}

static uint64_t measure(uint64_t n, void (*make)(uint64_t)) {
    int trigger = -1;
    FILE *report = tmpfile();
    if (!report)
        bench_fail("cannot make a temporary file for the report");
    pid_t reporter = start_reporter(report, &trigger);
    make(n);
    struct rusage reporting;
    int status = 0;
    bench_start();
    close(trigger);
    pid_t ended = wait4(reporter, &status, 0, &reporting);
    bench_stop();
    if (ended != reporter || status != 0 || objects_in(report) != n)
        bench_fail("arc-leaks failed, or miscounted the objects");
    bench_set_bytes(1024.0 * (double)reporting.ru_maxrss / (double)n);
    bench_report(n);
    _Exit(EXIT_SUCCESS);
}

/* With `forked`, a child shares every page, as a pre-forked server's workers do. */
static uint64_t measure_pause(uint64_t mib, bool forked) {
    enum {
        OBJECT_SIZE = 1024
    };
    int trigger = -1;
    FILE *report = tmpfile();
    if (!report)
        bench_fail("cannot make a temporary file for the report");
    pid_t reporter = start_reporter(report, &trigger);
    uint64_t objects = (mib << 20) / OBJECT_SIZE;
    for (uint64_t i = 0; i < objects; i++) {
        Node *node = arc_alloc(&Node_arc_type, OBJECT_SIZE);
        node->left = holder;
        holder = node;
    }
    if (forked && fork() == 0) {
        prctl(PR_SET_PDEATHSIG, SIGKILL);
        close(trigger);
        pause();
    }
    close(trigger);
    uint64_t longest = 0;
    int status = 0;
    for (uint64_t last = bench_now(); waitpid(reporter, &status, WNOHANG) == 0;) {
        usleep(200);
        uint64_t now = bench_now();
        longest = now - last > longest ? now - last : longest;
        last = now;
    }
    if (status != 0 || objects_in(report) != objects)
        bench_fail("arc-leaks failed, or miscounted the objects");
    bench_set_time(longest);
    bench_report(mib);
    _Exit(EXIT_SUCCESS);
}

static uint64_t pause_plain(uint64_t mib) {
    return measure_pause(mib, false);
}

static uint64_t pause_forked(uint64_t mib) {
    return measure_pause(mib, true);
}

static uint64_t snapshot_list(uint64_t n) {
    return measure(n, make_list);
}

static uint64_t snapshot_array(uint64_t n) {
    return measure(n, make_array);
}

static uint64_t snapshot_graph(uint64_t n) {
    return measure(n, make_graph);
}

int main(int argc, char **argv) {
    bench_offer("snapshot_list", snapshot_list);
    bench_offer("snapshot_array", snapshot_array);
    bench_offer("snapshot_graph", snapshot_graph);
    bench_offer("pause_plain", pause_plain);
    bench_offer("pause_forked", pause_forked);
    return bench_main(argc, argv);
}
