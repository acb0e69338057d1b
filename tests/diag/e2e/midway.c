/* For test_whole.py: snapshots while the runtime's own memory has the only pointers to objects.
 * usage: midway SCENE. Each scene saves one snapshot, to "snap". */
#include <arcrt.h>

#include <pthread.h>
#include <string.h>
#include <unistd.h>

#define APART __attribute__((noinline))

enum {
    MANY = 200
};

typedef struct Box {
    arc_header arc;
    void *content;
} Box;

typedef struct Trigger {
    arc_header arc;
} Trigger;

typedef struct Row {
    size_t count;
    void *items[MANY];
} Row;

static void save_and_end(void *unused) {
    (void)unused;
    _exit(!arc_diag_snapshot("snap"));
}

static ARC_TYPE(Box, ARC_FIELDS(ARC_STRONG(Box, content)));
static ARC_TYPE(Trigger, .finalize = save_and_end);
static ARC_LAYOUT(Row, ARC_STRONG_ARRAY(Row, items, count));

static arc_weak_map *volatile map;
static void *volatile keys[MANY];

/* In either order of release, the trigger dies while half of the boxes are left. */
static void *item(size_t index) {
    return index == MANY / 2 ? (void *)arc_new(Trigger) : arc_new(Box);
}

static APART void ending_region(void) {
    arc_region *region = arc_region_begin(0);
    for (size_t i = 0; i < MANY; i++) {
        ARC_AUTO Box *box = arc_region_new(region, Box);
        box->content = item(i);
    }
    arc_region_end(region);
}

static APART void replaced_value(void) {
    static Row row;
    static const Row empty;
    for (; row.count < MANY; row.count++)
        row.items[row.count] = item(row.count);
    arc_layout_store(&Row_arc_layout, NULL, &row, &empty);
}

static APART void dying_map(void) {
    map = arc_weak_map_new();
    for (size_t i = 0; i < MANY; i++) {
        ARC_AUTO void *value = item(i);
        arc_weak_map_set(map, keys[i] = arc_new(Box), value);
    }
    arc_release(map);
}

static void release_context(void *context) {
    arc_release(context);
}

static APART void notices(void) {
    for (size_t i = 0; i < MANY; i++)
        arc_on_death(keys[i] = arc_new(Box), release_context, arc_new(Box));
}

static void *stay(void *unused) {
    for (;;)
        pause();
    return unused;
}

/* These are real leaks: each value holds its own key. */
static APART void keyed_cycles(void) {
    pthread_create(&(pthread_t){0}, NULL, stay, NULL);
    map = arc_weak_map_new();
    for (size_t i = 0; i < MANY; i++) {
        ARC_AUTO Box *value = arc_new(Box);
        value->content = arc_new(Box);
        arc_weak_map_set(map, value->content, value);
    }
}

int main(int argc, char **argv) {
    static const struct {
        const char *name;
        void (*run)(void);
    } scenes[] = {{"ending_region", ending_region},
                  {"replaced_value", replaced_value},
                  {"dying_map", dying_map},
                  {"notices", notices},
                  {"keyed_cycles", keyed_cycles}};
    for (size_t i = 0; argc == 2 && i < sizeof scenes / sizeof *scenes; i++) {
        if (strcmp(argv[1], scenes[i].name) == 0) {
            scenes[i].run();
            save_and_end(NULL);
        }
    }
    return 2;
}
