/* What a worker does next. Workers meet mostly through the runtime's own slots: a lock of the
 * program's would order them, and hide the runtime's races. */
#include "stress.h"

#include "support/support.h"

enum {
    GLOBALS = 4,
    GUARDS = 64
};

static arc_atomic cells[GLOBALS];
static arc_weak watches[GLOBALS]; /* each for the serials that leave its index as remainder */
static Item *mailbox;             /* a private graph on its way to another thread */
static arc_context *parked;
static pthread_mutex_t guards[GUARDS] = {[0 ... GUARDS - 1] = PTHREAD_MUTEX_INITIALIZER};

/* Consumes the item, which may be NULL. */
static void keep(Item *item) {
    if (!item)
        return;
    use(item);
    hand *place = &self->hands[below(HANDS)];
    Item *old = place->item;
    *place = (hand){item, item->serial};
    arc_release(old);
}

static hand *full_hand(void) {
    hand *place = &self->hands[below(HANDS)];
    if (!place->item) {
        place->item = new_item_of_any_kind();
        place->serial = place->item->serial;
    }
    REQUIRE(use(place->item)->serial == place->serial);
    return place;
}

static Item *pick(void) {
    return full_hand()->item;
}

static Item *pick_child_for(const Item *owner) {
    Item *item = pick();
    return item->rank < owner->rank ? item : NULL;
}

static void make(void) {
    keep(new_item_of_any_kind());
}

static void drop(void) {
    arc_release(arc_take(&self->hands[below(HANDS)].item));
}

static void copy(void) {
    keep(below(2) ? arc_retain(pick()) : (arc_retain)(pick()));
}

static void follow(void) {
    Item *item = pick();
    Item *child = below(2) ? item->left : item->right;
    if (child && (uintptr_t)child % 8 == 0) {
        REQUIRE(!arc_is_shared(item) || arc_is_shared(child));
        keep(arc_retain_tagged(child));
    }
}

static void store(void) {
    Item *owner = pick();
    Item *child = pick_child_for(owner);
    if (arc_is_shared(owner) && !arc_is_unique(owner))
        return;
    if (below(2))
        store_in_extension(owner, child);
    else
        arc_store(owner, left, child ? child : (Item *)(uintptr_t)(1 + below(7)));
}

static void store_under_a_lock(void) {
    Item *owner = pick();
    Item *child = pick_child_for(owner);
    pthread_mutex_t *guard = &guards[owner->serial % GUARDS];
    pthread_mutex_lock(guard);
    Item *old = arc_retain(owner->guarded);
    arc_store(owner, guarded, child);
    pthread_mutex_unlock(guard);
    keep(old);
}

static void check_edge(void *child, const char *name, void *owner) {
    REQUIRE(name && arc_count(child) > 0 && (!arc_is_shared(owner) || arc_is_shared(child)));
    if (arc_is_a(child, &Item_arc_type))
        use(child);
}

/* Other threads may be replacing its cell meanwhile. */
static void walk_the_edges(void) {
    Item *item = pick();
    pthread_mutex_t *guard = &guards[item->serial % GUARDS];
    pthread_mutex_lock(guard);
    arc_each_edge(item, check_edge, item);
    pthread_mutex_unlock(guard);
}

static void use_cell(arc_atomic *cell, Item *value) {
    switch (below(4)) {
    case 0:
        arc_atomic_store(cell, value);
        break;
    case 1:
        keep(arc_atomic_exchange(cell, value));
        break;
    case 2: {
        ARC_AUTO Item *seen = use(arc_atomic_load(cell));
        arc_atomic_compare_exchange(cell, seen, value);
        break;
    }
    default:
        keep(arc_atomic_load(cell));
    }
}

static void use_global_cell(void) {
    use_cell(&cells[below(GLOBALS)], pick());
}

static void use_member_cell(void) {
    Item *owner = pick();
    use_cell(&owner->cell, pick_child_for(owner));
}

static void watch(void) {
    Item *item = pick();
    arc_weak_store_at(NULL, &watches[item->serial % GLOBALS], item);
    REQUIRE(arc_is_shared(item) && !arc_is_unique(item));
}

/* Others race its last release with their loads. */
static void watch_something_short_lived(void) {
    ARC_AUTO Item *item = new_finalized_item();
    arc_weak_store_at(NULL, &watches[item->serial % GLOBALS], item);
}

static void load_a_watch(void) {
    unsigned index = below(GLOBALS);
    (void)arc_weak_expired(&watches[index]);
    ARC_AUTO Item *item = use(arc_weak_load(&watches[index]));
    REQUIRE(!item || (item->serial % GLOBALS == index && arc_is_shared(item)));
    if (below(4) == 0)
        keep(arc_take(&item));
}

static void use_peer(void) {
    Item *owner = pick();
    if (below(3) == 0)
        arc_weak_store(owner, peer, pick());
    else
        keep(arc_weak_load(&owner->peer));
}

static void remember(void) {
    Item *item = pick();
    arc_unowned unowned = arc_unowned_make(item);
    ARC_AUTO Item *same = arc_unowned_load(&unowned);
    self->memory = arc_weak_make(item);
    self->remembered_serial = item->serial;
    self->saw_it_dead = false;
    REQUIRE(same == item && arc_weak_equal(self->memory, (arc_weak_make)(item)));
    REQUIRE(arc_weak_hash(self->memory) == arc_weak_hash(arc_weak_make(item)));
}

static void recall(void) {
    self->saw_it_dead |= arc_weak_expired(&self->memory);
    ARC_AUTO Item *item = use(arc_weak_load(&self->memory));
    REQUIRE(!item || (!self->saw_it_dead && item->serial == self->remembered_serial));
    self->saw_it_dead = !item;
    for (unsigned i = 0; !item && i < HANDS; i++)
        REQUIRE(!self->hands[i].item || self->hands[i].serial != self->remembered_serial);
}

static void publish(void) {
    REQUIRE(arc_is_shared(arc_publish(pick())));
}

static void reuse(void) {
    arc_reuse token = arc_release_for_reuse(arc_take(&full_hand()->item));
    if (below(4) == 0)
        arc_reuse_discard(token);
    else
        keep(enter_in_ledger(arc_new_reusing(Item, token), below(RANKS)));
}

static void resize(void) {
    hand *place = full_hand();
    if (arc_type_of(place->item) != &Vector_arc_type || !arc_is_unique(place->item))
        return;
    unsigned length = 1 + below(200);
    Vector *vector = arc_resize_move((Vector *)place->item, elements, length);
    for (; vector->length < length; vector->length++)
        REQUIRE(!vector->elements[vector->length]);
    REQUIRE(vector->length == length);
    place->item = &vector->item;
}

/* Scopes may be left open: the end of the thread must drain them. */
static void defer(void) {
    static __thread arc_defer_scope open[4];
    unsigned choice = below(8);
    if (choice == 0 && self->scopes < 4) {
        open[self->scopes++] = arc_defer_begin();
    } else if (choice < 4 && self->scopes > 0) {
        self->scopes = below(self->scopes);
        arc_defer_end(open[self->scopes]);
    } else {
        arc_defer_drain(below(40));
    }
}

static void use_the_stack(void) {
    arc_weak observer = {0};
    {
        ARC_LOCAL(Item, local);
        arc_store(enter_in_ledger(local, RANKS), left, pick());
        ARC_AUTO Item *holder = enter_in_ledger(arc_new(Item), RANKS);
        arc_store(holder, left, local);
        if (below(2))
            observer = arc_weak_make(local);
    }
    REQUIRE(arc_weak_expired(&observer));
}

static void use_a_region(void) {
    bool closed = below(2);
    arc_region *region = arc_region_begin(closed ? ARC_REGION_CLOSED : 0);
    Item *first = arc_region_new(region, Item);
    arc_store(first, left, first);
    for (unsigned left = below(below(32) ? 8 : 700); left > 0; left--) {
        Item *item = arc_region_new(region, Item);
        if (!closed)
            arc_store(enter_in_ledger(item, RANKS), right, pick());
        item->left = arc_take(&first->left);
        first->left = item;
    }
    arc_weak observer = arc_weak_make(below(2) ? first->left : NULL);
    arc_release(first);
    arc_region_end(region);
    REQUIRE(arc_weak_expired(&observer));
}

/* A copy shares its original's token, so the ledger counts the two as one. */
static void copy_out_of_a_region(void) {
    arc_region *region = arc_region_begin(0);
    Item *root = enter_in_ledger(arc_region_new(region, Item), RANKS - 1);
    root->left = enter_in_ledger(arc_region_new(region, Item), RANKS - 2);
    arc_store(root->left, right, pick_child_for(root->left));
    arc_weak_store(root->left, peer, root);
    Item *copy = arc_region_copy_out(region, root);
    arc_release(root);
    arc_region_end(region);
    ARC_AUTO Item *peer = arc_weak_load(&use(copy->left)->peer);
    REQUIRE(peer == copy);
    keep(copy);
}

static void break_a_cycle(void) {
    Item *first = enter_in_ledger(arc_new(Item), RANKS);
    arc_store_move(first, left, enter_in_ledger(arc_new(Item), RANKS));
    arc_store(first, right, pick());
    arc_weak observer = arc_weak_make(first);
    arc_store_move(first->left, left, first);
    if (below(2))
        arc_publish(first);
    arc_teardown(first);
    arc_defer_drain(SIZE_MAX);
    REQUIRE(arc_weak_expired(&observer));
}

static Item *new_chain(unsigned length, bool observed) {
    Item *head = NULL;
    for (unsigned rank = below(RANKS); length > 0; length--) {
        Item *item = enter_in_ledger(arc_new(Item), rank);
        item->left = head;
        if (head && observed)
            arc_weak_store(head, peer, item);
        head = item;
    }
    return head;
}

static void hand_over(void) {
    Item *received = __atomic_exchange_n(&mailbox, new_chain(3, true), __ATOMIC_ACQ_REL);
    arc_adopt(received);
    REQUIRE(!arc_is_shared(received));
    keep(received);
}

/* Whole pages and batches of registry entries change hands. */
static void burst(void) {
    if (below(100) != 0)
        return;
    ARC_AUTO Item *chain = new_chain(below(below(8) ? 600 : 8000), below(2));
    arc_atomic_store(&cells[below(GLOBALS)], chain);
}

static void work_the_heap(void) {
    unsigned choice = below(400);
    keep(choice == 0   ? new_scattered_survivors()
         : choice == 1 ? observe_a_spike()
         : choice < 40 ? use_the_controls()
                       : new_large_item());
    if (choice % 2)
        publish();
}

/* The context's scope and region end when it is freed, here or on whichever thread comes next. */
static void use_a_context(void) {
    arc_context *context = arc_context_new();
    REQUIRE(arc_context_switch(context) == NULL);
    (void)arc_defer_begin();
    arc_release(new_chain(1 + below(20), true));
    Item *item = arc_region_new(arc_region_begin(0), Item);
    item->left = new_chain(3, false);
    arc_release(item);
    REQUIRE(arc_defer_drain(0));
    REQUIRE(arc_context_switch(NULL) == context);
    arc_context_free(__atomic_exchange_n(&parked, context, __ATOMIC_ACQ_REL));
}

/* Once a round, since an immortal's own storage is never returned. */
static void pin(void) {
    if (self->pinned)
        return;
    ARC_AUTO Item *item = new_finalized_item();
    item->pinned = true;
    arc_atomic_store(&cells[below(GLOBALS)], item);
    sched_yield();
    self->pinned = arc_make_immortal(item);
    REQUIRE(arc_count(item) == SIZE_MAX);
}

static void use_attachments(void) {
    Item **item = &self->hands[below(HANDS)].item;
    unsigned choice = below(5);
    if (choice < 2)
        race_notices(item);
    else if (choice < 4)
        race_maps(*item);
    else
        race_collections(*item);
}

void operate(void) {
    static const struct {
        void (*action)(void);
        unsigned weight;
    } table[] = {{make, 20},
                 {use_attachments, 8},
                 {drop, 6},
                 {copy, 3},
                 {follow, 6},
                 {store, 18},
                 {store_under_a_lock, 1},
                 {watch, 2},
                 {use_global_cell, 10},
                 {use_peer, 8},
                 {use_member_cell, 4},
                 {remember, 2},
                 {watch_something_short_lived, 6},
                 {recall, 5},
                 {load_a_watch, 14},
                 {publish, 1},
                 {reuse, 3},
                 {resize, 3},
                 {defer, 4},
                 {use_a_region, 1},
                 {use_the_stack, 2},
                 {hand_over, 2},
                 {break_a_cycle, 1},
                 {burst, 1},
                 {pin, 1},
                 {work_the_heap, 1},
                 {use_a_context, 1},
                 {walk_the_edges, 1},
                 {copy_out_of_a_region, 1}};
    unsigned choice = below(136); /* the sum of the weights */
    size_t row = 0;
    for (; choice >= table[row].weight; row++)
        choice -= table[row].weight;
    table[row].action();
    self->operations++;
}

void empty_the_globals(void) {
    arc_release(arc_take(&mailbox));
    arc_context_free(__atomic_exchange_n(&parked, NULL, __ATOMIC_ACQ_REL));
    for (unsigned i = 0; i < GLOBALS; i++)
        arc_atomic_store(&cells[i], NULL);
    empty_the_attachments();
}
