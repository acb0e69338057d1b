/* usage: pools LOOP
 * Loops that fill an autorelease pool, and loops like them that do not. pools.sh finds the lines by
 * their comments. Prints how many objects the loop left alive. */
#include <arcrt/clang.h>

#include <string.h>

enum {
    MANY = 300000,
    ENDLESS = 2200000
};

static int alive;

ARC_STRUCT(Item, Item *next;);

static void item_finalize(Item *self) {
    (void)self;
    alive--;
}

ARC_STRUCT_TYPE(Item, ARC_FIELD(Item, next), ARC_FINALIZER(Item, item_finalize));

static __attribute__((noinline)) Item *make(void) {
    alive++;
    return arc_make(Item);
}

static __attribute__((noinline)) void give(Item **out, Item *item) {
    *out = item; /* gives */
}

static __attribute__((noinline)) void give_strong(Item *__strong *out, Item *item) {
    *out = item;
}

static __attribute__((noinline)) void give_in_pool(void) {
    @autoreleasepool {
        for (int i = 0; i < 3; i++) {
            Item *item;
            give(&item, make());
        }
    }
}

int main(int count, char **arguments) {
    const char *loop = arguments[count - 1];
    __attribute__((objc_precise_lifetime)) Item *list = make();
    Item *item;
    if (strcmp(loop, "out") == 0) {
        for (int i = 0; i < MANY; i++) {
            give_in_pool();
            give(&item, make()); /* loops */
        }
    } else if (strcmp(loop, "same") == 0) {
        for (int i = 0; i < ENDLESS; i++)
            give(&item, list); /* repeats */
    } else if (strcmp(loop, "unclaimed") == 0) {
        void *(*volatile without_arc)(void) = (void *(*)(void))(void *)make;
        for (int i = 0; i < MANY; i++) {
            without_arc(); /* ignores */
            item = make();
        }
    } else if (strcmp(loop, "pooled") == 0) {
        for (int i = 0; i < MANY; i++)
            give_in_pool();
    } else if (strcmp(loop, "strong") == 0) {
        for (int i = 0; i < MANY; i++)
            give_strong(&item, make());
    } else if (strcmp(loop, "short") == 0) {
        for (int i = 0; i < 10000; i++)
            give(&item, make());
    } else if (strcmp(loop, "kept") == 0) {
        for (int i = 0; i < MANY; i++) {
            give(&item, make());
            item->next = list;
            list = item;
        }
    } else {
        return 2;
    }
    item = NULL;
    printf("%d\n", alive - 1);
}
