/* Sorting a set into waves. A member's wave is the length of its chain of owners within the set,
 * itself included. */
#include "arc/death/set.h"

#include "arc/heap/large.h"
#include "arc/type/descriptor.h"

static void list_member(arc_header *member, void *context) {
    arc_set *list = context;
    const arc_type *level = arc_reclaiming_level(member->type);
    list->ranked[list->count] = (arc_ranked_member){.object = member,
                                                    .owner = arc_type_owner(member->type),
                                                    .reclaim = level ? level->reclaim : NULL,
                                                    .number = list->count};
    list->count++;
}

static int lowest_member_first(const void *one, const void *other) {
    uintptr_t a = (uintptr_t)((const arc_ranked_member *)one)->object;
    uintptr_t b = (uintptr_t)((const arc_ranked_member *)other)->object;
    return (a > b) - (a < b);
}

static int highest_wave_first(const void *one, const void *other) {
    const arc_ranked_member *a = one;
    const arc_ranked_member *b = other;
    if (a->wave != b->wave)
        return a->wave > b->wave ? -1 : 1;
    return (a->number > b->number) - (a->number < b->number);
}

/* While the members are sorted by address. NULL unless the owner is one of them. */
static arc_ranked_member *owner_within(const arc_set *set, const arc_ranked_member *instance) {
    if (!instance->owner)
        return NULL;
    return bsearch(&(arc_ranked_member){.object = instance->owner}, set->ranked, set->count,
                   sizeof *instance, lowest_member_first);
}

/* Each chain is followed only as far as a member whose wave is known. */
static void find_wave(const arc_set *set, arc_ranked_member *first) {
    size_t wave = 0;
    arc_ranked_member *next = first;
    for (; next && !next->wave; next = owner_within(set, next))
        wave++;
    wave += next ? next->wave : 0;
    for (next = first; next && !next->wave;) {
        next->wave = wave--;
        next = owner_within(set, next);
        if (next)
            next->owns = true;
    }
}

bool arc_set_rank(arc_set *set, size_t count,
                  bool (*owns)(const arc_set *set, const arc_header *member)) {
    if (!(set->ranked = arc_scratch_new(count * sizeof(arc_ranked_member))))
        return false;
    arc_set list = {.ranked = set->ranked};
    arc_set_each(set, list_member, &list);
    set->count = list.count;
    qsort(set->ranked, count, sizeof(arc_ranked_member), lowest_member_first);
    for (size_t i = 0; i < count; i++)
        find_wave(set, &set->ranked[i]);
    for (size_t i = 0; owns && i < count; i++)
        if (owns(set, set->ranked[i].object))
            set->ranked[i].wave = 0;
    qsort(set->ranked, count, sizeof(arc_ranked_member), highest_wave_first);
    return true;
}
