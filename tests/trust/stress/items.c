/* The kinds of item: one for each way that the runtime lays out, walks or returns an object. */
#include "stress.h"

#include "support/support.h"

static void token_finalize(void *object) {
    Token *token = object;
    REQUIRE(token->serial != 0);
    self->ledger.finalized++;
    self->ledger.serials -= token->serial;
    token->serial = 0;
}

static ARC_TYPE(Token, .finalize = token_finalize);

ARC_TYPE(Item, ARC_FIELDS(ARC_STRONG(Item, left), ARC_STRONG_OF(Item, right, Item),
                          ARC_STRONG_OF(Item, token, Token), ARC_STRONG(Item, guarded),
                          ARC_ATOMIC(Item, cell), ARC_WEAK(Item, peer)));

ARC_SUBTYPE(Vector, Item, ARC_FIELDS(ARC_STRONG_ARRAY(Vector, elements, length)));

typedef Item Finalized;

static void finalize_busily(void *object) {
    Item *item = use(arc_retain((Item *)object));
    REQUIRE(!item->pinned && !arc_is_unique(item) && arc_weak_make(item).bits == 0);
    arc_release(item);
    unsigned marked = 0;
    for (unsigned i = 0; i <= MAX_WORKERS; i++)
        marked += item->marks[i];
    REQUIRE(marked > 0);
    ARC_AUTO Item *peer = use(arc_weak_load(&item->peer));
    REQUIRE(peer != item);
    arc_release(enter_in_ledger(arc_new(Item), 0));
}

static ARC_SUBTYPE(Finalized, Item, .finalize = finalize_busily);

typedef struct Buffer {
    Item item;
    Item **elements;
    size_t length;
} Buffer;

static ARC_SUBTYPE(Buffer, Item, ARC_FIELDS(ARC_STRONG_BUFFER(Buffer, elements, length)));

/* Its buffer is the middle of a block, which free would refuse. */
typedef Buffer OwnBuffer;

static void free_own_buffer(void *object, void *buffer) {
    REQUIRE(((Item **)buffer)[-1] == object);
    free((Item **)buffer - 1);
}

static ARC_SUBTYPE(OwnBuffer, Buffer, .free_buffer = free_own_buffer);

static OwnBuffer *new_own_buffer(void) {
    OwnBuffer *buffer = arc_new(OwnBuffer);
    Item **block = calloc(2, sizeof(void *));
    REQUIRE(block);
    block[0] = &buffer->item;
    buffer->elements = block + 1;
    buffer->length = 1;
    return buffer;
}

typedef struct Entry {
    Item *key;
    uint32_t tag;
    Item *value;
} Entry;

static ARC_LAYOUT(Entry, ARC_STRONG(Entry, key), ARC_STRONG_WHEN(Entry, value, tag, 1, 1));

typedef struct Table {
    Item item;
    Entry *entries;
    size_t length;
} Table;

static ARC_SUBTYPE(Table, Item, ARC_FIELDS(ARC_EMBEDDED_BUFFER(Table, entries, length, Entry)));

static Table *new_table(void) {
    Table *table = arc_new(Table);
    table->length = 1 + below(40);
    table->entries = calloc(table->length, sizeof(Entry));
    REQUIRE(table->entries);
    return table;
}

static void store_in_table(Table *table, Item *value) {
    Entry *entry = &table->entries[below((unsigned)table->length)];
    Entry borrowed = {value, below(2), value};
    Entry owned;
    arc_value_copy(Entry, &owned, &borrowed);
    if (below(2))
        arc_value_store(Entry, table, entry, &borrowed);
    else
        arc_value_store_move(Entry, table, entry, &owned);
    arc_value_drop(Entry, NULL, &owned);
    REQUIRE(entry->key == value && (!value || !arc_is_shared(table) || arc_is_shared(value)));
}

typedef struct Bag {
    Item item;
    Item *hidden;
    arc_weak watched;
} Bag;

static void bag_traverse(const void *object, arc_visitor *visitor) {
    const Bag *bag = object;
    arc_visit(visitor, bag->hidden, "hidden");
    arc_visit_weak(visitor, &bag->watched, "watched");
}

static void bag_clear(void *object) {
    arc_release(arc_take(&((Bag *)object)->hidden));
}

static ARC_SUBTYPE(Bag, Item, .traverse = bag_traverse, .clear = bag_clear);

typedef Item BornShared;
static ARC_SUBTYPE(BornShared, Item, .flags = ARC_TYPE_SHARED);

typedef Item InCallersStorage;
static ARC_SUBTYPE(InCallersStorage, Item, .reclaim = free);

typedef struct Class {
    arc_header arc;
    Item *witness;
    arc_type instances;
} Class;

static ARC_TYPE(Class, ARC_FIELDS(ARC_STRONG(Class, witness)));

static Item *new_instance_of_a_new_class(void) {
    ARC_AUTO Class *class = arc_new(Class);
    class->witness = enter_in_ledger(arc_new(Item), 0);
    class->instances = (arc_type){.name = "Instance",
                                  .size = sizeof(Item) + below(600),
                                  .base = &Item_arc_type,
                                  .owner = class,
                                  .reclaim = below(2) ? arc_free : NULL};
    return arc_alloc(&class->instances, class->instances.size);
}

static void *new_blank(void) {
    switch (below(16)) {
    case 0:
    case 1:
        return arc_new(Finalized);
    case 2:
    case 3: {
        unsigned length = 1 + below(80);
        Vector *vector = arc_new_flex(Vector, elements, length);
        vector->length = (uint16_t)length;
        return vector;
    }
    case 4:
        return arc_new(Buffer);
    case 5:
        return arc_try_new(Bag);
    case 6:
        return arc_new(BornShared);
    case 7:
        return arc_init(malloc(sizeof(Item)), &InCallersStorage_arc_type);
    case 8:
        return new_instance_of_a_new_class();
    case 9:
    case 10:
        return new_table();
    default:
        return arc_new(Item);
    }
}

Item *enter_in_ledger(void *blank, unsigned rank) {
    Item *item = blank;
    REQUIRE(!item->left && !item->token && !item->serial && !item->marks[MAX_WORKERS]);
    REQUIRE(arc_count(item) == 1 && (uintptr_t)item % 16 == 0);
    Token *token = arc_new(Token);
    item->serial = token->serial = next_random(&self->random) | UINT64_C(1) << 63;
    item->rank = rank;
    arc_store_move(item, token, token);
    self->ledger.made++;
    self->ledger.serials += item->serial;
    return item;
}

Item *new_item_of_any_kind(void) {
    return enter_in_ledger(below(12) ? new_blank() : new_own_buffer(), below(RANKS));
}

Item *new_finalized_item(void) {
    return enter_in_ledger(arc_new(Finalized), below(RANKS));
}

Item *use(Item *item) {
    if (item) {
        REQUIRE(arc_is_a(item, &Item_arc_type) && arc_count(item) > 0);
        REQUIRE(item->token && item->token->serial == item->serial);
        REQUIRE(!arc_is_shared(item) || arc_is_shared(item->token));
        item->marks[self->index] = 1;
    }
    return item;
}

void store_in_extension(Item *owner, Item *value) {
    if (arc_type_of(owner) == &Vector_arc_type) {
        Vector *vector = (Vector *)owner;
        arc_store_at(vector, &vector->elements[below(vector->length)], value);
    } else if (arc_type_of(owner) == &Buffer_arc_type) {
        Buffer *buffer = (Buffer *)owner;
        Item **grown = reallocarray(buffer->elements, buffer->length + 1, sizeof(void *));
        REQUIRE(grown);
        buffer->elements = grown;
        grown[buffer->length++] = NULL;
        arc_store_at_move(buffer, &grown[buffer->length - 1], arc_retain(value));
    } else if (arc_type_of(owner) == &OwnBuffer_arc_type) {
        arc_store_at(owner, ((OwnBuffer *)owner)->elements, value);
    } else if (arc_type_of(owner) == &Table_arc_type) {
        store_in_table((Table *)owner, value);
    } else if (arc_type_of(owner) == &Bag_arc_type) {
        arc_store((Bag *)owner, hidden, value);
        arc_weak_store((Bag *)owner, watched, value);
    } else {
        arc_store(owner, right, value);
    }
}
