/* Heaps for test_whole.py. usage: heaps SCENE PATH [NUMBER [tight]].
 * Each scene saves snapshots to PATH. */
#include <arcrt.h>

#include <errno.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <pthread.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#define APART __attribute__((noinline))

typedef struct Pair {
    void *key;
    void *value;
} Pair;

typedef struct Node {
    arc_header arc;
    void *left;
    void *right;
    void *hidden;
    Pair pair;
    void **items;
    size_t count;
    arc_weak observer;
} Node;

typedef struct Link {
    arc_header arc;
    struct Link *volatile next;
    struct Link *other;
} Link;

typedef struct Wide {
    arc_header arc;
    size_t count;
    Link *items[];
} Wide;

static void traverse_node(const void *self, arc_visitor *visitor) {
    arc_visit(visitor, ((const Node *)self)->hidden, "hidden");
}

static void clear_node(void *self) {
    arc_release(arc_take(&((Node *)self)->hidden));
}

static ARC_LAYOUT(Pair, ARC_STRONG(Pair, key), ARC_STRONG(Pair, value));
static ARC_TYPE(Node,
                ARC_FIELDS(ARC_STRONG(Node, left), ARC_STRONG(Node, right),
                           ARC_EMBEDDED(Node, pair, Pair), ARC_STRONG_BUFFER(Node, items, count),
                           ARC_WEAK(Node, observer)),
                .traverse = traverse_node, .clear = clear_node);
static ARC_TYPE(Link, ARC_FIELDS(ARC_STRONG(Link, next), ARC_STRONG(Link, other)));
static ARC_TYPE(Wide, ARC_FIELDS(ARC_STRONG_ARRAY(Wide, items, count)));

static void *volatile kept;
static void **volatile block;
static __thread void *volatile local;
static Link nil = {.arc = ARC_STATIC(Link)};
static size_t number;

static size_t below(size_t limit) {
    static uint64_t state;
    state = (state + number) * UINT64_C(6364136223846793005) + 1;
    return (state >> 33) % limit;
}

/* A third of the nodes keep their first reference, with nothing that points to it. */
static APART void graph(void) {
    enum {
        NODES = 300
    };
    Node **nodes = calloc(NODES, sizeof(Node *));
    for (size_t i = 0; i < NODES; i++)
        nodes[i] = arc_new(Node);
    for (size_t i = 0; i < NODES; i++) {
        Node *node = nodes[i];
        node->items = calloc(2, sizeof(void *));
        node->count = 2;
        void **slots[] = {&node->left, &node->right, &node->hidden, &node->pair.value,
                          &node->items[1]};
        for (size_t k = 0; k < sizeof slots / sizeof *slots; k++)
            *slots[k] = below(4) ? NULL : arc_retain(nodes[i / 6 * 6 + below(6)]);
        node->pair.key = &nil;
        node->observer = arc_weak_make(nodes[below(NODES)]);
    }
    kept = arc_retain(nodes[0]);
    for (size_t i = 0; i < NODES; i++)
        if (below(10))
            arc_release(nodes[i]);
    explicit_bzero(nodes, NODES * sizeof(Node *));
    free(nodes);
}

static APART void places(void) {
    kept = arc_new(Node);
    block = calloc(1, sizeof *block);
    *block = arc_new(Link);
    local = arc_new_flex(Wide, items, 1000);
    arc_make_immortal(arc_new(Link))->next = arc_new(Link);

    Link *ring = arc_new(Link);
    ring->other = arc_init(malloc(sizeof(Link)), &Link_arc_type);
    ring->other->next = ring;

    arc_defer_begin();
    ARC_AUTO Link *waiting = arc_new(Link);
    waiting->next = arc_new(Link);
}

/* The descriptor goes away, as a plugin's would. */
static APART void unloaded(void) {
    arc_type *type =
        mmap(NULL, sizeof *type, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    *type = Link_arc_type;
    Link *orphan = arc_alloc(type, sizeof *orphan);
    orphan->next = arc_new(Link);
    kept = orphan;
    mprotect(type, sizeof *type, PROT_NONE);
}

/* For a moment in each round, a ring's only counts are its own edges'. */
static void *churn(void *unused) {
    for (size_t round = 0;; round++) {
        Link *ring = arc_new(Link);
        ring->next = arc_new(Link);
        ring->next->next = ring;
        for (volatile int spin = 0; spin < 100; spin = spin + 1)
            continue;
        ring->next->next = NULL;

        ARC_AUTO Node *node = arc_new(Node);
        node->hidden = ring;
        node->observer = arc_weak_make(ring);
        ARC_AUTO Wide *wide = arc_new_flex(Wide, items, round % 400);
        for (; wide->count < round % 400; wide->count++)
            wide->items[wide->count] = arc_new(Link);
    }
    return unused;
}

static void forbid_tracing(void) {
    struct sock_filter rules[] = {BPF_STMT(BPF_LD | BPF_W | BPF_ABS, 0),
                                  BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_ptrace, 0, 1),
                                  BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | EPERM),
                                  BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW)};
    if (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) != 0 ||
        prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &(struct sock_fprog){4, rules}) != 0)
        _exit(3);
}

static APART void leak_nodes(void) {
    for (int i = 0; i < 20; i++) {
        Node *node = arc_new(Node);
        node->left = node;
    }
}

static APART void large(const char *shape) {
    Wide *wide = kept = arc_new_flex(Wide, items, shape[0] == 'l' ? 1 : number);
    for (size_t i = 0; i < number; i++) {
        Link *link = arc_new(Link);
        link->next = shape[0] == 'l' ? wide->items[0] : NULL;
        wide->items[shape[0] == 'l' ? 0 : i] = link;
    }
    wide->count = shape[0] == 'l' ? 1 : number;
    for (size_t i = 0; shape[0] == 'r' && i < number; i++)
        wide->items[i]->other = arc_retain(wide->items[below(number)]);
}

/* Objects that no other object holds: each is in a table from malloc, or else is lost. */
static APART void outside(bool in_table) {
    block = in_table ? calloc(number + 1, sizeof(void *)) : NULL;
    for (size_t i = 0; i < number; i++) {
        Link *link = arc_new(Link);
        if (in_table)
            block[i] = link;
    }
}

typedef struct Instance {
    arc_header arc;
    const char *class;
    void **items;
    size_t count;
} Instance;

static void name_class(const void *self, char *buffer, size_t size) {
    (void)snprintf(buffer, size, "%s", ((const Instance *)self)->class);
}

static ARC_TYPE(Instance, ARC_FIELDS(ARC_STRONG_BUFFER(Instance, items, count)),
                .class_name = name_class);

static void *return_at_once(void *result) {
    return result;
}

/* Instances that each hold themselves from a buffer of `number` bytes, and a shared candidate that
 * is observed. A buffer that is in no field holds a Link. */
static APART void script(void) {
    const char *const classes[] = {"Point", "Point", "Line", ""};
    arc_collector *collector = local = arc_publish(arc_collector_new(0));
    for (size_t i = 0; i < 4; i++) {
        Instance *made = arc_new(Instance);
        made->class = classes[i];
        made->items = memset(arc_buffer_alloc(number), 0, number);
        made->items[made->count++] = made;
        (void)arc_weak_make(made);
        if (i == 2)
            arc_collector_add(collector, made);
    }
    block = memset(arc_buffer_alloc(number), 0, number);
    block[1] = arc_new(Link);
    pthread_t thread;
    if (pthread_create(&thread, NULL, return_at_once, NULL) != 0 || pthread_join(thread, NULL) != 0)
        _exit(3);
}

static size_t kib_in_status(const char *label) {
    char text[4096] = "";
    FILE *status = fopen("/proc/self/status", "re");
    if (!status || !fread(text, 1, sizeof text - 1, status) || fclose(status) != 0)
        _exit(3);
    return strtoul(strstr(text, label) + strlen(label), NULL, 10);
}

/* Leaves as much address space again as the scene has taken in memory, and prints what that is and
 * how much more this process then took for its snapshot. A weak map adds to the capture's work. */
static void save_in_tight_space(const char *path, size_t kib_at_start) {
    arc_weak_map *map = local = arc_weak_map_new();
    arc_weak_map_set(map, map, &nil);
    arc_weak_map_set(map, &nil, arc_new(Link));
    size_t peak = kib_in_status("VmHWM:");
    rlim_t limit = (kib_in_status("VmSize:") + peak - kib_at_start) * (rlim_t)1024;
    if (setrlimit(RLIMIT_AS, &(struct rlimit){limit, limit}) != 0 || !arc_diag_snapshot(path))
        _exit(errno);
    dprintf(STDOUT_FILENO, "%zu %zu\n", peak - kib_at_start, kib_in_status("VmHWM:") - peak);
    _exit(0);
}

static APART void wipe_stack(void) {
    char bytes[1 << 16];
    explicit_bzero(bytes, sizeof bytes);
}

int main(int argc, char **argv) {
    if (argc < 3)
        return 2;
    const char *scene = argv[1];
    size_t kib_at_start = kib_in_status("VmHWM:");
    number = argc > 3 ? strtoul(argv[3], NULL, 10) : 0;
    bool busy = strcmp(scene, "busy") == 0 || strcmp(scene, "untraced") == 0;
    if (strcmp(scene, "untraced") == 0)
        forbid_tracing();
    for (int i = 0; busy && i < 3; i++)
        pthread_create(&(pthread_t){0}, NULL, churn, NULL);
    if (busy)
        kept = arc_new(Link); /* something to judge, even before the threads have begun */
    if (busy)
        leak_nodes();
    else if (strcmp(scene, "graph") == 0)
        graph();
    else if (strcmp(scene, "places") == 0)
        places();
    else if (strcmp(scene, "script") == 0)
        script();
    else if (strcmp(scene, "unloaded") == 0)
        unloaded();
    else if (strcmp(scene, "table") == 0 || strcmp(scene, "missed") == 0)
        outside(scene[0] == 't');
    else
        large(scene);
    wipe_stack();
    if (argc > 4)
        save_in_tight_space(argv[2], kib_at_start);
    for (size_t i = 0; i < (busy ? number : 1); i++) {
        char path[4096];
        (void)snprintf(path, sizeof path, busy ? "%s%zu" : "%s", argv[2], i);
        if (!arc_diag_snapshot(path))
            _exit(errno);
    }
    _exit(0);
}
