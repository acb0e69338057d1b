/* A seeded random program over the whole API, run by several threads at once.
 *
 * Every item owns one token, whose finalizer enters it in a ledger, so that types without hooks
 * are accounted for too. Strong edges lead only to a lower rank, or along a chain that is made in
 * one go: there are no cycles, and after each round the ledger must balance exactly. */
#ifndef TESTS_STRESS_H
#define TESTS_STRESS_H

#include <arcrt.h>

enum {
    MAX_WORKERS = 16,
    HANDS = 24,
    RANKS = 8
};

typedef struct Token {
    arc_header arc;
    uint64_t serial;
} Token;

typedef struct Item {
    arc_header arc;
    struct Item *left, *right; /* changed only while the item is private or unique */
    Token *token;
    struct Item *guarded; /* under a mutex that the serial picks */
    arc_atomic cell;
    arc_weak peer;
    uint64_t serial;
    uint32_t rank;
    bool pinned;
    /* Each worker writes its own with no lock, so that TSan can judge the order of the death. */
    uint8_t marks[MAX_WORKERS + 1];
} Item;

typedef struct Vector {
    Item item;
    uint16_t length;
    Item *elements[];
} Vector;

ARC_DECLARE(Item);
ARC_DECLARE(Vector);

typedef struct ledger {
    uint64_t made, finalized;
    uint64_t serials; /* the sum of those made, less those finalized */
} ledger;

/* A reference, and the serial that its object must still have. */
typedef struct hand {
    Item *item;
    uint64_t serial;
} hand;

typedef struct worker {
    unsigned index;
    uint64_t random;
    uint64_t operations;
    ledger ledger;
    hand hands[HANDS];
    arc_weak memory; /* of an item once in hand */
    uint64_t remembered_serial;
    bool saw_it_dead;
    unsigned scopes;
    Item *pinned;
} __attribute__((aligned(128))) worker;

/* The calling thread's. It outlives the thread, whose end may still finalize. */
extern __thread worker *self;

#define REQUIRE(condition) ((condition) ? (void)0 : stress_failed(#condition, __FILE__, __LINE__))
_Noreturn void stress_failed(const char *condition, const char *file, int line);

unsigned below(unsigned bound);

/* items.c */
Item *enter_in_ledger(void *blank, unsigned rank);
Item *new_item_of_any_kind(void);
Item *new_finalized_item(void);
Item *use(Item *item); /* checks that it is alive, unless NULL, and leaves this worker's mark */
void store_in_extension(Item *owner, Item *value);

/* memory.c: operations on the heap as a whole. Each returns a new reference, or NULL. */
Item *new_large_item(void);
Item *new_scattered_survivors(void);
Item *use_the_controls(void);
Item *observe_a_spike(void);

/* attachments.c. The first releases its subject. */
void race_notices(Item **subject);
void race_maps(Item *key);
void race_collections(Item *other);
void empty_the_attachments(void);

/* operations.c */
void operate(void);
void empty_the_globals(void);

#endif
