/* What a module's small stack and its memory, which never shrinks, ask of the runtime. The argument
 * names a case. This is linked as a user would, with the stack just above the variables. */
#include <arcrt.h>

#include <errno.h>
#include <string.h>

#define require(condition)                                                                         \
    ((condition) ? (void)0 : (fprintf(stderr, "line %d: %s\n", __LINE__, #condition), exit(1)))

typedef struct Link {
    arc_header arc;
    void *next;
} Link;

static size_t deaths;

static void count_death(void *self) {
    (void)self;
    deaths++;
}

static void traverse_link(const void *self, arc_visitor *visitor) {
    arc_visit(visitor, ((const Link *)self)->next, "next");
}

static void release_next(void *self) {
    arc_release(arc_take(&((Link *)self)->next));
}

/* Two dozen of these frames would not fit in the stack. */
static void release_next_from_a_large_frame(void *self) {
    volatile char frame[3000];
    frame[0] = frame[sizeof frame - 1] = 1;
    release_next(self);
    require(frame[0] == 1);
}

typedef Link Counted, Cleared, Bulky, Mortal, Nested;
static ARC_TYPE(Mortal, .finalize = count_death);
static ARC_TYPE(Link, ARC_FIELDS(ARC_STRONG(Link, next)));
static ARC_SUBTYPE(Counted, Link, .finalize = count_death);
static ARC_TYPE(Cleared, .finalize = count_death, .traverse = traverse_link, .clear = release_next);
static ARC_TYPE(Bulky, .finalize = count_death, .traverse = traverse_link,
                .clear = release_next_from_a_large_frame);
static ARC_SUBTYPE(Nested, Mortal, .finalize = release_next);

static Link *chain(const arc_type *type, size_t length, size_t size) {
    Link *first = NULL;
    for (; length > 0; length--) {
        Link *link = arc_alloc(type, size);
        link->next = first;
        first = link;
    }
    return first;
}

static size_t mebibytes(void) {
    return __builtin_wasm_memory_size(0) / 16;
}

static void start_small(void) {
    ARC_AUTO Link *link = arc_new(Link);
    ARC_AUTO Link *loaded = arc_weak_load((arc_weak[]){arc_weak_make(link)});
    require(loaded == link && mebibytes() < (arc_diag_enabled() ? 8 : 3));
}

/* An overflow would write over the last of the variables, which are the runtime's and malloc's. */
static void free_long_lists(void) {
    extern char variables_end[] __asm__("__data_end");
    char *volatile bottom = variables_end + 16;
    memset(bottom, 'x', 256);
    size_t length = arc_diag_enabled() ? 100000 : 1000000;
    const arc_type *types[] = {&Link_arc_type, &Counted_arc_type, &Cleared_arc_type,
                               &Bulky_arc_type, &Nested_arc_type};
    for (size_t i = 0; i < 5; i++) {
        arc_release(chain(types[i], length, sizeof(Link)));
        require(deaths == i * length);
    }
    require(bottom[0] == 'x' && memcmp(bottom, bottom + 1, 255) == 0);
}

/* Each round uses 16 MiB in another way, and leaves a small block of malloc's behind. */
static void reuse_memory(void) {
    static const size_t sizes[] = {32, 500, 2000, 5000, 3 << 20};
    static void *volatile survivor;
    for (size_t round = 0; round < 20; round++) {
        size_t size = sizes[round % 5];
        Link *first = chain(&Link_arc_type, (16 << 20) / size, size);
        survivor = malloc(40);
        arc_release(first);
        void *volatile block = malloc(16 << 20);
        free(block);
    }
    require(survivor && mebibytes() < 48);
}

/* The module is linked with a greatest size. */
static void run_out_of_memory(void) {
    size_t counts[2] = {0, 0};
    for (size_t round = 0; round < 2; round++) {
        Link *first = NULL;
        for (Link *link = NULL; (link = arc_try_alloc(&Counted_arc_type, 500));
             first = link, counts[round]++)
            link->next = first;
        require(!arc_try_alloc(&Link_arc_type, 2 << 20));
        arc_release(first);
    }
    require(counts[0] > 200000 && counts[1] >= counts[0] && deaths == counts[0] + counts[1]);
}

static void take_a_snapshot(void) {
    require(!arc_diag_snapshot("unwritten") && errno == ENOTSUP);
}

static void *kept;

static void hold_once_more(Link *link) {
    kept = arc_retain(link);
}

static void leak(void) {
    Link *link = arc_new(Link);
    hold_once_more(link);
    arc_release(link);
}

#define CASE(name)                                                                                 \
    { #name, name }

int main(int argc, char **argv) {
    static const struct {
        const char *name;
        void (*run)(void);
    } cases[] = {CASE(start_small),     CASE(free_long_lists),   CASE(reuse_memory),
                 CASE(take_a_snapshot), CASE(run_out_of_memory), CASE(leak)};
    for (size_t i = 0; argc == 2 && i < sizeof cases / sizeof *cases; i++) {
        if (strcmp(argv[1], cases[i].name) == 0) {
            cases[i].run();
            return 0;
        }
    }
    return 2;
}
